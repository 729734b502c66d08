// The jobs that a template has created.
import type { Job } from '../../jobs/job.js';
import type { Firing } from '../../records/schedules.js';
import { createJob } from '../lifecycle.js';
import type { WorkloadNeeds } from '../needs.js';
import type { VersionNeeds } from '../versions.js';

export function createChild(needs: VersionNeeds, { id, name, spec }: Job, { atMs, child, actor }: Firing): void {
  // Under `on: after` it is the template that waits for those jobs, so its child need not.
  const dropped = spec.schedule?.on === 'after' ? ['schedule', 'after'] : ['schedule'];
  const kept = Object.entries(spec).filter(([key]) => !dropped.includes(key));
  const job = createJob(needs, { ...(Object.fromEntries(kept) as typeof spec), name: child }, actor, atMs);
  needs.jobs.save(job, { parent: { id, name } });
}

/** It has work left, or a task that may still run. One that was stopped has no work left. */
export function isUnderWay({ tasks }: WorkloadNeeds, child: Job): boolean {
  return (child.record.goal === 'run' && !child.isFinished) || tasks.of(child).presentCount > 0;
}

export function childrenUnderWay(needs: WorkloadNeeds, template: Job): Job[] {
  return needs.jobs.childrenOf(template).filter((child) => isUnderWay(needs, child));
}

export function markParentDirty({ jobs }: WorkloadNeeds, { record: { parent } }: Job): void {
  const template = parent && jobs.byId.get(parent.id);
  if (template) jobs.markDirty(template);
}
