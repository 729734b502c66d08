import { faultsInScheduler } from '../harness/audit.js';
import { folderMiB } from '../harness/disk-usage.js';
import { Meter } from '../harness/meter.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import type { Scope } from '../harness/scope.js';
import { Watch } from '../harness/watch.js';
import type { Round, TimePoint } from '../report/result.js';
import { plainStorm } from '../storms/catalog.js';
import type { StormSize } from '../storms/storm.js';

type Sizes = Pick<TimePoint, 'memoryMiB' | 'storeMiB'>;

/** Each job is submitted when the one before has finished, and none is deleted. */
export async function runSoak(scope: Scope, size: StormSize, { setup, patienceMs }: RunOptions): Promise<Round> {
  const { cluster, jobs, tasks } = plainStorm(size);
  const { master, child, api, dataDir } = await startRig(scope, cluster, setup);
  const storeMiB = dataDir === undefined ? undefined : (): number => folderMiB(dataDir);
  const meter = new Meter(child.pid);
  const watch = await Watch.start(scope, { master, meter, patienceMs, storeMiB });

  const pointsByJob: Sizes[][] = [];
  let submitted = 0;
  for (const job of jobs) {
    const firstPoint = watch.timeline.length;
    await api.submit(job);
    submitted += job.instances ?? 1;
    if (!(await watch.until('finished', submitted))) break;
    const atEnd = { memoryMiB: meter.sample()?.memoryMiB, storeMiB: storeMiB?.() };
    pointsByJob.push([...watch.timeline.slice(firstPoint), atEnd]);
  }
  const round = await watch.finish(tasks);
  if (round.faults.length > 0) return round;

  const figures = {
    ...round.figures,
    memoryGrowth: growthOf(pointsByJob, 'memoryMiB'),
    storeGrowth: growthOf(pointsByJob, 'storeMiB'),
    storeMiB: storeMiB?.(),
  };
  return { ...round, figures, faults: await faultsInScheduler(api, tasks) };
}

/** The peak during the last quarter of the jobs, over the peak during the third. */
export function growthOf(pointsByJob: readonly Sizes[][], field: keyof Sizes): number | undefined {
  const [third, last] = [2, 3].map((quarter) => {
    const points = pointsByJob
      .slice((pointsByJob.length * quarter) / 4, (pointsByJob.length * (quarter + 1)) / 4)
      .flat();
    return points.reduce((peak, point) => Math.max(peak, point[field] ?? 0), 0);
  });
  return third && last ? last / third : undefined;
}
