// Changes to the scheduler's record, made before any term has loaded it.
import { newSchedulerRecord } from '../controls/controls.js';
import type { SchedulerRecord, StoredState, Write } from '../records/stored.js';
import { launchedStatus } from '../tasks/task.js';

export function setFrameworkIdWrites({ scheduler }: StoredState, frameworkId: string, nowMs: number): Write[] {
  return [{ type: 'scheduler', record: { ...(scheduler ?? newSchedulerRecord(nowMs)), frameworkId } }];
}

/** Makes a store that may be out of date wait for an operator, as one does after a restore. */
export function restoreHoldWrites(scheduler: SchedulerRecord | undefined, nowMs: number): Write[] {
  return [{ type: 'scheduler', record: { ...(scheduler ?? newSchedulerRecord(nowMs)), restore: 'waiting' } }];
}

/** Forgets the framework's id, and ends every task that it had. */
export function resetFrameworkWrites({ scheduler, tasks }: StoredState, nowMs: number): Write[] {
  const status = { ...launchedStatus(nowMs), state: 'lost', message: 'Its framework was reset', ended: true } as const;
  const writes: Write[] = [{ type: 'statuses', runs: tasks.map(({ run }) => run), status }];
  if (scheduler) writes.push({ type: 'scheduler', record: { ...scheduler, frameworkId: undefined } });
  return writes;
}
