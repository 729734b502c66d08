import { isBefore } from './fit-tree.js';
import { sizesOfNeed, type PendingGroup } from './pending-group.js';
import type { Accepts } from './pools/pool-queue.js';
import { PoolQueues } from './pools/pool-queues.js';
import { STACK } from './stack.js';
import type { Surroundings } from './stages.js';

/** The work that waits for offers, in the order of its pools and then in the stack's. */
export class Queue {
  /** Queued or parked. */
  readonly waiting = new Set<PendingGroup>();
  /** Those that have yet to be tried against the offers that are already held. */
  readonly fresh = new Set<PendingGroup>();
  pendingInstances = 0;
  /** When any group last got a task. */
  servedAtMs = 0;
  /** The queued groups. */
  readonly byPool: PoolQueues;
  /** Those of them that are daemons'. */
  readonly ofDaemons = new Set<PendingGroup>();
  readonly #around: Surroundings;

  constructor(around: Surroundings) {
    this.#around = around;
    this.byPool = new PoolQueues(around);
  }

  get queuedCount(): number {
    return this.byPool.size;
  }

  /** The pools that have queued work. */
  get leaves(): PoolQueues['leaves'] {
    return this.byPool.leaves;
  }

  /** Work at a limit does not. Parked work does, since an offer may be the first news of an agent that suits it. */
  get wantsOffers(): boolean {
    return this.waiting.size > this.queuedCount || this.byPool.hasAdmittedWork;
  }

  /** Brings the queue up to date with the group's pending instances, and with what its place depends on. */
  update(group: PendingGroup): void {
    this.pendingInstances += group.pending.size - group.countedPending;
    group.countedPending = group.pending.size;
    if (group.pending.size === 0 || !STACK.admit.every((admits) => admits(group, this.#around))) {
      this.#leave(group);
    } else if (group.state === 'idle') {
      group.state = 'parked';
      this.waiting.add(group);
      this.refresh(group);
    } else if (group.state === 'queued') {
      const rank = this.#rankOf(group);
      if (rank.some((value, at) => value !== group.rank[at])) this.#insert(group, rank);
    }
  }

  /** Something changed that may let a waiting group fit where it did not. */
  refresh(group: PendingGroup): void {
    if (group.state === 'idle' || group.job.isSweeping) return;
    if (group.state === 'parked') {
      group.sizes = sizesOfNeed(group.template.need);
      this.#insert(group, this.#rankOf(group));
    }
    group.state = 'queued';
    this.fresh.add(group);
  }

  park(group: PendingGroup): void {
    if (group.state === 'idle') return;
    group.state = 'parked';
    this.byPool.delete(group);
    this.ofDaemons.delete(group);
  }

  /** The first group, from that rank on, that needs no more than these sizes and is accepted. */
  first(sizes: readonly number[], accepts: Accepts, fromRank?: readonly number[]): PendingGroup | undefined {
    // Other work can go elsewhere, so on an agent's offers daemons come before every pool.
    if (this.ofDaemons.size > 0 && sizes.length > 0) {
      let best: PendingGroup | undefined;
      for (const group of this.ofDaemons) {
        if (best && !isBefore(group.rank, best.rank)) continue;
        if (group.sizes.every((size, at) => size <= (sizes[at] ?? 0)) && accepts(group)) best = group;
      }
      if (best) return best;
    }
    return this.byPool.first(sizes, accepts, fromRank);
  }

  #rankOf(group: PendingGroup): number[] {
    return STACK.order.map((order) => order(group, this.#around));
  }

  #insert(group: PendingGroup, rank: readonly number[]): void {
    group.rank = rank;
    this.byPool.set(group);
    if (group.job.roster) this.ofDaemons.add(group);
  }

  #leave(group: PendingGroup): void {
    if (group.state === 'idle') return;
    group.state = 'idle';
    this.waiting.delete(group);
    this.fresh.delete(group);
    this.ofDaemons.delete(group);
    this.byPool.delete(group);
  }
}
