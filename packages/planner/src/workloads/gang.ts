// The instances of a gang are those of its kind, but they never surge, and an attempt is charged for one end at most.
import { attemptOf, isMemberOf } from '../jobs/gang.js';
import type { Workload } from './workload.js';

export function asGang(kind: Workload): Workload {
  return {
    reconcile: (situation) => kind.reconcile({ ...situation, wantsSurge: false, mayStandIn: false }),

    onEnd(ending) {
      const { job, task } = ending;
      const attempt = attemptOf(job);
      if (!attempt || !isMemberOf(attempt, task) || attempt.isCharged) return 'nothing';
      const verdict = kind.onEnd(ending);
      if (verdict === 'succeeded') return attempt.endedBy === undefined ? verdict : 'nothing';
      if (verdict !== 'spends-retry' && verdict !== 'failed') return verdict;
      return attempt.retriesSpent < job.policy.retries ? 'spends-retry' : 'failed';
    },
  };
}
