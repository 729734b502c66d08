// Building and encoding alone. Each program times itself by the wall clock, and prints the same line.
import { execa, type Options } from 'execa';
import { BenchError } from '../errors.js';
import { BUILD_LOOP_PATH } from '../paths.js';
import type { Round } from '../report/result.js';

export function timeOurBuilding(tasks: number): Promise<Round> {
  // As GOMAXPROCS=1 does for Go, this keeps the collector and the compiler on the one thread.
  return time(process.execPath, ['--single-threaded', BUILD_LOOP_PATH, String(tasks)], {});
}

export function timeGoBuilding(peerPath: string, tasks: number): Promise<Round> {
  return time(peerPath, ['-build-only', '-tasks', String(tasks)], { GOMAXPROCS: '1' });
}

async function time(program: string, args: readonly string[], env: Options['env']): Promise<Round> {
  const { stdout } = await execa(program, args, { env });
  const [, rate, bytes] = /^(\d+) tasks\/s, (\d+) bytes a task$/m.exec(stdout) ?? [];
  if (rate === undefined) throw new BenchError(`${program} printed no rate: ${stdout}`);
  return { figures: { tasksPerSecond: Number(rate), bytesPerTask: Number(bytes) }, timeline: [], faults: [] };
}
