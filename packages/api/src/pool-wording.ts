// What the CLI and the console say alike about pools.
import type { PoolView } from './shapes/pools.js';

/** Each pool follows its parent. */
export function inTreeOrder(pools: readonly PoolView[]): PoolView[] {
  // A space comes before every character of a name, and a dot does not.
  const keyOf = ({ name }: PoolView): string => name.replaceAll('.', ' ');
  return pools.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}

/** 0 for a pool at the top of the tree. */
export function depthOf({ name }: PoolView): number {
  return name.split('.').length - 1;
}

/** The resources that get a bar in a tree: cpus, mem, the gpus that are in use, and whatever has a limit. */
export function chartedResources(pools: readonly PoolView[]): string[] {
  const bounded = pools.flatMap(({ limit, used }) => [...Object.keys(limit), ...(used.gpus ? ['gpus'] : [])]);
  return [...new Set(['cpus', 'mem', ...bounded.sort()])];
}

/** What it uses beyond its reservation. Undefined if that is nothing, or if it has no reservation. */
export function borrowedBy({ used, reservation }: PoolView, resource: string): number | undefined {
  const beyond = (used[resource] ?? 0) - (reservation[resource] ?? Infinity);
  return beyond > 0 ? beyond : undefined;
}

export function pendingText({ pendingInstances, limitedInstances }: PoolView): string {
  return `${pendingInstances}${limitedInstances > 0 ? ` (${limitedInstances} at a limit)` : ''}`;
}

/** What binds a team's jobs in the pool, by label. */
export function teamBoundsOf({ spec, effective, parent }: PoolView): Record<string, string> {
  const bound = (key: keyof typeof effective): string => {
    const text = [effective[key]].flat().join(', ') || 'none';
    return spec[key] === undefined ? `${text} (${parent === undefined ? 'by default' : 'inherited'})` : text;
  };
  return {
    Users: bound('users'),
    Roles: bound('roles'),
    'Max priority': bound('maxPriority'),
    'Host access': bound('hostAccess'),
  };
}
