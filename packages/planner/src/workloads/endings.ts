// Carries out what the end of a task means for its instance.
import { required } from '../records/assert.js';
import type { TaskStatus } from '../records/stored.js';
import { isOverdue, messageOf } from '../tasks/causes.js';
import type { Task } from '../tasks/task.js';
import { isOwnFault } from './common.js';
import { BACKING_OFF_INSTANCE, noteMemberEnd } from './gang-attempts.js';
import { workloadOf } from './kinds.js';
import type { WorkloadNeeds } from './needs.js';

/** Whether the instance is charged for a task that ended, or is given up, in this status. */
export function isFailure(status: TaskStatus): boolean {
  const { state, stop, givenUp, reached, reason } = status;
  if (givenUp || reason === 'REASON_AGENT_DRAINING') return false;
  if (stop) return isOverdue(status) || stop.cause === 'killed';
  return reached !== 'master' || (state !== 'lost' && state !== 'unreachable');
}

/** Call while the task is still in its job. */
export function judgeEnd(
  needs: WorkloadNeeds,
  task: Task,
  isFailure: boolean,
  isForced = false,
  isAgentsFault = false,
): void {
  const { context, jobs, tasks, backoffs } = needs;
  const instance = tasks.peekAtInstance(task);
  if (!instance) return;
  const { job, number } = instance;
  const backingOff = job.policy.gang ? BACKING_OFF_INSTANCE : number;
  const failuresInARow = isFailure ? (backoffs.of(job).get(backingOff)?.failuresInARow ?? 0) : 0;
  const verdict = workloadOf(job).onEnd({
    job,
    instance,
    task,
    isFailure,
    isForced,
    isAgentsFault,
    failuresInARow,
  });
  if (job.policy.gang) noteMemberEnd(needs, job, task, verdict);
  if (verdict === 'succeeded' || verdict === 'failed') jobs.endInstance(job, number, verdict);
  if (verdict === 'nothing' || verdict === 'succeeded') return;

  const { taskId, hostname, status } = task;
  const { reason = status.mesosState } = status;
  jobs.save(job, { lastFailure: { taskId, hostname, reason, message: messageOf(status), atMs: context.nowMs } });
  if (verdict === 'noted' || verdict === 'failed') return;

  jobs.save(job, { restarts: (job.record.restarts ?? 0) + 1 });
  if (verdict === 'spends-retry') jobs.spendRetry(job, number);
  if (verdict === 'counts-against-rollout') {
    const rollout = required(job.record.rollout, 'a rollout');
    jobs.update(job, { rollout: { ...rollout, failures: rollout.failures + 1 } });
  }
  const { startup } = job.record;
  const isJudged = startup?.state === 'waiting' && !job.isUpdating && task.run >= startup.firstRun;
  if (isJudged && isOwnFault(task) && !isAgentsFault)
    jobs.save(job, { startup: { ...startup, failures: startup.failures + 1 } });
  backoffs.lengthen(job, backingOff);
}
