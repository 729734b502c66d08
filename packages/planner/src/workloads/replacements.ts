import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import { intersectRanges } from '../jobs/ranges.js';
import { Attached } from '../records/attached.js';
import type { Context } from '../records/context.js';
import type { Instance } from '../tasks/instance.js';
import type { Task } from '../tasks/task.js';
import { availableAtMs, sparedUntilMs, standInOf } from './service.js';

/** Where one service's instances stand in moving to new tasks, for an update or off a draining host. */
export class ServiceReplacements {
  /** Their one task is outdated, and nothing has been done about it. */
  readonly waiting = new InstanceSet();
  /** The same, but the task does not serve, so replacing it costs nothing. */
  readonly waitingUnready = new InstanceSet();
  /** The same, but they are held back: they served when the update began, and may well serve again. */
  readonly waitingDown = new InstanceSet();
  /** Those of `waiting` that go first, since their host is draining. */
  readonly waitingDrained = new InstanceSet();
  /** They found no room away from their draining host, and take their turn like any other. */
  readonly gaveWay = new InstanceSet();
  /** They are held back and unavailable, which is not the new version's doing. */
  readonly unavailableBehind = new InstanceSet();
  /** They have, or are about to have, a task too many. */
  readonly surging = new InstanceSet();
  /** They are held back, or have a task of an old version that Mesos still holds. */
  readonly ofOldVersion = new InstanceSet();
  readonly backingOff = new InstanceSet();
  /** They have a task that has been ready for long enough. */
  available = new InstanceSet();
  /** They were scaled away, and their ready task serves in the place of an instance that is not available. */
  readonly standIns = new InstanceSet();
  /** The same, but the task is out of reach or has just turned unhealthy. */
  readonly ailingStandIns = new InstanceSet();
  /** A daemon's instances that have no task, and no room for one on their agent. */
  readonly roomless = new InstanceSet();
  /** A daemon's instances that were taken out of `waiting`, since their next task could not start on their agent. */
  readonly cramped = new InstanceSet();
  /** They may have a timer. Most have none, and looking one up costs a string. */
  readonly timed = new InstanceSet();
  /** How far the rollout or the startup has come, and when it got there. */
  furthest: { readonly old: number; readonly available: number; readonly atMs: number } | undefined = undefined;
  /** It is not stored, so a new leader starts `autoPromote` over. */
  canariesAvailableSinceMs: number | undefined = undefined;
  roomCheckAtMs = 0;
  /** Instances move in the order of their numbers, from this one round. */
  firstToMove = 0;

  /** Of those that serve. */
  get nextToMove(): number | undefined {
    return this.waitingDrained.lowest ?? this.waiting.nextFrom(this.firstToMove);
  }

  /** Once an instance stands in, only a review of its whole job ends that. */
  mayStandIn({ spec }: Job, number: number): boolean {
    const { standIns, ailingStandIns, available } = this;
    return standIns.has(number) || ailingStandIns.has(number) || standIns.size + available.size < spec.instances;
  }

  /** Call before the sweep of a scaling, which must not count on instances that it has yet to take away. */
  forgetScaledAway({ record }: Job): void {
    this.available = new InstanceSet(intersectRanges(this.available.toRanges(), record.instanceNumbers));
  }
}

export class Replacements {
  /** How many more instances may start to move in this turn. */
  budget = 0;
  readonly #context: Context;
  readonly #byJob = new Attached<Job, ServiceReplacements>(() => new ServiceReplacements());

  constructor(context: Context) {
    this.#context = context;
  }

  of(job: Job): ServiceReplacements {
    return this.#byJob.of(job);
  }

  /** Takes one from the budget. If none is left, the job is reviewed again in the next turn. */
  spend(job: Job): boolean {
    if (this.budget-- > 0) return true;
    this.#context.timers.setNoLaterThan({ kind: 'job', jobId: job.id }, this.#context.nowMs);
    return false;
  }

  /** Puts a service's instance in the sets where it now belongs, and sets a timer for when that will change. */
  file(instance: Pick<Instance, 'job' | 'number' | 'tasks' | 'isSurging'>, notBeforeMs: number): void {
    const { job, number, isSurging } = instance;
    const { nowMs, timers } = this.#context;
    const sets = this.of(job);
    const isWanted = job.wants(number);
    let liveCount = 0;
    let outdated: Task | undefined;
    let hasOld = job.isHeldBack(number);
    let isAvailable = false;
    let changesAtMs = Infinity;
    for (const task of instance.tasks) {
      if (task.fate !== 'live') continue;
      liveCount++;
      if (isWanted && task.isKept && task.isOutdatedIn(job)) outdated ??= task;
      hasOld ||= task.isOfOldVersionIn(job);
      const atMs = isWanted ? availableAtMs(job, task) : Infinity;
      if (atMs <= nowMs) isAvailable = true;
      else changesAtMs = Math.min(changesAtMs, atMs);
    }
    const standIn = isWanted ? undefined : standInOf(job, instance.tasks, nowMs);
    const leaving = outdated ?? standIn;
    const sparedUntil = leaving ? sparedUntilMs(job, leaving) : -Infinity;
    if (sparedUntil > nowMs) changesAtMs = Math.min(changesAtMs, sparedUntil);
    const isWaiting = !isSurging && outdated !== undefined;
    const isDue = job.isDueToMove(number);
    const isDrained = outdated?.agent.isDraining === true;
    sets.waiting.set(number, isWaiting && nowMs < sparedUntil);
    if (!isDrained) sets.gaveWay.delete(number);
    sets.waitingDrained.set(number, isDrained && sets.waiting.has(number) && !sets.gaveWay.has(number));
    sets.waitingUnready.set(number, isWaiting && !isDue && nowMs >= sparedUntil);
    sets.waitingDown.set(number, !isSurging && isDue && nowMs >= sparedUntil);
    sets.unavailableBehind.set(number, !isAvailable && job.isHeldBack(number));
    sets.standIns.set(number, standIn?.isReady === true);
    sets.ailingStandIns.set(number, standIn?.isReady === false);
    sets.surging.set(number, isSurging || liveCount > 1);
    sets.ofOldVersion.set(number, hasOld);
    sets.backingOff.set(number, isWanted && nowMs < notBeforeMs);
    sets.available.set(number, isAvailable);
    sets.cramped.delete(number);
    if (!isWanted || instance.tasks.some(({ status }) => !status.givenUp)) sets.roomless.delete(number);

    if (changesAtMs === Infinity && !sets.timed.delete(number)) return;
    if (changesAtMs < Infinity) sets.timed.add(number);
    timers.set({ kind: 'instance', jobId: job.id, instance: number }, changesAtMs);
  }
}
