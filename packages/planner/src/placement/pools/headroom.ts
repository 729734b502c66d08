import type { Template } from '../../jobs/template.js';
import type { PoolTree } from '../../pools/pool-tree.js';
import { headroomMilliOf, milliIn, type Pool } from '../../pools/pool.js';
import { Counted } from '../../tasks/counted.js';
import type { Task } from '../../tasks/task.js';
import type { Holder, Precedence, Work } from './precedence.js';

/** Work, perhaps as if one of its job's tasks had ended. */
export type Demand = Work & { readonly without?: Task };

/** Headroom for this many of a holder's tasks. */
interface Hold {
  readonly holder: Holder;
  tasks: number;
}

interface Needs {
  readonly pools: PoolTree;
  readonly precedence: Precedence;
}

const NO_HOLDS: readonly Hold[] = [];

function areAlike(a: readonly Hold[], b: readonly Hold[]): boolean {
  const isMatched = ({ holder, tasks }: Hold, at: number): boolean =>
    holder.template === b[at]?.holder.template && tasks === b[at].tasks;
  return a.length === b.length && a.every(isMatched);
}

/**
 * What the pools' limits leave, and whom some of that is kept for. It is to a limit what an earmark is to an agent:
 * without it, small tasks would take each bit that comes free. `headroom-grants.ts` says who the holders are.
 */
export class Headroom {
  readonly #needs: Needs;
  #holds = new Map<Pool, readonly Hold[]>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  isKeptIn(pool: Pool): boolean {
    return this.#holds.has(pool);
  }

  /** How many such tasks the limits admit, from the job's own pool up to `top` or to the top of the tree. */
  countFor(demand: Demand, top?: Pool): number {
    let count = Infinity;
    for (const pool of demand.job.pool.lineage) {
      if (pool.limits.length > 0) count = Math.min(count, this.countIn(pool, demand));
      if (pool === top) break;
    }
    return count;
  }

  /** By the limit of this pool alone. */
  countIn(pool: Pool, demand: Demand): number {
    const holds = this.#holds.get(pool) ?? NO_HOLDS;
    const count = this.#countBeside(holds, pool, demand);
    const ownAt = holds.findIndex(({ holder }) => holder.job === demand.job);
    if (ownAt < 0) return count;
    // A holder gives way only to those before it, so that two cannot wait for each other.
    const own = holds.reduce((sum, { holder, tasks }) => sum + (holder.job === demand.job ? tasks : 0), 0);
    return Math.max(count, Math.min(own, this.#countBeside(holds.slice(0, ownAt), pool, demand)));
  }

  /** The first holder that the work must leave headroom to. */
  holderBefore(pool: Pool, work: Work): Holder | undefined {
    return this.#holds.get(pool)?.find((hold) => this.#isInTheWay(hold, work))?.holder;
  }

  /** Each holder stands for one task. Those that come first are served first. */
  keepFor(holders: readonly Holder[]): void {
    const before = this.#holds;
    if (holders.length + before.size === 0) return;
    const byPool = new Map<Pool, Map<Template, Hold>>();
    for (const holder of holders) {
      const { job, template } = holder;
      // What a higher limit leaves is of no use to it while a lower one stops it.
      const top = job.pool.stoppedAt(template.need);
      for (const pool of job.pool.lineage) {
        if (pool.limits.length > 0) {
          const holds = byPool.get(pool) ?? new Map<Template, Hold>();
          const hold = holds.get(template) ?? { holder, tasks: 0 };
          hold.tasks++;
          byPool.set(pool, holds.set(template, hold));
        }
        if (pool === top) break;
      }
    }
    this.#holds = new Map([...byPool].map(([pool, holds]) => [pool, [...holds.values()]]));
    for (const pool of new Set([...before.keys(), ...this.#holds.keys()]))
      if (!areAlike(before.get(pool) ?? [], this.#holds.get(pool) ?? [])) this.#needs.pools.noteLoosened(pool);
  }

  /** Who is in whose way also goes by standings, which change with the cluster. */
  review(): void {
    for (const pool of this.#holds.keys()) this.#needs.pools.noteLoosened(pool);
  }

  #isInTheWay({ holder }: Hold, work: Work): boolean {
    return holder.job !== work.job && !this.#needs.precedence.isWellAheadOf(work, holder);
  }

  #countBeside(holds: readonly Hold[], pool: Pool, demand: Demand): number {
    const { template, without } = demand;
    const freed = without && without.countedAs & Counted.present ? without.assignment?.template : undefined;
    if (holds.length === 0 && !freed) return pool.countWithinOwnLimit(template.need);
    const inTheWay = holds.filter((hold) => this.#isInTheWay(hold, demand));
    return pool.countWithinOwnLimit(template.need, (account) => {
      const milliOf = ({ need }: Template): number => milliIn(need, account.resource);
      const keptMilli = inTheWay.reduce((sum, { holder, tasks }) => sum + tasks * milliOf(holder.template), 0);
      return headroomMilliOf(account) + (freed ? milliOf(freed) : 0) - keptMilli;
    });
  }
}
