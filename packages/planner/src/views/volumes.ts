// What users see of persistent volumes.
import type { Page, VolumeView } from '@paceline/api';
import { timeText } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import { Refusal } from '../records/refusal.js';
import type { VolumeRecord } from '../records/volumes.js';
import { usersOf } from '../volumes/users.js';
import { pageOf } from './paging.js';
import type { VolumeCounts, VolumesRequest } from './types.js';
import { detailOf } from './why-volumes.js';

export function volumeWithId({ volumes }: Owners, id: string): VolumeRecord {
  const record = volumes.byId.get(id)?.record ?? volumes.orphans.get(id);
  if (record) return record;
  throw new Refusal('volume-not-found', `No volume has the id "${id}". The list of volumes gives their ids.`);
}

function stateOf(
  { volumes }: Owners,
  { id, name, phase, destroy }: VolumeRecord,
  isInUse: boolean,
): VolumeView['state'] {
  const home = volumes.byId.get(id)?.home;
  if (!home) return 'orphaned';
  if (destroy) return 'destroying';
  if (home.pool === undefined) return 'orphaned';
  if (phase === 'creating') return 'creating';
  const job = volumes.jobOf(home);
  const isWanted =
    job?.wants(home.instance) &&
    [job.target, job.versionFor(home.instance)].some(({ common }) => common.volumes.some((one) => one.name === name));
  return isWanted || isInUse ? 'attached' : 'detached';
}

export function volumeView(owners: Owners, record: VolumeRecord): VolumeView {
  const { id, job, instance, name, pool, role, diskType: type, sizeMiB, agentId, hostname, createdAtMs } = record;
  const [task] = usersOf(owners, record);
  const volume = owners.volumes.byId.get(id);
  return {
    ...{ id, job, instance, name, state: stateOf(owners, record, task !== undefined) },
    ...{ pool, role, type, sizeMiB, agentId, hostname, taskId: task?.taskId },
    createdAt: createdAtMs === undefined ? undefined : timeText(createdAtMs),
    detail: volume && detailOf(owners, volume),
  };
}

export function listVolumes(owners: Owners, request: VolumesRequest): Page<VolumeView> {
  const { byId, orphans } = owners.volumes;
  const { job, search = '' } = request;
  const all = [...[...byId.values()].map(({ record }) => record), ...orphans.values()].filter(
    (record) => (job ?? record.job) === record.job && record.id.toLowerCase().includes(search.toLowerCase()),
  );
  return pageOf(all.map(({ id }) => id).sort(), request, (id) => volumeView(owners, volumeWithId(owners, id)));
}

export function countVolumes(owners: Owners): VolumeCounts {
  const { byId, orphans } = owners.volumes;
  const byState = { creating: 0, attached: 0, detached: 0, destroying: 0, orphaned: orphans.size };
  for (const { record } of byId.values()) byState[stateOf(owners, record, usersOf(owners, record).length > 0)]++;
  return { byState, ...owners.placement.homes.operations.counts };
}
