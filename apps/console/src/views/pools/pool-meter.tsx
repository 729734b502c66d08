// How much of one resource a pool uses.
import { borrowedBy, type PoolView } from '@paceline/api';
import type { VNode } from 'preact';
import { amountOf, percent } from '../../ui/format.js';

const TITLES = new Map([
  ['cpus', 'CPUs'],
  ['mem', 'Memory'],
  ['disk', 'Disk'],
  ['gpus', 'GPUs'],
]);

export function resourceTitle(resource: string): string {
  return TITLES.get(resource) ?? resource;
}

/** The bar ends at the most that the pool can have, and a mark stands at its reservation. */
export function PoolMeter({ pool, resource }: { pool: PoolView; resource: string }): VNode | null {
  const { [resource]: used } = pool.used;
  if (used === undefined) return null;
  const { [resource]: ceiling = 0 } = pool.ceiling;
  const { [resource]: reserved = 0 } = pool.reservation;
  const { [resource]: limit } = pool.limit;
  const borrowed = borrowedBy(pool, resource) ?? 0;
  const share = (part: number): string => `${percent(part, Math.max(used, ceiling))}%`;
  const text = (amount: number): string => amountOf(resource, amount);
  const terms = [reserved > 0 && `reserved ${text(reserved)}`, limit !== undefined && `limit ${text(limit)}`];
  return (
    <div class="meter pool-meter">
      {text(used)} <span class="faint">of {text(ceiling)}</span>
      <div class="bar">
        {used > borrowed && <span class="busy" style={{ width: share(used - borrowed) }} />}
        {borrowed > 0 && <span class="warn" title={`${text(borrowed)} borrowed`} style={{ width: share(borrowed) }} />}
        {reserved > 0 && <i style={{ left: share(reserved) }} />}
      </div>
      <small class="faint">{terms.filter(Boolean).join(', ')}</small>
    </div>
  );
}

export function MeterLegend(): VNode {
  return (
    <ul class="legend">
      <li class="busy">in use</li>
      <li class="warn">borrowed beyond the reservation</li>
      <li class="reserved">reservation</li>
    </ul>
  );
}
