// Whether a spec may be given to a job, as far as schedules go.
import type { JobSpec } from '@paceline/jobspec';
import { parentNameIn } from '../../jobs/child-names.js';
import type { Job } from '../../jobs/job.js';
import { Refusal } from '../../records/refusal.js';
import type { WorkloadNeeds } from '../needs.js';

export function checkNameIsFree({ jobs }: WorkloadNeeds, name: string): void {
  const parent = jobs.byName.get(parentNameIn(name) ?? '');
  if (!parent?.record.schedule) return;
  const remedy = `Change ${parent.name} itself, or choose another name.`;
  throw new Refusal('name-reserved', `The name ${name} is kept for the children of ${parent.name}. ${remedy}`);
}

export function checkMayBecomeTemplate({ jobs, tasks }: WorkloadNeeds, job: Job | undefined, spec: JobSpec): void {
  if (!spec.schedule || job?.isTemplate) return;
  const namesake = jobs.namedAsChildrenOf(spec.name).find(({ record }) => !record.parent);
  if (namesake) {
    const cause = `Job ${namesake.name} has a name that a child of ${spec.name} could need.`;
    throw new Refusal('name-reserved', `${cause} Delete it, or choose another name for the scheduled job.`);
  }
  if (job && tasks.of(job).presentCount > 0) {
    const cause = `Job ${job.name} has tasks, and a job with a schedule has none of its own.`;
    throw new Refusal('wrong-kind', `${cause} Let it finish or stop it, and then give it the schedule.`);
  }
}
