import { FitTree } from './fit-tree.js';
import { sizesOfNeed, type PendingGroup } from './pending-group.js';
import { STACK } from './stack.js';
import type { Surroundings } from './stages.js';

// The tree finds what is large enough, so work that is small enough is found by its negated sizes.
// Subtracting from 0 avoids -0, which is no small integer and would give the tree two kinds of array to walk.
const negated = (sizes: readonly number[]): number[] => sizes.map((size) => 0 - size);

/** The work that waits for offers, in the stack's order. */
export class Queue {
  /** Queued or parked. */
  readonly waiting = new Set<PendingGroup>();
  /** Those that have yet to be tried against the offers that are already held. */
  readonly fresh = new Set<PendingGroup>();
  pendingInstances = 0;
  /** When any group last got a task. */
  servedAtMs = 0;
  readonly #around: Surroundings;
  readonly #tree = new FitTree<PendingGroup>();

  constructor(around: Surroundings) {
    this.#around = around;
  }

  get queuedCount(): number {
    return this.#tree.size;
  }

  get last(): PendingGroup | undefined {
    return this.#tree.find([], () => true, true);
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
    this.#tree.delete(group);
  }

  /** The first group, from that rank on, that needs no more than these sizes and is accepted. */
  first(
    sizes: readonly number[],
    accepts: (group: PendingGroup) => boolean,
    fromRank?: readonly number[],
  ): PendingGroup | undefined {
    return this.#tree.find(negated(sizes), accepts, false, fromRank);
  }

  /** The first group of any size that is accepted. */
  find(accepts: (group: PendingGroup) => boolean): PendingGroup | undefined {
    return this.#tree.find([], accepts);
  }

  #rankOf(group: PendingGroup): number[] {
    return STACK.order.map((order) => order(group, this.#around));
  }

  #insert(group: PendingGroup, rank: readonly number[]): void {
    group.rank = rank;
    this.#tree.set(group, rank, negated(group.sizes));
  }

  #leave(group: PendingGroup): void {
    if (group.state === 'idle') return;
    group.state = 'idle';
    this.waiting.delete(group);
    this.fresh.delete(group);
    this.#tree.delete(group);
  }
}
