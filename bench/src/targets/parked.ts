import { counted } from '@paceline/text';
import { formatNumber } from '@paceline/text/numbers';
import type { JobFile } from '../harness/api-client.js';
import { faultsIn } from '../harness/audit.js';
import { Meter } from '../harness/meter.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import type { Scope } from '../harness/scope.js';
import { Watch } from '../harness/watch.js';
import { say } from '../progress.js';
import type { Round } from '../report/result.js';
import { nextLaunchMs } from '../storms/recovery.js';
import { PLAIN_AGENT, stormJob, TASKS_PER_AGENT } from '../storms/workload.js';

const PROBES = 3;

export interface ParkedSize {
  readonly jobs: number;
  readonly agents: number;
  readonly windowMs: number;
}

/** The window opens with the first offer, so it includes finding out that nothing fits. */
export async function runParked(scope: Scope, size: ParkedSize, { setup, patienceMs }: RunOptions): Promise<Round> {
  const agents = Array.from({ length: size.agents }, (_, index) => ({
    ...PLAIN_AGENT,
    attributes: `rack:r${index % 20}`,
  }));
  const { master, child, api } = await startRig(scope, { agents, seed: 1 }, setup);
  await api.submitAll(Array.from({ length: size.jobs }, (_, index) => hopelessJob(index)));

  say(`  Watching ${counted(size.jobs, 'job')} wait for ${formatNumber(size.windowMs / 1000)} s`);
  const meter = new Meter(child.pid);
  const watch = await Watch.start(scope, { master, meter, patienceMs });
  const startMs = performance.now();
  await scope.sleep(size.windowMs);
  const cpuMs = meter.cpuMs();
  const idleCpuPercent = cpuMs && (cpuMs * 100) / (performance.now() - startMs);

  let slowestStartMs = 0;
  for (let probe = 0; probe < PROBES; probe++) {
    const submittedMs = performance.now();
    await api.submit(stormJob(1, { name: `fits${probe}` }));
    slowestStartMs = Math.max(slowestStartMs, (await nextLaunchMs(scope, master, probe)) - submittedMs);
    await watch.until('finished', probe + 1);
  }
  const figures = { idleCpuPercent, startMs: slowestStartMs, peakMemoryMiB: meter.figures(PROBES).peakMemoryMiB };
  return { figures, timeline: [], faults: faultsIn(watch.books, PROBES, watch.books.finished) };
}

/** No two are alike, and they fail for four different reasons. */
function hopelessJob(index: number): JobFile {
  const obstacles = [
    { resources: { cpus: TASKS_PER_AGENT + 1, mem: 128 + index } },
    { resources: { cpus: 1, mem: 200_000 + index } },
    { resources: { cpus: 1, mem: 128 + index, gpus: 1 } },
    { constraints: [['rack', 'IS', `missing${index}`]] },
  ];
  return stormJob(10, { name: `parked${index}`, ...obstacles[index % obstacles.length] });
}
