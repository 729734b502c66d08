import type { Job } from '../jobs/job.js';
import type { Context } from '../records/context.js';
import type { Instance } from '../tasks/instance.js';
import { availableAtMs, sparedUntilMs } from './service.js';

function setMember(set: Set<Instance>, instance: Instance, isMember: boolean): void {
  if (isMember) set.add(instance);
  else set.delete(instance);
}

/** Where one service's instances stand in moving to new tasks, for an update or off a draining host. */
export class ServiceReplacements {
  /** Their one task is outdated, and nothing has been done about it. */
  readonly waiting = new Set<Instance>();
  /** The same, but the task does not serve, so replacing it costs nothing. */
  readonly waitingUnready = new Set<Instance>();
  /** They have, or are about to have, a task too many. */
  readonly surging = new Set<Instance>();
  readonly surgingSinceMs = new WeakMap<Instance, number>();
  /** They have a task of an old version that Mesos still holds. */
  readonly ofOldVersion = new Set<Instance>();
  readonly backingOff = new Set<Instance>();
  /** They have a task that has been ready for long enough. */
  readonly available = new Set<Instance>();
  /** How far the rollout has come, and when it got there. */
  furthest: { readonly old: number; readonly available: number; readonly atMs: number } | undefined = undefined;
  roomCheckAtMs = 0;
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
    setMember(sets.waiting, instance, isWaiting && nowMs < sparedUntil);
    setMember(sets.waitingUnready, instance, isWaiting && nowMs >= sparedUntil);
    setMember(sets.surging, instance, isSurging || live.length > 1);
    setMember(
      sets.ofOldVersion,
      instance,
      live.some((task) => task.isOfOldVersionIn(job)),
    );
    setMember(sets.backingOff, instance, isWanted && nowMs < notBeforeMs);
    setMember(
      sets.available,
      instance,
      availableTimesMs.some((atMs) => atMs <= nowMs),
    );

    const changesAtMs = Math.min(...[...availableTimesMs, sparedUntil].filter((atMs) => atMs > nowMs));
    timers.set({ kind: 'instance', jobId: job.id, instance: number }, changesAtMs);
  }
}
