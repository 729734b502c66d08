// One pool's part of the queue: the waiting work of a leaf, or the children of any other pool in their order.
import { headroomMilliOf, type Pool } from '../../pools/pool.js';
import { dominantFractionOf, filledOf, type CapacityMilli } from '../../pools/standing.js';
import { FitTree } from '../fit-tree.js';
import { INDEXED, type PendingGroup } from '../pending-group.js';
import type { Headroom } from './headroom.js';

export type Accepts = (group: PendingGroup) => boolean;

// A tree finds what is large enough, so work that is small enough is found by its negated sizes.
// Subtracting from 0 avoids -0, which is no small integer and would give the tree two kinds of array to walk.
export const negated = (sizes: readonly number[]): number[] => sizes.map((size) => 0 - size);

/** The children of one pool, or the pools at the top of the tree. Only those with work that their limits admit are here. */
export class Siblings {
  readonly #underReservation = new FitTree<PoolQueue>();
  /** Those under their reservation too, for their work that uses nothing of it. */
  readonly #byShare = new FitTree<PoolQueue>();

  /** The negated sizes of the smallest work. */
  get largest(): readonly number[] | undefined {
    return this.#byShare.largest;
  }

  first(least: readonly number[], accepts: Accepts): PendingGroup | undefined {
    let found: PendingGroup | undefined;
    this.#underReservation.find(least, (queue) => {
      found = queue.first(least, (group) => queue.pool.reservesFor(group.template.need) && accepts(group));
      return found !== undefined;
    });
    if (!found) this.#byShare.find(least, (queue) => (found = queue.first(least, accepts)) !== undefined);
    return found;
  }

  /** In their order. */
  leaves(): PoolQueue[] {
    const inOrder = new Set([...this.#underReservation.items(), ...this.#byShare.items()]);
    return [...inOrder].flatMap((queue) => (queue.groups.size > 0 ? queue : queue.children.leaves()));
  }

  set(queue: PoolQueue, sizes: readonly number[], capacity: CapacityMilli): void {
    const { pool, ticket, largestMilli } = queue;
    const filled = filledOf(pool);
    if (filled < 1 && pool.reservations.some(({ resource }) => largestMilli.has(resource)))
      this.#underReservation.set(queue, [filled, ticket], sizes);
    else this.#underReservation.delete(queue);
    this.#byShare.set(queue, [dominantFractionOf(pool, capacity) / pool.share, ticket], sizes);
  }

  delete(queue: PoolQueue): void {
    this.#underReservation.delete(queue);
    this.#byShare.delete(queue);
  }
}

export class PoolQueue {
  readonly pool: Pool;
  readonly parent: PoolQueue | undefined;
  /** Breaks ties among siblings. */
  readonly ticket: number;
  readonly groups = new FitTree<PendingGroup>();
  readonly children = new Siblings();
  /** By resource: no queued task here or below needs more. */
  readonly largestMilli = new Map<string, number>();
  /** Its limit, and those below it, admit some of its work. */
  isOpen = false;
  /** Its limit may have stopped some work since this was last reset. */
  wasBinding = false;
  readonly #siblings: Siblings;
  #queuedCount = 0;
  /** The negated sizes that its limit leaves. */
  #headroom: readonly number[] | undefined;

  constructor(pool: Pool, parent: PoolQueue | undefined, top: Siblings, ticket: number) {
    this.pool = pool;
    this.parent = parent;
    this.ticket = ticket;
    this.#siblings = parent?.children ?? top;
  }

  /** The same, for the limits above it too. */
  get isOpenToTheTop(): boolean {
    return this.isOpen && this.parent?.isOpenToTheTop !== false;
  }

  /** Work that is larger than its limit leaves is skipped as work that is too large for an offer is: a subtree at a time. */
  first(least: readonly number[], accepts: Accepts): PendingGroup | undefined {
    const bounded = this.#headroom?.map((size, at) => Math.max(size, least[at] ?? size)) ?? least;
    return this.groups.size > 0 ? this.groups.find(bounded, accepts) : this.children.first(bounded, accepts);
  }

  noteJoined(group: PendingGroup): void {
    this.#queuedCount++;
    for (const { name, milli } of group.template.need.scalarsMilli)
      if (milli > (this.largestMilli.get(name) ?? 0)) this.largestMilli.set(name, milli);
    this.parent?.noteJoined(group);
  }

  noteLeft(): void {
    if (--this.#queuedCount === 0) this.largestMilli.clear();
    this.parent?.noteLeft();
  }

  /** Takes its place among its siblings anew. Call after its children have. */
  refile(headroom: Headroom, capacity: CapacityMilli): void {
    const { pool, largestMilli } = this;
    const hasLimit = pool.limits.length > 0;
    const leftOf = (resource: string): number => Math.max(0, headroomMilliOf(pool.accountOf(resource)));
    this.#headroom = hasLimit ? negated(INDEXED.map(leftOf)) : undefined;
    const isBinding =
      headroom.isKeptIn(pool) ||
      pool.limits.some(({ resource }) => leftOf(resource) < (largestMilli.get(resource) ?? 0));
    this.wasBinding ||= isBinding;
    const sizes = this.groups.largest ?? this.children.largest;
    this.isOpen = !!sizes && (!isBinding || !!this.first([], (group) => headroom.countFor(group, pool) > 0));
    if (sizes && this.isOpen) this.#siblings.set(this, sizes.slice(), capacity);
    else this.#siblings.delete(this);
  }
}
