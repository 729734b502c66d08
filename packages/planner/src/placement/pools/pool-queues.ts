import type { Pool } from '../../pools/pool.js';
import { Attached } from '../../records/attached.js';
import type { PendingGroup } from '../pending-group.js';
import type { Surroundings } from '../stages.js';
import { negated, PoolQueue, Siblings, type Accepts } from './pool-queue.js';

/**
 * The queued work of all pools, from the top of the tree down. A pool whose usage or work has changed takes its new
 * place among its siblings just before the next search, and one at its limit has none, so it costs no offer anything.
 */
export class PoolQueues {
  size = 0;
  readonly #around: Surroundings;
  readonly #top = new Siblings();
  readonly #byPool: Attached<Pool, PoolQueue> = new Attached(
    (pool) => new PoolQueue(pool, pool.parent && this.#byPool.of(pool.parent), this.#top, this.#tickets++),
  );
  readonly #leaves = new Set<PoolQueue>();
  readonly #stale = new Set<PoolQueue>();
  readonly #woken = new Set<PoolQueue>();
  /** Those that have queued work, whether or not their limits admit it. */
  readonly leaves: ReadonlySet<PoolQueue> = this.#leaves;
  #onlyLeaf: PoolQueue | undefined;
  #clusterRevision = 0;
  #tickets = 0;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /** With one pool and no limit, there is nothing to order or to skip, so its work is searched directly. */
  get #plain(): PoolQueue | undefined {
    return this.#onlyLeaf?.pool.isLimited === false ? this.#onlyLeaf : undefined;
  }

  get hasAdmittedWork(): boolean {
    return this.size > 0 && (!!this.#plain || this.#sorted().largest !== undefined);
  }

  /** Whether a limit that has loosened admits work that has yet to be tried against the held offers. */
  get hasWokenWork(): boolean {
    if (this.#woken.size > 0) this.#sorted();
    for (const queue of this.#woken) {
      if (queue.isOpenToTheTop) return true;
      this.#woken.delete(queue);
    }
    return false;
  }

  /** The leaves whose limits admit some work, in their order. */
  openLeaves(): PoolQueue[] {
    return this.#plain ? [this.#plain] : this.#sorted().leaves();
  }

  of(pool: Pool): PoolQueue {
    return this.#byPool.of(pool);
  }

  /** Adds the group at its rank, or moves it there. */
  set(group: PendingGroup): void {
    const queue = this.#byPool.of(group.queuedIn ?? group.job.pool);
    queue.groups.set(group, group.rank, negated(group.sizes));
    if (group.queuedIn) return;
    group.queuedIn = queue.pool;
    queue.noteJoined(group);
    this.#noteCount(queue, 1);
  }

  delete(group: PendingGroup): void {
    if (!group.queuedIn) return;
    const queue = this.#byPool.of(group.queuedIn);
    group.queuedIn = undefined;
    queue.groups.delete(group);
    queue.noteLeft();
    this.#noteCount(queue, -1);
  }

  /** A rank means something only within a pool, so `fromRank` may be given only while one pool has work. */
  first(sizes: readonly number[], accepts: Accepts, fromRank?: readonly number[]): PendingGroup | undefined {
    const plain = this.#plain;
    if (plain) return plain.groups.find(negated(sizes), accepts, false, fromRank);
    return this.size === 0 ? undefined : this.#sorted().first(negated(sizes), accepts);
  }

  /** Call before a pass. */
  wake(): void {
    for (const pool of this.#around.pools.takeLoosened()) {
      const queue = this.#byPool.of(pool);
      if (queue.wasBinding) this.#woken.add(queue);
      queue.wasBinding = false;
      this.#stale.add(queue);
    }
  }

  noteWokenTried(): void {
    this.#woken.clear();
  }

  #noteCount(queue: PoolQueue, change: 1 | -1): void {
    this.size += change;
    this.#stale.add(queue);
    if (queue.groups.size > 0) this.#leaves.add(queue);
    else this.#leaves.delete(queue);
    const [first] = this.#leaves.size === 1 ? this.#leaves : [];
    this.#onlyLeaf = first;
  }

  #sorted(): Siblings {
    const { pools, cluster, headroom } = this.#around;
    const stale = this.#stale;
    for (const pool of pools.takeChanged()) stale.add(this.#byPool.of(pool));
    if (this.#clusterRevision !== cluster.revision) for (const leaf of this.#leaves) stale.add(leaf);
    this.#clusterRevision = cluster.revision;
    for (const queue of stale) {
      stale.delete(queue);
      queue.refile(headroom, cluster.capacityMilli);
      // To the end of the set, so that it follows all its children.
      if (queue.parent) stale.delete(queue.parent);
      if (queue.parent) stale.add(queue.parent);
    }
    return this.#top;
  }
}
