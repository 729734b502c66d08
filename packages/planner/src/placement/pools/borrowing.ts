import type { Cluster } from '../../cluster/cluster.js';
import type { PoolTree } from '../../pools/pool-tree.js';
import { milliIn, type Pool } from '../../pools/pool.js';
import type { Context } from '../../records/context.js';
import { Counted } from '../../tasks/counted.js';
import type { Demand } from './headroom.js';

interface Needs {
  readonly context: Context;
  readonly cluster: Cluster;
  readonly pools: PoolTree;
}

/** What to count beside a leaf's tasks that are not preemptible. */
type ExtraMilliOf = (leaf: Pool, resource: string) => number;

/** Of one resource. */
interface Commitments {
  /** What is reserved, or used for good beyond a reservation. It is 0 if no pool reserves the resource. */
  readonly totalMilli: number;
  /** By pool: the part of its reservation that neither its tasks use for good, nor its children have reserved. */
  readonly idleMilli: ReadonlyMap<Pool, number>;
}

/** With reclaim on, what is lent must be able to come back. So work that is not preemptible borrows no reservation. */
export class Borrowing {
  readonly #needs: Needs;
  readonly #known = new Map<string, Commitments>();
  #revision = -1;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  get isRestricted(): boolean {
    const { preemption } = this.#needs.context.settings;
    return preemption === 'reclaim' || preemption === 'all';
  }

  /** How many more such tasks the job may have. */
  countFor(demand: Demand, extraMilliOf?: ExtraMilliOf): number {
    if (!this.isRestricted || demand.job.policy.preemptible) return Infinity;
    let count = Infinity;
    for (const { name, milli } of demand.template.need.scalarsMilli)
      count = Math.min(count, Math.floor(this.leftMilli(demand, name, extraMilliOf) / milli));
    return count;
  }

  /** What its own reservations have idle, and what no pool has reserved or uses for good. */
  leftMilli({ job, without }: Demand, resource: string, extraMilliOf?: ExtraMilliOf): number {
    const freed = without && without.countedAs & Counted.present ? without.assignment?.template.need : undefined;
    const extra: ExtraMilliOf | undefined = freed
      ? (leaf) => (leaf === job.pool ? -milliIn(freed, resource) : 0)
      : extraMilliOf;
    const { totalMilli, idleMilli } = extra ? this.#addUp(resource, extra) : this.#commitmentsOf(resource);
    if (totalMilli === 0) return Infinity;
    const unreservedMilli = Math.max(0, (this.#needs.cluster.capacityMilli.get(resource) ?? 0) - totalMilli);
    return job.pool.lineage.reduce((sum, pool) => sum + (idleMilli.get(pool) ?? 0), unreservedMilli);
  }

  #commitmentsOf(resource: string): Commitments {
    const { firmRevision } = this.#needs.pools;
    if (this.#revision !== firmRevision) this.#known.clear();
    this.#revision = firmRevision;
    const commitments = this.#known.get(resource) ?? this.#addUp(resource, () => 0);
    this.#known.set(resource, commitments);
    return commitments;
  }

  #addUp(resource: string, extraMilliOf: ExtraMilliOf): Commitments {
    const idleMilli = new Map<Pool, number>();
    const sumOf = (pools: Iterable<Pool>): number => {
      let sum = 0;
      for (const pool of pools) {
        const { reservedMilli = 0, usedFirmlyMilli = 0 } = pool.accounts.get(resource) ?? {};
        const takenMilli =
          pool.children.size > 0 ? sumOf(pool.children) : usedFirmlyMilli + extraMilliOf(pool, resource);
        if (reservedMilli > 0) idleMilli.set(pool, Math.max(0, reservedMilli - takenMilli));
        sum += Math.max(reservedMilli, takenMilli);
      }
      return sum;
    };
    const totalMilli = sumOf([...this.#needs.pools.byName.values()].filter(({ parent }) => !parent));
    return { totalMilli: idleMilli.size > 0 ? totalMilli : 0, idleMilli };
  }
}
