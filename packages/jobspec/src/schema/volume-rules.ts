// What a job with persistent volumes must have, and cannot have.
import type { JobSpec } from '../job-spec.js';
import type { Path } from '../problems.js';
import { shareOf } from '../share.js';

type Report = (path: Path, text: string) => void;

const NOT_WITH = 'is not for a job with persistentVolumes';

export function checkPersistentVolumes(job: Partial<JobSpec>, report: Report): void {
  const { persistentVolumes = [], role, update = {}, replaceUnreachableAfter = 'never' } = job;
  if (persistentVolumes.length === 0 || job.kind !== 'service') return;
  for (const key of ['name', 'path'] as const) {
    persistentVolumes.forEach((volume, index) => {
      if (persistentVolumes.findIndex((other) => other[key] === volume[key]) < index)
        report(['persistentVolumes', index, key], 'is used twice');
    });
  }
  const needsRole = 'only reserved disk can hold a volume. Name a role that the scheduler has, other than "*"';
  if (role === undefined) report(['persistentVolumes'], `need the job to have a "role": ${needsRole}`);
  else if (role === '*') report(['role'], `cannot be "*" with persistentVolumes: ${needsRole}`);
  if (job.gang) report(['gang'], `${NOT_WITH}: each instance waits for its own agent, so remove one of the two`);
  if (job.preemptible) report(['preemptible'], `${NOT_WITH}: its tasks have no other agent to go to`);
  if (replaceUnreachableAfter !== 'never')
    report(['replaceUnreachableAfter'], `${NOT_WITH}: an instance waits for its data, so remove the key`);
  if (shareOf(update.maxSurge ?? 0, 1) > 0)
    report(['update', 'maxSurge'], 'must be 0: two tasks cannot share a volume. Set the pace with maxUnavailable');
  else if (shareOf(update.maxUnavailable ?? 1, 1) === 0 && update.maxSurge === undefined)
    report(['update', 'maxUnavailable'], 'must be above 0: the old task leaves the volume before the new one starts');
}
