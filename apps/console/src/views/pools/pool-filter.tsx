import { inTreeOrder, isInPools } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { useOnce } from '../../data/once.js';
import { setQuery } from '../../data/route.js';
import { Choice } from '../../ui/choice.js';
import { useRights } from '../../ui/rights.js';
import { NameFilter } from '../../ui/search.js';

interface PoolFilterProps {
  readonly value: string | undefined;
  /** For a list that shows a team only what is in its own pools. */
  readonly isOwnOnly?: boolean;
}

const MAX_CHOICES = 500;

/** Sets the address's `pool`. It is absent while there is only one pool, and a text field if there are too many to list. */
export function PoolFilter({ value, isOwnOnly = false }: PoolFilterProps): VNode | null {
  const { pools: own } = useRights();
  const { data } = useOnce('', (signal) => api.call('listPools', { query: { limit: MAX_CHOICES }, signal }));
  if (data?.next !== undefined) return <NameFilter label="Pool" name="pool" value={value} />;
  const pools = (data?.items ?? []).filter(({ name }) => !isOwnOnly || !own || isInPools(name, own));
  if (pools.length < 2 && !value) return null;
  const choices = { '': 'Any pool', ...Object.fromEntries(inTreeOrder(pools).map(({ name }) => [name, name])) };
  return <Choice label="Pool" of={choices} value={value} onChange={(pool) => setQuery({ pool })} />;
}
