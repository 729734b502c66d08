import { inTreeOrder } from '@paceline/api';
import type { VNode } from 'preact';
import { api } from '../../data/api.js';
import { useOnce } from '../../data/once.js';
import { setQuery } from '../../data/route.js';
import { Choice } from '../../ui/choice.js';
import { Filter } from '../../ui/filter.js';

const MAX_CHOICES = 500;

/** Sets the address's `pool`. It is absent while there is only one pool, and a text field if there are too many to list. */
export function PoolFilter({ value }: { value: string | undefined }): VNode | null {
  const { data } = useOnce('', (signal) => api.call('listPools', { query: { limit: MAX_CHOICES }, signal }));
  const onChange = (pool: string): void => setQuery({ pool: pool.trim() });
  if (data?.next !== undefined)
    return <Filter type="search" label="Pool" placeholder="Any pool" value={value} onChange={onChange} />;
  const names = inTreeOrder(data?.items ?? []).map(({ name }) => [name, name] as const);
  if (names.length < 2 && !value) return null;
  return (
    <Choice label="Pool" of={{ '': 'Any pool', ...Object.fromEntries(names) }} value={value} onChange={onChange} />
  );
}
