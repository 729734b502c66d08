// Each instance of a service always has a task, and moves to a new one without a gap where it can.
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import type { Task } from '../tasks/task.js';
import { byWorth, needsTask, reasonToStop, stop } from './common.js';
import type { Intent, Situation, Stop, Workload } from './workload.js';

/** A task that has been unhealthy for less than this may well recover. */
const FLAP_MS = 30_000;

/** Until when an outdated task is worth keeping while its replacement starts. */
export function sparedUntilMs({ record: { rollout } }: Job, { isReady, wasReadyAtLastSight, status }: Task): number {
  if (isReady || wasReadyAtLastSight) return Infinity;
  const isUndone = rollout?.kind === 'rollback' && rollout.state === 'rolling';
  return status.state === 'running' && status.health === 'unhealthy' && !isUndone
    ? status.sinceMs + FLAP_MS
    : -Infinity;
}

/** From when the task has been ready for long enough to count. */
export function availableAtMs(job: Job, task: Task): number {
  if (!task.isReady) return Infinity;
  return task.isOutdatedIn(job) ? 0 : task.status.sinceMs + job.policy.update.minReadyMs;
}

/** Keeps the best current task and, until that one is available, the best outdated task that serves. */
function surplusOf({ job, instance: { tasks }, nowMs }: Situation): Stop[] {
  const kept = tasks.filter((task) => task.isKept).sort(byWorth);
  const current = kept.find((task) => !task.isOutdatedIn(job));
  const outdated = kept.find((task) => task.isOutdatedIn(job));
  const isOutdatedNeeded =
    !current || (!!outdated && nowMs < sparedUntilMs(job, outdated) && nowMs < availableAtMs(job, current));
  const staying = kept.filter((task) => task === current || (task === outdated && isOutdatedNeeded));
  // Once another task serves, the address of one that was given up must not be published again.
  const givenUp = staying.some((task) => task.isReady)
    ? tasks.filter(({ status }) => status.givenUp && !status.stop)
    : [];
  return [
    ...kept
      .filter((task) => !staying.includes(task))
      .map((task) => stop(task, task.isOutdatedIn(job) ? 'replaced' : 'surplus')),
    ...givenUp.map((task) => stop(task, 'surplus')),
  ];
}

function stopsOf(situation: Situation): Stop[] {
  const { instance, controls } = situation;
  if (!controls.mayKill) return [];
  const reason = reasonToStop(situation);
  if (reason) return instance.tasks.filter(({ status }) => !status.stop).map((task) => stop(task, reason));
  return instance.tasks.length > 1 ? surplusOf(situation) : [];
}

function nextTemplate({ job, instance }: Situation, isSurging: boolean): Template {
  const template = job.target.templateFor(instance.number);
  if (!isSurging || !job.policy.update.surgesApart) return template;
  const templates = [template, ...instance.tasks.map(({ assignment }) => assignment?.template)];
  return templates.some((one) => one?.writtenPaths.length) ? template.asSurge() : template;
}

export const service: Workload = {
  reconcile(situation) {
    const { job, instance, wantsSurge } = situation;
    const stops = stopsOf(situation);
    const intents: Intent[] = stops.slice();
    let keptCount = 0;
    // Every update and every instance of a sweep comes here, so it makes no lists on the way.
    for (const task of instance.tasks) {
      if (!task.isKept || stops.some((one) => one.task === task)) continue;
      keptCount++;
      if (task.isOutdatedIn(job)) intents.push({ kind: 'replace', task });
    }
    const hasOutdated = intents.length > stops.length;
    const isSurging = hasOutdated && (keptCount > 1 || (!!wantsSurge && job.record.rollout?.state !== 'failed'));
    if (isSurging) intents.push({ kind: 'surge' });
    if (needsTask(situation, isSurging ? 2 : 1))
      intents.push({ kind: 'start', template: nextTemplate(situation, isSurging) });
    return intents;
  },

  onEnd({ job, instance, task, isFailure }) {
    if (!isFailure || !job.isOpen(instance.number)) return 'nothing';
    // The instance's next task will be of another version, and owes nothing for this one.
    if (task.isOfOldVersionIn(job)) return 'noted';
    const { rollout } = job.record;
    // A lost agent says nothing about the new version.
    const isOwnFault = task.status.state !== 'lost' && task.status.state !== 'unreachable';
    const isNew = rollout?.state === 'rolling' && task.version > rollout.fromVersion;
    return isNew && isOwnFault ? 'counts-against-rollout' : 'backs-off';
  },
};
