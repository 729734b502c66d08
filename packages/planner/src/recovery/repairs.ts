// Changes to the framework id, made while no scheduler runs.
import { newSchedulerRecord } from '../controls/controls.js';
import type { StoredState, Write } from '../records/stored.js';
import { launchedStatus } from '../tasks/task.js';

export function setFrameworkIdWrites({ scheduler }: StoredState, frameworkId: string, nowMs: number): Write[] {
  return [{ type: 'scheduler', record: { ...(scheduler ?? newSchedulerRecord(nowMs)), frameworkId } }];
}

/** Forgets the framework's id, and ends every task that it had. */
export function resetFrameworkWrites({ scheduler, tasks }: StoredState, nowMs: number): Write[] {
  const status = { ...launchedStatus(nowMs), state: 'lost', message: 'Its framework was reset', ended: true } as const;
  const writes: Write[] = [{ type: 'statuses', runs: tasks.map(({ run }) => run), status }];
  if (scheduler) writes.push({ type: 'scheduler', record: { ...scheduler, frameworkId: undefined } });
  return writes;
}
