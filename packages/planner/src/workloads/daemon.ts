// Each instance of a daemon has one task, on its own agent. The old task ends before the new one starts.
import type { StopCause } from '../records/stored.js';
import type { Task } from '../tasks/task.js';
import { byWorth, needsTask, reasonToStop, stop } from './common.js';
import { service } from './service.js';
import type { Intent, Situation, Workload } from './workload.js';

function causeToStop(situation: Situation, task: Task): StopCause | undefined {
  const { job, instance } = situation;
  const reason = reasonToStop(situation);
  // Nobody scales a daemon: the agent is being drained, or the job no longer allows it.
  if (reason === 'scaled-down') return task.agent.isDraining ? 'drained' : 'replaced';
  if (reason) return reason;
  // After a restore, Mesos may hold tasks that were numbered by a newer store.
  const isOwn = (one: Task): boolean =>
    one.fate === 'live' && one.isKept && one.agentId === job.roster?.agentIdOf(instance.number);
  return task.fate === 'live' && task !== instance.tasks.filter(isOwn).sort(byWorth)[0] ? 'surplus' : undefined;
}

export const daemon: Workload = {
  reconcile(situation) {
    const { job, instance, controls } = situation;
    const intents: Intent[] = [];
    for (const task of instance.tasks) {
      const cause = controls.mayKill && !task.status.stop ? causeToStop(situation, task) : undefined;
      if (cause) intents.push(stop(task, cause));
      else if (task.isKept && task.isOutdatedIn(job)) intents.push({ kind: 'replace', task });
    }
    if (needsTask(situation, 1)) intents.push({ kind: 'start', template: job.templateFor(instance.number) });
    return intents;
  },

  onEnd: (ending) => service.onEnd(ending),
};
