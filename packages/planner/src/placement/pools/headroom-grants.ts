import type { Account, Pool } from '../../pools/pool.js';
import { goesBefore } from '../../pools/standing.js';
import type { Earmarks } from '../earmarks/earmarks.js';
import type { EarmarkGrants, FreedRoom } from '../earmarks/grants.js';
import { couldTake } from '../fit.js';
import { willHaveRoom } from '../free-room.js';
import type { PendingGroup } from '../pending-group.js';
import type { Queue } from '../queue.js';
import type { Surroundings } from '../stages.js';
import { contenderOf } from './precedence.js';
import type { Holder } from './precedence.js';

/** Every pass follows each of them. */
const MAX_FREED = 4096;
/** Looks at agents in one review. */
const MAX_VISITS = 20_000;
/** Work that no agent will have room for is looked at again after this time. */
const LOOK_AGAIN_MS = 30_000;

interface Needs extends Surroundings {
  readonly queue: Queue;
  readonly earmarks: Earmarks;
  readonly grants: EarmarkGrants;
  readonly gangs: { readonly headroomHolders: readonly Holder[] };
}

/**
 * Decides whom headroom is kept for: a service's instance whose task has ended, work that has an earmark, and for each
 * limit the first work that it stops and that would otherwise get an earmark.
 */
export class HeadroomGrants {
  readonly #around: Needs;
  /** By job and instance. */
  readonly #freed = new Map<string, FreedRoom & { readonly sinceMs: number }>();
  /** By the pool whose limit stopped it. */
  readonly #chosen = new Map<Pool, { readonly group: PendingGroup; readonly sinceMs: number }>();
  #visits = 0;

  constructor(around: Needs) {
    this.#around = around;
  }

  noteFreed(freed: FreedRoom): void {
    if (!freed.job.pool.isLimited || this.#freed.size >= MAX_FREED) return;
    this.#freed.set(`${freed.job.id} ${freed.instance}`, { ...freed, sinceMs: this.#around.context.nowMs });
  }

  /** Call before each pass, once the earmarks are up to date. */
  keep(): void {
    const { context, earmarks, grants, headroom } = this.#around;
    for (const [key, { job, instance, sinceMs }] of this.#freed) {
      const isOverdue = context.nowMs >= sinceMs + context.settings.earmarkTimeoutMs;
      if (isOverdue || !earmarks.isInstanceWaiting(job, instance)) this.#freed.delete(key);
    }
    for (const [pool, { group }] of this.#chosen)
      if (!group.job.isSweeping && (group.state !== 'queued' || !grants.causeFor(group))) this.#chosen.delete(pool);
    headroom.keepFor([
      ...[...earmarks.all].filter((one) => one.isOfPreemption && !one.isForLaunchInDoubt && one.job.pool.isLimited),
      ...this.#freed.values(),
      ...this.#around.gangs.headroomHolders,
      ...[...earmarks.all].filter(({ job, instance }) => instance === undefined && job.pool.isLimited),
      ...[...this.#chosen.values()].map(({ group }) => group).filter(({ earmarkCount }) => earmarkCount === 0),
    ]);
  }

  /** Call after a pass, now and then. */
  review(): void {
    const { context, cluster, queue, headroom, precedence } = this.#around;
    this.#visits = 0;
    for (const [pool, { group }] of this.#chosen) if (!this.#isWorthKeepingFor(group)) this.#chosen.delete(pool);
    const mayTakeOver = (group: PendingGroup, pool: Pool): boolean => {
      const chosen = this.#chosen.get(pool);
      if (!chosen || precedence.isWellAheadOf(group, chosen.group)) return true;
      // One that has had no task yet keeps what it has gathered.
      const isOpen = chosen.sinceMs === context.nowMs || chosen.group.servedAtMs > chosen.sinceMs;
      return isOpen && goesBefore(contenderOf(group), contenderOf(chosen.group), cluster.capacityMilli);
    };
    for (const leaf of queue.leaves) {
      if (!leaf.pool.isLimited) continue;
      leaf.groups.find([], (group) => {
        const pool = leaf.pool.stoppedAt(group.template.need);
        if (!pool || !mayTakeOver(group, pool) || !this.#isWorthKeepingFor(group)) return this.#visits >= MAX_VISITS;
        this.#chosen.set(pool, { group, sinceMs: context.nowMs });
        return true;
      });
    }
    headroom.review();
    if (this.#chosen.size > 0) context.timers.set({ kind: 'next-turn' }, context.nowMs);
  }

  #isWorthKeepingFor(group: PendingGroup): boolean {
    const around = this.#around;
    const { context, cluster, grants } = around;
    if (context.nowMs < group.looksForHeadroomAtMs || !grants.causeFor(group) || !this.#couldGrow(group)) return false;
    for (const agent of cluster.agents.values()) {
      this.#visits++;
      if (couldTake(group, agent, around) && willHaveRoom(group.template, agent, around)) return true;
    }
    group.looksForHeadroomAtMs = context.nowMs + LOOK_AGAIN_MS;
    return false;
  }

  /** Whether the limits will admit one more of its tasks once the batch tasks of other jobs have ended. */
  #couldGrow({ job, template: { need } }: PendingGroup): boolean {
    const ofJob = this.#around.tasks.of(job);
    const lastingMilliOf = ({ resource, usedByServicesMilli }: Account): number =>
      usedByServicesMilli + (job.kind === 'batch' ? ofJob.usedMilliOf(resource) : 0);
    const leftMilliOf = (account: Account): number => account.limitMilli - lastingMilliOf(account);
    return job.pool.lineage.every((pool) => pool.countWithinOwnLimit(need, leftMilliOf) > 0);
  }
}
