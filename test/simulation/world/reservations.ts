// The referee's rule for `reservations`. It reads the resources that the ACCEPT really holds.
import { VOLUME_LABEL } from '@paceline/core';
import { taskOutlineOf } from '@paceline/jobspec';
import type { v1 } from '@paceline/mesos/codec';
import type { TaskRecord } from '@paceline/planner';
import type { MemoryStore } from '@paceline/store/testing';

/** Returns the name of a resource that the task took from the part that it may not use. */
export function findForbiddenResource(info: v1.TaskInfo.$Properties, task: TaskRecord, { versions }: MemoryStore) {
  const spec = versions.get(`${task.jobId}/${Math.abs(task.version)}`)?.spec;
  const part = spec && taskOutlineOf(spec, task.instance).reservations;
  // A volume's reservation was made from the part, so it does not show which one that was.
  const taken = info.resources?.filter(
    ({ reservations }) => !reservations?.at(-1)?.labels?.labels?.some(({ key }) => key === VOLUME_LABEL),
  );
  return part && taken?.find(({ reservations }) => Boolean(reservations?.length) !== (part === 'reserved'))?.name;
}
