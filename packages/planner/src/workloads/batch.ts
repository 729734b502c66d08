// Each instance of a batch job runs until it succeeds or has no retry left.
import type { Job } from '../jobs/job.js';
import type { Task } from '../tasks/task.js';
import { byWorth, needsTask, reasonToStop, stop } from './common.js';
import type { Intent, Situation, Workload } from './workload.js';

const FREE_HUNG_LAUNCHES = 2;

/** The job was told to run again in another way, so how this task ends counts for nothing. */
function isSuperseded({ record, versions, target }: Job, task: Task): boolean {
  if (task.execution !== record.execution || task.status.stop?.cause === 'replaced') return true;
  if (task.run >= record.executionFirstRun) return false;
  // Its main task had succeeded before the change, and only its sidecars were left.
  if (task.status.members?.[0]?.mesosState === 'TASK_FINISHED') return false;
  return versions.get(task.version)?.hashFor(task.instance) !== target.hashFor(task.instance);
}

function addStops(situation: Situation, intents: Intent[]): void {
  const { job, instance, controls } = situation;
  const reason = reasonToStop(situation);
  const rivals =
    instance.tasks.length > 1 ? instance.tasks.filter((task) => task.isKept && !isSuperseded(job, task)) : undefined;
  const best = rivals?.sort(byWorth)[0];
  for (const task of instance.tasks) {
    const cause = task.status.stop?.cause;
    // This cause overrides any other, since it is the one that says that a late success counts for nothing.
    if (cause !== 'replaced' && isSuperseded(job, task)) intents.push(stop(task, 'replaced'));
    else if (cause || !controls.mayKill) continue;
    else if (reason) intents.push(stop(task, reason));
    else if (best && task !== best && task.isKept) intents.push(stop(task, 'surplus'));
  }
}

export const batch: Workload = {
  reconcile(situation) {
    const { job, instance } = situation;
    const intents: Intent[] = [];
    if (instance.tasks.length > 0) addStops(situation, intents);
    if (needsTask(situation, 1)) intents.push({ kind: 'start', template: job.target.templateFor(instance.number) });
    return intents;
  },

  onEnd({ job, instance, task, isFailure, isForced, isAgentsFault, failuresInARow }) {
    if (isSuperseded(job, task)) return 'nothing';
    if (task.status.state === 'succeeded') return 'succeeded';
    if (!isFailure || !job.isOpen(instance.number)) return 'nothing';
    if (isAgentsFault || instance.tasks.some((other) => other !== task && other.isKept)) return 'noted';
    // An unreachable task may well be running still, so it is replaced at no cost and a short partition fails nothing.
    if (task.status.state === 'unreachable' && !isForced) return 'backs-off';
    // A launch that hung has done none of the work. It is charged only once it seems to hang everywhere.
    const hasHung = task.status.stop?.cause === 'launch-timeout' && task.status.reached !== 'running';
    if (hasHung && failuresInARow < FREE_HUNG_LAUNCHES) return 'backs-off';
    return job.progress.retriesSpentBy(instance.number) < job.policy.retries ? 'spends-retry' : 'failed';
  },
};
