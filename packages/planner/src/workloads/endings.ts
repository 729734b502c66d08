// Carries out what the end of a task means for its instance.
import { required } from '../records/assert.js';
import type { TaskStatus } from '../records/stored.js';
import type { Task } from '../tasks/task.js';
import { isOwnFault } from './common.js';
import { WORKLOADS } from './kinds.js';
import type { WorkloadNeeds } from './needs.js';

/** Whether the instance is charged for a task that ended, or is given up, in this status. */
export function isFailure({ state, stop, givenUp, reached, reason }: TaskStatus): boolean {
  if (givenUp || reason === 'REASON_AGENT_DRAINING') return false;
  if (stop) return stop.cause === 'time-limit' || stop.cause === 'killed';
  return reached !== 'master' || (state !== 'lost' && state !== 'unreachable');
}

/** Call while the task is still in its job. */
export function judgeEnd(
  { context, jobs, tasks, backoffs }: WorkloadNeeds,
  task: Task,
  isFailure: boolean,
  isForced = false,
  isAgentsFault = false,
): void {
  const instance = tasks.peekAtInstance(task);
  if (!instance) return;
  const { job, number } = instance;
  const verdict = WORKLOADS[job.kind].onEnd({ job, instance, task, isFailure, isForced });
  if (verdict === 'succeeded' || verdict === 'failed') jobs.endInstance(job, number, verdict);
  if (verdict === 'nothing' || verdict === 'succeeded') return;

  const { taskId, hostname, status } = task;
  const { reason = status.mesosState, message } = status;
  jobs.save(job, { lastFailure: { taskId, hostname, reason, message, atMs: context.nowMs } });
  if (verdict === 'noted' || verdict === 'failed') return;

  if (verdict === 'spends-retry') jobs.spendRetry(job, number);
  if (verdict === 'counts-against-rollout' && !isAgentsFault) {
    const rollout = required(job.record.rollout, 'a rollout');
    jobs.update(job, { rollout: { ...rollout, failures: rollout.failures + 1 } });
  }
  const { startup } = job.record;
  const isJudged = startup?.state === 'waiting' && !job.isUpdating && task.run >= startup.firstRun;
  if (isJudged && isOwnFault(task) && !isAgentsFault)
    jobs.save(job, { startup: { ...startup, failures: startup.failures + 1 } });
  backoffs.lengthen(job, number);
}
