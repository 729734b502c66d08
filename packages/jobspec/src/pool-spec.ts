// The types of a pool, and what follows from its keys.
import { resolve } from './resolve.js';
import type { Resolved, Written } from './schema/key.js';
import { POOL, type inheritedKeys, type poolKeys } from './schema/pool.js';

/** A pool as its file gives it, checked. It is plain JSON, with sizes in MiB. */
export type PoolSpec = Written<typeof poolKeys>;

/** What binds a team's jobs in a pool. */
export type PoolRights = Pick<Resolved<typeof poolKeys>, keyof typeof inheritedKeys>;

export interface PoolPolicy extends PoolRights {
  readonly share: number;
}

/** Undefined for a pool at the top of the tree. */
export function parentNameOf(name: string): string | undefined {
  const dotAt = name.lastIndexOf('.');
  return dotAt < 0 ? undefined : name.slice(0, dotAt);
}

/** With what it inherits, and with the defaults for the rest. */
export function poolPolicyOf(spec: PoolSpec, ofParent?: PoolPolicy): PoolPolicy {
  const inherited = { ...ofParent, share: undefined };
  const { share, users, roles, maxPriority, hostAccess } = resolve({ ...inherited, ...spec }, POOL, {}) as PoolPolicy;
  return { share, users, roles, maxPriority, hostAccess };
}
