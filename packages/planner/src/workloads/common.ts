// What holds for an instance of any kind.
import { rangesContain } from '@paceline/core';
import type { StopCause } from '../records/stored.js';
import type { Task } from '../tasks/task.js';
import type { Situation, Stop } from './workload.js';

export const stop = (task: Task, cause: StopCause): Stop => ({ kind: 'stop', task, cause });

/** Why the instance should have no task at all, if that is so. */
export function reasonToStop({ job, instance, controls }: Situation): StopCause | undefined {
  const { goal, stopsRunsBelow } = job.record;
  if (goal !== 'run') return 'job-stopped';
  if (stopsRunsBelow && instance.tasks.some(({ run, status }) => run < stopsRunsBelow && !status.stop))
    return 'job-stopped';
  if (!rangesContain(job.record.instanceNumbers, instance.number)) return 'scaled-down';
  if (controls.isFleetStopping) return 'fleet-stopped';
  return job.progress.outcomeOf(instance.number) === undefined ? undefined : 'surplus';
}

/** A lost agent says nothing about the version that a task had. */
export const isOwnFault = ({ status: { state } }: Task): boolean => state !== 'lost' && state !== 'unreachable';

/** Ready before live before in doubt, and then the oldest. */
export function byWorth(a: Task, b: Task): number {
  const worth = (task: Task): number => (task.isReady ? 2 : Number(task.fate === 'live'));
  return worth(b) - worth(a) || a.run - b.run;
}

/** A task that is stopping, or in doubt and not given up, still takes its place. */
export function needsTask({ job, instance, notBeforeMs, nowMs }: Situation, wantedCount: number): boolean {
  let presentCount = 0;
  for (const { status } of instance.tasks) if (!status.givenUp) presentCount++;
  return presentCount < wantedCount && nowMs >= notBeforeMs && job.wants(instance.number);
}
