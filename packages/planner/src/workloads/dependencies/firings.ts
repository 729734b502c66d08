// Fires a template with `on: after` each time that all its parents have had a result that no child has used.
import type { ParentView } from '@paceline/api';
import type { Dependency } from '@paceline/jobspec';
import type { Job } from '../../jobs/job.js';
import type { ResultRecord } from '../../records/dependencies.js';
import { standingOf, stateFor, type StandingNeeds } from './standing.js';

export type FiringNeeds = StandingNeeds & { readonly schedules: { request(template: Job): unknown } };

export const firesAfterParents = ({ policy }: Job): boolean => policy.schedule?.on === 'after';

export function fireOnNewResults(needs: FiringNeeds, template: Job): void {
  const { controls, jobs, schedules } = needs;
  if (controls.isHeld) return;
  const { policy, record, isFiring } = template;
  const results = policy.after.flatMap((one) => latestResult(needs, template, one) ?? []);
  const isComplete = results.length === policy.after.length && results.every(({ isUsed }) => !isUsed);
  const usesAll = isComplete || !isFiring;
  const parentResults = results.map((one) => (usesAll && !one.isUsed ? { ...one, isUsed: true } : one));
  const stored = record.parentResults ?? [];
  if (parentResults.length !== stored.length || parentResults.some((one, at) => one !== stored[at]))
    jobs.save(template, { parentResults });
  if (isComplete && isFiring) schedules.request(template);
}

/** How each parent stands towards the template's next child. */
export function parentsOfFiring(needs: StandingNeeds, template: Job): ParentView[] {
  return template.policy.after.map((one) => {
    const known = knownResult(template, one);
    if (known && !known.isUsed) return { ...one, state: 'met' };
    const state = stateFor(one, standingOf(needs, one.job), known?.atMs ?? template.record.createdAtMs);
    return { ...one, state: state === 'met' ? 'waiting' : state };
  });
}

function knownResult({ record }: Job, { job }: Dependency): ResultRecord | undefined {
  return record.parentResults?.find((result) => result.job === job);
}

/** A result counts from the moment that it is seen, whatever the parent does afterwards. */
function latestResult(needs: StandingNeeds, template: Job, parent: Dependency): ResultRecord | undefined {
  const known = knownResult(template, parent);
  const standing = { ...standingOf(needs, parent.job), isDue: false };
  const { job } = standing;
  if (!job || stateFor(parent, standing, known?.atMs ?? template.record.createdAtMs) !== 'met') return known;
  const firstRun = job.record.executionFirstRun;
  const taskVersion = job.isService ? (job.record.taskVersion ?? 1) : 0;
  const isNew = !known || (firstRun - known.firstRun || taskVersion - known.taskVersion) > 0;
  return isNew ? { job: parent.job, firstRun, taskVersion, isUsed: false, atMs: needs.context.nowMs } : known;
}
