// What the token may do in the part of the page that is being drawn.
import { isInPools, type Status } from '@paceline/api';
import { createContext, type ComponentChildren, type VNode } from 'preact';
import { useContext } from 'preact/hooks';

type Caller = Pick<Status, 'access' | 'pools'>;

export interface Rights extends Caller {
  /** Why the token may not change what is shown here, or see its secret values. Undefined if it may. */
  readonly refusal: string | undefined;
  readonly mayReadLogs: boolean;
}

const NEEDS_ADMIN = 'This needs an admin token';
export const RightsContext = createContext(rightsOf({ access: 'read' }));

/** Without a pool, these are the rights over the cluster itself. */
export function rightsOf({ access, pools }: Caller, pool?: string): Rights {
  if (access !== 'team') return { access, refusal: access === 'admin' ? undefined : NEEDS_ADMIN, mayReadLogs: true };
  const isOwn = pool !== undefined && isInPools(pool, pools ?? []);
  const refusal = pool === undefined ? NEEDS_ADMIN : `This needs a token for the pool ${pool}`;
  return { access, pools, refusal: isOwn ? undefined : refusal, mayReadLogs: isOwn };
}

export function useRights(): Rights {
  return useContext(RightsContext);
}

/** For everything that belongs to a pool, such as a job's page. A team has the rights of an admin inside its own. */
export function InPool({ pool, children }: { pool: string | undefined; children: ComponentChildren }): VNode {
  return <RightsContext.Provider value={rightsOf(useRights(), pool)}>{children}</RightsContext.Provider>;
}
