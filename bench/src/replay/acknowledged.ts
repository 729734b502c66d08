import type { FakeMaster } from '@paceline/fake-master';
import type { Scope } from '../harness/scope.js';
import { PATIENCE_MS } from './requests.js';

const POLL_MS = 2;
const ENDS = ['TASK_FINISHED', 'TASK_FAILED'] as const;

/** Resolves once the scheduler has acknowledged as many ends as the master has seen by now. */
export async function untilEndsAreAcknowledged(scope: Scope, { ledger }: FakeMaster): Promise<void> {
  const { tasksByState: ended } = ledger.read();
  const deadlineMs = performance.now() + PATIENCE_MS;
  while (performance.now() < deadlineMs) {
    const { acknowledgedByState, unacknowledgedUpdates } = ledger.read();
    // The updates of an agent that has left are never acknowledged.
    if (unacknowledgedUpdates === 0 || ENDS.every((state) => acknowledgedByState[state] >= ended[state])) return;
    await scope.sleep(POLL_MS);
  }
}
