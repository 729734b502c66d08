// Pools in words, and as a tree with bars.
import type { PoolView } from '@paceline/api';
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

function pendingText({ pendingInstances, limitedInstances }: PoolView): string {
  return `${pendingInstances}${limitedInstances > 0 ? ` (${limitedInstances} at a limit)` : ''}`;
}

/** Each pool follows its parent, and is indented under it. Bars are for cpus, mem, gpus and whatever has a limit. */
export function poolTree(pools: readonly PoolView[]): string[] {
  // A space comes before every character of a name, and a dot does not.
  const keyOf = ({ name }: PoolView): string => name.replaceAll('.', ' ');
  const inOrder = pools.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const bounded = pools.flatMap(({ limit, used }) => [...Object.keys(limit), ...(used.gpus ? ['gpus'] : [])]);
  const bars = [...new Set(['cpus', 'mem', ...bounded.sort()])].map((resource): Column<PoolView> => [
    resource.toUpperCase() + withUnit(resource),
    (pool) => bar(pool, resource),
  ]);
  return table(inOrder, [
    ['POOL', ({ name }) => '  '.repeat(name.split('.').length - 1) + name],
    ['SHARE', ({ share }) => share],
    ...bars,
    ['JOBS', ({ jobs }) => jobs],
    ['PENDING', pendingText],
    ['RESERVATION', ({ reservation }) => pairs(reservation)],
    ['LIMIT', ({ limit }) => pairs(limit)],
  ]);
}

export function poolDetails(pool: PoolView): string[] {
  const { spec, effective, reservation, limit, used } = pool;
  const right = (key: keyof typeof effective): string => {
    const text = [effective[key]].flat().join(', ') || 'none';
    return spec[key] === undefined ? `${text} (${pool.parent === undefined ? 'by default' : 'inherited'})` : text;
  };
  const borrowed = (resource: string): string | undefined => {
    const beyond = (used[resource] ?? 0) - (reservation[resource] ?? Infinity);
    return beyond > 0 ? amount(beyond) : undefined;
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
      Users: right('users'),
      Roles: right('roles'),
      'Max priority': right('maxPriority'),
      'Host access': right('hostAccess'),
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
