import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import type { Context } from '../records/context.js';
import type { Instance } from '../tasks/instance.js';
import { availableAtMs, sparedUntilMs } from './service.js';

/** Where one service's instances stand in moving to new tasks, for an update or off a draining host. */
export class ServiceReplacements {
  /** Their one task is outdated, and nothing has been done about it. */
  readonly waiting = new InstanceSet();
  /** The same, but the task does not serve, so replacing it costs nothing. */
  readonly waitingUnready = new InstanceSet();
  /** They have, or are about to have, a task too many. */
  readonly surging = new InstanceSet();
  /** They have a task of an old version that Mesos still holds. */
  readonly ofOldVersion = new InstanceSet();
  readonly backingOff = new InstanceSet();
  /** They have a task that has been ready for long enough. */
  readonly available = new InstanceSet();
  /** How far the rollout has come, and when it got there. */
  furthest: { readonly old: number; readonly available: number; readonly atMs: number } | undefined = undefined;
  roomCheckAtMs = 0;
  /** Instances move in the order of their numbers, from this one round. */
  firstToMove = 0;
}

export class Replacements {
  /** How many more instances may start to move in this turn. */
  budget = 0;
  readonly #context: Context;
  readonly #byJob = new WeakMap<Job, ServiceReplacements>();

  constructor(context: Context) {
    this.#context = context;
  }

  of(job: Job): ServiceReplacements {
    let replacements = this.#byJob.get(job);
    if (!replacements) this.#byJob.set(job, (replacements = new ServiceReplacements()));
    return replacements;
  }

  /** Puts a service's instance in the sets where it now belongs, and sets a timer for when that will change. */
  file(instance: Instance, notBeforeMs: number): void {
    const { job, number, isSurging } = instance;
    const { nowMs, timers } = this.#context;
    const sets = this.of(job);
    const isWanted = job.wants(number);
    const live = instance.tasks.filter((task) => task.fate === 'live');
    const outdated = live.find((task) => task.isKept && task.isOutdatedIn(job));
    const sparedUntil = outdated ? sparedUntilMs(job, outdated) : Infinity;
    const isWaiting = !isSurging && outdated !== undefined;
    const availableTimesMs = isWanted ? live.map((task) => availableAtMs(job, task)) : [];
    const hasOld = live.some((task) => task.isOfOldVersionIn(job));
    sets.waiting.set(number, isWaiting && nowMs < sparedUntil);
    sets.waitingUnready.set(number, isWaiting && nowMs >= sparedUntil);
    sets.surging.set(number, isSurging || live.length > 1);
    sets.ofOldVersion.set(number, hasOld);
    sets.backingOff.set(number, isWanted && nowMs < notBeforeMs);
    sets.available.set(number, Math.min(...availableTimesMs) <= nowMs);

    const changesAtMs = Math.min(...[...availableTimesMs, sparedUntil].filter((atMs) => atMs > nowMs));
    timers.set({ kind: 'instance', jobId: job.id, instance: number }, changesAtMs);
  }
}
