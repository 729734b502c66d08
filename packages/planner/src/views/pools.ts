import type { Page, PoolView } from '@paceline/api';
import type { Owners } from '../events/owners.js';
import { withinPoolLimits } from '../placement/caps.js';
import { noSuchPoolText } from '../pools/checks.js';
import type { Pool } from '../pools/pool.js';
import { dominantFractionOf } from '../pools/standing.js';
import { Attached } from '../records/attached.js';
import { Refusal } from '../records/refusal.js';
import { countsOf } from './jobs.js';
import { pageOf } from './paging.js';
import type { SearchRequest } from './types.js';

type Tally = Pick<PoolView, 'jobs' | 'pendingInstances' | 'limitedInstances'>;

const ALWAYS_SHOWN = ['cpus', 'mem'];

export function poolNamed({ pools }: Owners, name: string): Pool {
  const pool = pools.byName.get(name);
  if (!pool) throw new Refusal('pool-not-found', noSuchPoolText(pools, name));
  return pool;
}

export function listPools(owners: Owners, request: SearchRequest): Page<PoolView> {
  const search = request.search?.toLowerCase() ?? '';
  const names = [...owners.pools.byName.keys()].filter((name) => name.toLowerCase().includes(search));
  const viewOf = poolViewer(owners);
  return pageOf(names.sort(), request, (name) => viewOf(owners.pools.named(name)));
}

/** It looks at every job once, however many pools it is then asked about. */
export function poolViewer(owners: Owners): (pool: Pool) => PoolView {
  const tallies = talliesOf(owners);
  const { capacityMilli } = owners.cluster;
  return (pool) => {
    const { spec, lineage, accounts } = pool;
    const { share, ...effective } = pool.policy;
    const limited = lineage.flatMap(({ limits }) => limits);
    const named = [...accounts.values()].filter(({ usedMilli, reservedMilli }) => usedMilli + reservedMilli > 0);
    const resources = [...new Set([...ALWAYS_SHOWN, ...[...named, ...limited].map(({ resource }) => resource).sort()])];
    const amounts = (milliOf: (resource: string) => number): Record<string, number> =>
      Object.fromEntries(resources.map((resource) => [resource, milliOf(resource) / 1000]));
    const ceilingMilliOf = (resource: string): number =>
      Math.min(
        capacityMilli.get(resource) ?? 0,
        ...limited.filter((account) => account.resource === resource).map(({ limitMilli }) => limitMilli),
      );
    return {
      name: pool.name,
      parent: pool.parent?.name,
      children: pool.children.size,
      reservation: spec.reservation ?? {},
      limit: spec.limit ?? {},
      share,
      effective,
      used: amounts((resource) => accounts.get(resource)?.usedMilli ?? 0),
      ceiling: amounts(ceilingMilliOf),
      dominantFraction: dominantFractionOf(pool, capacityMilli),
      tasks: pool.taskCount,
      ...tallies.of(pool),
      spec,
    };
  };
}

function talliesOf(owners: Owners): Attached<Pool, Tally> {
  const { jobs, placement } = owners;
  const tallies = new Attached<Pool, Tally>(() => ({ jobs: 0, pendingInstances: 0, limitedInstances: 0 }));
  const add = (leaf: Pool, key: keyof Tally, count: number): void => {
    for (const pool of leaf.lineage) tallies.of(pool)[key] += count;
  };
  for (const job of jobs.byId.values()) {
    add(job.pool, 'jobs', 1);
    if (!job.isFinished) add(job.pool, 'pendingInstances', countsOf(owners, job).pending);
  }
  for (const group of placement.queue.waiting) {
    const isLimited = !group.job.isSweeping && withinPoolLimits.count(group, placement) === 0;
    if (isLimited) add(group.job.pool, 'limitedInstances', group.pending.size);
  }
  return tallies;
}
