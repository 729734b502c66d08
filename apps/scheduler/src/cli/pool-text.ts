// Pools in words, and as a tree with bars.
import {
  borrowedBy,
  chartedResources,
  depthOf,
  inTreeOrder,
  pendingText,
  teamBoundsOf,
  type PoolView,
} from '@paceline/api';
import { amount, fields, pairs, section, table, type Column } from './format.js';

const BAR_WIDTH = 10;

/** Such as "[####......] 4/10". It is empty only at 0, and full only at the ceiling. */
function bar({ used, ceiling }: PoolView, resource: string): string | undefined {
  const [part, whole] = [used[resource], ceiling[resource]];
  if (part === undefined || whole === undefined) return undefined;
  const rounded = Math.min(BAR_WIDTH - 1, Math.max(1, Math.round((BAR_WIDTH * part) / whole)));
  const filled = part === 0 ? 0 : part >= whole ? BAR_WIDTH : rounded;
  return `[${'#'.repeat(filled).padEnd(BAR_WIDTH, '.')}] ${amount(part)}/${amount(whole)}`;
}

const withUnit = (resource: string): string => (resource === 'mem' || resource === 'disk' ? ' (MiB)' : '');

/** Each pool is indented under its parent. */
export function poolTree(pools: readonly PoolView[]): string[] {
  const bars = chartedResources(pools).map((resource): Column<PoolView> => [
    resource.toUpperCase() + withUnit(resource),
    (pool) => bar(pool, resource),
  ]);
  return table(inTreeOrder(pools), [
    ['POOL', (pool) => '  '.repeat(depthOf(pool)) + pool.name],
    ['SHARE', ({ share }) => share],
    ...bars,
    ['JOBS', ({ jobs }) => jobs],
    ['PENDING', pendingText],
    ['RESERVATION', ({ reservation }) => pairs(reservation)],
    ['LIMIT', ({ limit }) => pairs(limit)],
  ]);
}

export function poolDetails(pool: PoolView): string[] {
  const { spec, reservation, limit, used } = pool;
  const borrowed = (resource: string): string | undefined => {
    const beyond = borrowedBy(pool, resource);
    return beyond === undefined ? undefined : amount(beyond);
  };
  return [
    ...fields({
      Name: pool.name,
      Description: spec.description,
      Children: pool.children || undefined,
      Share: pool.share,
      Jobs: pool.jobs,
      Tasks: pool.tasks,
      Pending: pendingText(pool),
      ...teamBoundsOf(pool),
    }),
    ...section(
      'Resources',
      table(Object.keys(used), [
        ['RESOURCE', (resource) => resource + withUnit(resource)],
        ['USED', (resource) => bar(pool, resource)],
        ['RESERVATION', (resource) => reservation[resource]],
        ['BORROWED', borrowed],
        ['LIMIT', (resource) => limit[resource]],
      ]),
    ),
  ];
}
