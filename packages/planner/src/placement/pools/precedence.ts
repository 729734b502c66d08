import type { Cluster } from '../../cluster/cluster.js';
import type { Job } from '../../jobs/job.js';
import type { Template } from '../../jobs/template.js';
import type { PoolTree } from '../../pools/pool-tree.js';
import type { Pool } from '../../pools/pool.js';
import { goesBefore, standingOf, standsBefore, type Contender, type Standing } from '../../pools/standing.js';
import type { Context } from '../../records/context.js';

/** Pools that are even overtake each other all the time. One that stays behind for this long is not among those. */
const BEHIND_AFTER_MS = 4000;

/** A kind of task that waits. */
export interface Work {
  readonly job: Job;
  readonly template: Template;
}

/** Work that something is kept for. */
export interface Holder extends Work {
  /** Set if what is kept was this instance's own. No other pool may take that. */
  readonly instance?: number | undefined;
  /** Tasks were preempted for it, so no other work may take it. */
  readonly isSealed?: boolean;
}

interface Needs {
  readonly context: Context;
  readonly cluster: Cluster;
  readonly pools: PoolTree;
}

export function contenderOf({ job, template }: Work, addedTasks = 0): Contender {
  return { pool: job.pool, need: template.need, addedTasks };
}

/** Who may take what is kept for other work. Within a pool priority decides that, and between pools their standing. */
export class Precedence {
  readonly #needs: Needs;
  /** The waiting pools that would still go before a rival with batch tasks if they got one more task. */
  #behind = new Map<Pool, { readonly rival: Pool; readonly sinceMs: number }>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  isWellAheadOf(work: Work, holder: Holder): boolean {
    if (holder.isSealed) return false;
    if (work.job.pool === holder.job.pool) return work.job.policy.priority > holder.job.policy.priority;
    const { capacityMilli } = this.#needs.cluster;
    return holder.instance === undefined && goesBefore(contenderOf(work, 1), contenderOf(holder), capacityMilli);
  }

  /** For an earmark. Its room gathers on one agent, and would never be whole if a moment's lead were enough to take it. */
  outranks(work: Work, holder: Holder): boolean {
    return (work.job.pool === holder.job.pool || this.isBehind(work)) && this.isWellAheadOf(work, holder);
  }

  /** Whether its pool has long had less than is due to it, and would have with this many more tasks. */
  isBehind(work: Work, tasks = 1): boolean {
    const behind = this.#behind.get(work.job.pool);
    if (!behind || this.#needs.context.nowMs < behind.sinceMs + BEHIND_AFTER_MS) return false;
    return this.#trails(work, behind.rival, tasks);
  }

  noteServed(work: Work): void {
    const behind = this.#behind.get(work.job.pool);
    if (behind && !this.#trails(work, behind.rival, 1)) this.#behind.delete(work.job.pool);
  }

  /** Call now and then, with the first waiting work of each pool that lacks room. */
  review(firsts: readonly Work[]): void {
    const before = this.#behind;
    const lastByParent = firsts.length > 0 ? this.#lastWithBatchTasks() : undefined;
    this.#behind = new Map();
    for (const work of firsts) {
      const { pool } = work.job;
      const rivals = pool.lineage.flatMap(({ parent }) => lastByParent?.get(parent)?.pool ?? []);
      const rival = rivals.findLast((one) => this.#trails(work, one, 1));
      if (rival) this.#behind.set(pool, { rival, sinceMs: before.get(pool)?.sinceMs ?? this.#needs.context.nowMs });
    }
  }

  #trails(work: Work, rival: Pool, tasks: number): boolean {
    return goesBefore(contenderOf(work, tasks), { pool: rival }, this.#needs.cluster.capacityMilli);
  }

  /** Of each pool's children, the one that goes last. A pool with only services will give no room back. */
  #lastWithBatchTasks(): Map<Pool | undefined, { pool: Pool; standing: Standing }> {
    const { pools, cluster } = this.#needs;
    const lastByParent = new Map<Pool | undefined, { pool: Pool; standing: Standing }>();
    for (const pool of pools.byName.values()) {
      if (pool.batchTaskCount === 0) continue;
      const [standing, last] = [standingOf({ pool }, cluster.capacityMilli), lastByParent.get(pool.parent)];
      if (!last || standsBefore(last.standing, standing)) lastByParent.set(pool.parent, { pool, standing });
    }
    return lastByParent;
  }
}
