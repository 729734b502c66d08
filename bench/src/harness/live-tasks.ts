// In the master's process: ends live tasks much sooner than paced kills would.
import { setTimeout as sleep } from 'node:timers/promises';
import type { FakeMaster } from '@paceline/fake-master';

const TASKS_PER_TURN = 500;
/** More would only queue up in the stream. */
const MAX_UNACKNOWLEDGED = 4000;

/** Ends the task of each instance from `firstInstance` on, as if its command had exited. */
export async function endTasks(master: FakeMaster, liveIds: ReadonlySet<string>, firstInstance: number): Promise<void> {
  let ended = 0;
  for (const taskId of liveIds) {
    // An id is `<job>-<instance>-<run>`.
    if (Number(taskId.split('-').at(-2)) < firstInstance) continue;
    master.faults.endTask({ taskId, exitCode: 0 });
    if (++ended % TASKS_PER_TURN > 0) continue;
    do await sleep(1);
    while (master.ledger.read().unacknowledgedUpdates > MAX_UNACKNOWLEDGED);
  }
}
