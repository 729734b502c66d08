// The one way to have data erased, or to let an instance leave it.
import type { VolumeView } from '@paceline/api';
import { parseTaskId } from '@paceline/taskbuilder';
import type { Owners } from '../events/owners.js';
import { settle } from '../events/settle.js';
import { Refusal } from '../records/refusal.js';
import type { VolumeRecord } from '../records/volumes.js';
import type { Task } from '../tasks/task.js';
import { volumeView, volumeWithId } from '../views/volumes.js';
import { usersOf } from '../volumes/users.js';
import { asOrphan } from '../volumes/volume-table.js';

export interface DestroyRequest {
  /** Erase nothing: drop the record, and give up a task that is in doubt. */
  readonly forget?: boolean | undefined;
  /** Throws a `Refusal` if the caller may not change volumes of this pool. An orphan has none. */
  readonly checkAllowed?: ((pool: string | undefined) => void) | undefined;
}

export function destroyVolume(owners: Owners, id: string, { forget, checkAllowed }: DestroyRequest): VolumeView {
  const { volumes, doubts, controls } = owners;
  const record = volumeWithId(owners, id);
  checkAllowed?.(record.pool);
  const users = usersOf(owners, record);
  const user = users.find(({ fate }) => fate === 'live' || !forget);
  if (user) throw inUse(record, user);
  const stray = [...owners.strays.values()].find(({ taskId }) => {
    const named = parseTaskId(taskId);
    return named?.job === record.job && named.instance === record.instance;
  });
  if (stray && !forget) {
    const cause = `The task ${stray.taskId}, which the store does not know, may have the volume ${id}.`;
    throw new Refusal('volume-in-use', `${cause} Wait until it has been killed.`);
  }

  const volume = volumes.byId.get(id);
  if (forget) {
    doubts.giveUpByForce((task) => users.includes(task));
    if (volume) volumes.disown(volume);
    else volumes.orphans.delete(id);
    const isOfEarlierFramework = record.frameworkId !== controls.record.frameworkId;
    if (controls.isHeld || (isOfEarlierFramework && !record.isForgotten))
      volumes.add({ ...asOrphan(record), isForgotten: true });
    owners.placement.homes.lookForLeftovers(id);
  } else if (!volume) volumes.add({ ...record, destroy: 'asked' });
  else if (!record.destroy) volumes.save(volume, { destroy: 'asked' });
  settle(owners);
  return volumeView(owners, volumes.byId.get(id)?.record ?? record);
}

function inUse({ id, job }: VolumeRecord, { fate, taskId, hostname }: Task): Refusal {
  const cause =
    fate === 'live'
      ? `The task ${taskId} has the volume ${id}. Stop ${job} or scale it down, and wait until the task has ended.`
      : `The task ${taskId} is out of reach, and may still have the volume ${id}. If ${hostname} is gone for good, forget the volume instead.`;
  return new Refusal('volume-in-use', cause);
}
