// Hot loops alone, each on one thread of a program that times itself.
import { execa } from 'execa';
import { BenchError } from '../errors.js';
import type { Scope } from '../harness/scope.js';
import type { LoopName } from '../loop.js';
import { LOOP_PATH } from '../paths.js';
import type { Figures, Round } from '../report/result.js';
import { startBareMaster } from '../tricks/bare-master.js';

/** The loop first runs for `untimedTasks`, so that loading and compiling its code are left out. */
export async function timeLoop(scope: Scope, name: LoopName, tasks: number, untimedTasks = 0): Promise<Round> {
  const args = [LOOP_PATH, name, await startBareMaster(scope), String(tasks), String(untimedTasks)];
  // As GOMAXPROCS=1 does for Go, this keeps the collector and the compiler on the one thread.
  const { stdout } = await execa(process.execPath, ['--single-threaded', ...args]);
  return { figures: JSON.parse(stdout) as Figures, timeline: [], faults: [] };
}

export async function timeGoBuilding(peerPath: string, tasks: number): Promise<Round> {
  const { stdout } = await execa(peerPath, ['-build-only', '-tasks', String(tasks)], { env: { GOMAXPROCS: '1' } });
  const [, rate, bytes] = /^(\d+) tasks\/s, (\d+) bytes a task$/m.exec(stdout) ?? [];
  if (rate === undefined) throw new BenchError(`${peerPath} printed no rate: ${stdout}`);
  return { figures: { tasksPerSecond: Number(rate), bytesPerTask: Number(bytes) }, timeline: [], faults: [] };
}
