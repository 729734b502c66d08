// On what grounds some work may take the tasks of a job.
import type { Job } from '../../jobs/job.js';
import { milliIn, type Pool } from '../../pools/pool.js';
import { branchOf } from '../../pools/standing.js';
import type { PreemptionEntry } from '../../records/log.js';
import type { PlannerSettings } from '../../records/settings.js';
import type { Work } from '../pools/precedence.js';
import type { Ledger } from './ledger.js';

export type Reason = PreemptionEntry['reason'];

/** Where victims are equally good, the first wins: a pool takes back what it lent before it kills its own work. */
export const REASONS: Readonly<Record<PlannerSettings['preemption'], readonly Reason[]>> = {
  off: [],
  priority: ['priority'],
  reclaim: ['reclaim'],
  all: ['reclaim', 'priority'],
};

/** The pools of the first one's lineage that the other is not within. */
export const poolsApartFrom = (pool: Pool, other: Pool): Pool[] => pool.lineage.filter((one) => !other.isWithin(one));

/** Whether its reservation holds one more such task, beside those that are promised room. */
export function staysWithinReservation(pool: Pool, { template: { need } }: Work, ledger: Ledger): boolean {
  return pool.reservations.every(({ resource, reservedMilli }) => {
    const milli = milliIn(need, resource);
    return milli === 0 || ledger.comingMilli(pool, resource) + milli <= reservedMilli;
  });
}

/** How much of the resource the pool can lose, and stay at its reservation. */
export function borrowedMilli(pool: Pool, resource: string, ledger: Ledger): number {
  return ledger.stayingMilli(pool, resource) - (pool.accounts.get(resource)?.reservedMilli ?? 0);
}

/** The resources that the work may reclaim from the lender. The reservations that count are those of two siblings. */
export function reclaimableResources(work: Work, lender: Pool, ledger: Ledger): string[] {
  const { job, template } = work;
  const reserved = branchOf(job.pool, lender)?.reservations ?? [];
  if (!poolsApartFrom(job.pool, lender).every((pool) => staysWithinReservation(pool, work, ledger))) return [];
  return reserved.map(({ resource }) => resource).filter((resource) => milliIn(template.need, resource) > 0);
}

export function hasGrounds(reason: Reason, work: Work, victim: Job, ledger: Ledger): boolean {
  const { pool, policy } = work.job;
  if (reason === 'priority') return victim.pool === pool && victim.policy.priority < policy.priority;
  if (victim.pool === pool) return false;
  const borrows = (resource: string): boolean =>
    poolsApartFrom(victim.pool, pool).every((one) => borrowedMilli(one, resource, ledger) > 0);
  return reclaimableResources(work, victim.pool, ledger).some(borrows);
}
