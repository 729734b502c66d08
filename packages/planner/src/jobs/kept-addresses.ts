// When the master loses sight of every task of a service, they most likely still serve. An empty list of endpoints
// would be a certain outage, so each address stays until its instance has a ready task again.
import type { Job } from '../model/job.js';
import type { Task } from '../model/task.js';
import type { State } from '../state.js';

export function reviewKeptAddresses(state: State, job: Job): void {
  const { lostSightOf, counts, record } = job;
  let upToMs = lostSightOf.size === 0 ? undefined : record.keepsAddressesUpToMs;
  if (counts.ready === 0) for (const { status } of lostSightOf) upToMs = Math.max(upToMs ?? 0, status.sinceMs);
  if (upToMs !== record.keepsAddressesUpToMs) state.saveJob(job, { keepsAddressesUpToMs: upToMs }, record.updatedAtMs);
}

export function tasksWithKeptAddresses({ lostSightOf, record: { keepsAddressesUpToMs, goal } }: Job): Task[] {
  if (keepsAddressesUpToMs === undefined || goal !== 'run') return [];
  return [...lostSightOf].filter(
    ({ status, seat }) => status.sinceMs <= keepsAddressesUpToMs && !seat?.instance.isReady,
  );
}
