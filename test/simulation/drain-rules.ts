// The rules of a drain's deadline, checked against everything that a story has stored.
import { parseTaskId } from '@paceline/taskbuilder';
import type { World } from './world/world.js';

/** No task is stopped for a deadline that has not come, and none that is stopped for one counts as a failure. */
export function checkDrains({ store, referee }: World) {
  const firstDeadlineAtMs = new Map<string, number>();
  const hostnames = new Map<number, string>();
  const killAtMs = new Map<number, number>();
  for (const write of store.writes) {
    if (write.type === 'launches') for (const { run, hostname } of write.tasks) hostnames.set(run, hostname);
    if (write.type === 'host' && write.record.drain?.deadline) {
      const { hostname, drain } = write.record;
      firstDeadlineAtMs.set(hostname, Math.min(drain.deadline.atMs, firstDeadlineAtMs.get(hostname) ?? Infinity));
    }
    if (write.type === 'statuses' && write.status.stop?.cause === 'drain-deadline') {
      for (const run of write.runs) {
        killAtMs.set(run, write.status.stop.killAtMs);
        const isDue = write.status.stop.killAtMs >= (firstDeadlineAtMs.get(hostnames.get(run)!) ?? Infinity);
        referee.require(isDue, `Run ${run} was stopped before its host had reached a deadline`);
      }
    }
    if (write.type === 'job' && write.record.lastFailure) {
      const { taskId, atMs } = write.record.lastFailure;
      const isCharged = atMs > (killAtMs.get(parseTaskId(taskId)!.run) ?? Infinity);
      referee.require(!isCharged, `${taskId} counts as a failure, though a deadline stopped it`);
    }
  }
}

/** Whether tasks really run on a host whose drain has a deadline. Such a drain must end by itself. */
export function awaitsDeadline({ views, mesos }: World, hostname: string) {
  return !!views.host(hostname).drain?.deadline && mesos.runningTasks().some((task) => task.hostname === hostname);
}

export function findUnendedDrain({ views }: World) {
  const host = views.drains({ limit: 1000 }).items.find(({ drain }) => drain?.deadline);
  return host && `a drain has outlasted its deadline: ${JSON.stringify(host)}`;
}
