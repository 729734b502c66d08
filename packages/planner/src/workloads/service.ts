// Each instance of a service always has a task, and moves to a new one without a gap where it can.
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import type { StopCause } from '../records/stored.js';
import type { Task } from '../tasks/task.js';
import { byWorth, isOwnFault, needsTask, reasonToStop, stop } from './common.js';
import type { Intent, Situation, Stop, Workload } from './workload.js';

/** A task that has been failing a check for less than this may well recover. */
const FLAP_MS = 30_000;

/** Until when an outdated task is worth keeping while its replacement starts. */
export function sparedUntilMs(job: Job, { isReady, wasReadyAtLastSight, status }: Task): number {
  if (isReady || wasReadyAtLastSight) return Infinity;
  const isAiling = status.health === 'unhealthy' || status.readiness?.state === 'failing';
  return status.state === 'running' && isAiling && !job.isRollingBack ? status.sinceMs + FLAP_MS : -Infinity;
}

/** Why an outdated task is stopped. */
export function causeOfLeaving(job: Job, task: Task): StopCause {
  if (task.agent.isDraining || task.isApart) return 'drained';
  return task.mustLeave(job) ? 'restarted' : 'replaced';
}

/** From when the task has been ready for long enough to count. */
export function availableAtMs(job: Job, task: Task): number {
  if (!task.isReady) return Infinity;
  return task.isOutdatedIn(job) ? 0 : task.status.sinceMs + job.policy.update.minReadyMs;
}

/** The task with which an instance that was scaled away can go on serving. */
export function standInOf(job: Job, tasks: readonly Task[], nowMs: number): Task | undefined {
  return tasks.filter((task) => task.isKept && nowMs < sparedUntilMs(job, task)).sort(byWorth)[0];
}

/**
 * Keeps the best current task and, until that one is available, the best outdated task that serves. An instance that is
 * held back keeps that task even if it does not serve yet.
 */
function surplusOf({ job, instance: { tasks }, nowMs }: Situation, isHeldBack: boolean): Stop[] {
  const kept = tasks.filter((task) => task.isKept).sort(byWorth);
  const current = kept.find((task) => !task.isOutdatedIn(job));
  const outdated = kept.find((task) => task.isOutdatedIn(job));
  const isOutdatedNeeded =
    !current ||
    isHeldBack ||
    (!!outdated && nowMs < sparedUntilMs(job, outdated) && nowMs < availableAtMs(job, current));
  const staying = kept.filter((task) => task === current || (task === outdated && isOutdatedNeeded));
  // Once another task serves, the address of one that was given up must not be published again.
  const givenUp = staying.some((task) => task.isReady)
    ? tasks.filter(({ status }) => status.givenUp && !status.stop)
    : [];
  return [
    ...kept
      .filter((task) => !staying.includes(task))
      .map((task) => stop(task, task.isOutdatedIn(job) ? causeOfLeaving(job, task) : 'surplus')),
    ...givenUp.map((task) => stop(task, 'surplus')),
  ];
}

function stopsOf(situation: Situation, isHeldBack: boolean): Stop[] {
  const { job, instance, controls, mayStandIn, nowMs } = situation;
  if (!controls.mayKill) return [];
  const reason = reasonToStop(situation);
  if (!reason) return instance.tasks.length > 1 ? surplusOf(situation, isHeldBack) : [];
  const standsIn = mayStandIn && reason === 'scaled-down' && !controls.isFleetStopping;
  const spared = standsIn ? standInOf(job, instance.tasks, nowMs) : undefined;
  return instance.tasks.filter((task) => !task.status.stop && task !== spared).map((task) => stop(task, reason));
}

/** An instance that is held back tries the new version only beside a task of its own version. */
function nextTemplate({ job, instance: { number, tasks } }: Situation, isSurging: boolean): Template {
  const triesNew = job.isDueToMove(number) && tasks.some((task) => !task.status.givenUp && task.isOfOldVersionIn(job));
  const template = triesNew ? job.target.templateFor(number) : job.templateFor(number);
  if (!isSurging || !job.policy.update.surgesApart) return template;
  const templates = [template, ...tasks.map(({ assignment }) => assignment?.template)];
  return templates.some((one) => one?.writtenPaths.length) ? template.asSurge() : template;
}

export const service: Workload = {
  reconcile(situation) {
    const { job, instance, wantsSurge = false, nowMs } = situation;
    const isDue = job.isDueToMove(instance.number);
    const trial = isDue ? instance.tasks.find((task) => task.isKept && !task.isOutdatedIn(job)) : undefined;
    const isHeldBack = isDue && !(trial && nowMs >= availableAtMs(job, trial));
    const stops = stopsOf(situation, isHeldBack);
    const intents: Intent[] = stops.slice();
    let keptCount = 0;
    // Every update and every instance of a sweep comes here, so it makes no lists on the way.
    for (const task of instance.tasks) {
      if (!task.isKept || stops.some((one) => one.task === task)) continue;
      keptCount++;
      if (task.isOutdatedIn(job)) intents.push({ kind: 'replace', task });
    }
    const hasOutdated = intents.length > stops.length;
    const isSurging = isHeldBack ? wantsSurge || !!trial : hasOutdated && (keptCount > 1 || wantsSurge);
    if (isDue && !isHeldBack) intents.push({ kind: 'move' });
    if (isSurging) intents.push({ kind: 'surge' });
    if (needsTask(situation, isSurging ? 2 : 1))
      intents.push({ kind: 'start', template: nextTemplate(situation, isSurging) });
    return intents;
  },

  onEnd({ job, instance, task, isFailure, isAgentsFault }) {
    if (!isFailure || task.status.stop?.cause === 'killed' || !job.isOpen(instance.number)) return 'nothing';
    // A next task of another version owes nothing for this one.
    if (task.isOfOldVersionIn(job)) return job.isHeldBack(instance.number) ? 'backs-off' : 'noted';
    const { rollout } = job.record;
    const isNew = rollout?.state === 'rolling' && task.version > rollout.fromVersion;
    return isNew && isOwnFault(task) && !isAgentsFault ? 'counts-against-rollout' : 'backs-off';
  },
};
