import type { Client, JobView, Page, VolumeView } from '@paceline/api';
import { fetchList } from './paging.js';

export function fetchVolumes(client: Client, query: { job?: string; search?: string }): Promise<Page<VolumeView>> {
  return fetchList({ limit: 0 }, (page) => client.call('listVolumes', { query: { ...query, ...page } }));
}

/** A job that has none in its file can still have those of an earlier version. Only a service can have any. */
export async function volumesOf(client: Client, { name, kind, pool }: JobView): Promise<VolumeView[]> {
  if (kind !== 'service') return [];
  const { items } = await fetchVolumes(client, { job: name });
  return items.filter((volume) => (volume.pool ?? pool) === pool);
}
