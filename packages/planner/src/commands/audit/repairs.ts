// What a command records that opens the store itself, while no scheduler leads.
import type { Author } from '../../records/log.js';
import { Runs } from '../../records/runs.js';
import type { StoredState, Write } from '../../records/stored.js';

/** Adds the audit record to a repair of the framework's id, unless the repair changes nothing. */
export function recordedRepair(before: StoredState, writes: readonly Write[], author: Author, nowMs: number): Write[] {
  const scheduler = writes.find((write) => write.type === 'scheduler')?.record;
  const endsTasks = writes.some((write) => write.type === 'statuses' && write.runs.length > 0);
  const previousId = before.scheduler?.frameworkId;
  if (!scheduler || (scheduler.frameworkId === previousId && !endsTasks)) return [...writes];
  const runs = new Runs(scheduler, nowMs);
  const action = scheduler.frameworkId === undefined ? 'framework.reset' : 'framework.set-id';
  const change = { action, object: scheduler.frameworkId ?? previousId ?? 'cluster', pools: [] };
  return [
    ...writes.filter(({ type }) => type !== 'scheduler'),
    { type: 'log', entry: { kind: 'audit', id: runs.next(), atMs: nowMs, ...author, ...change } },
    { type: 'scheduler', record: { ...scheduler, ...runs.takeChange() } },
  ];
}
