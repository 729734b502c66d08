// What users see of a job's wait for its parents, in its view, in `why` and in `plan`.
import type { JobView, ParentView } from '@paceline/api';
import { dependenciesOf, type JobSpec } from '@paceline/jobspec';
import { timeText } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import type { AwaitingRecord } from '../records/dependencies.js';
import { firesAfterParents, parentsOfFiring } from '../workloads/dependencies/firings.js';
import { awaitingUnder } from '../workloads/dependencies/holds.js';
import { standingOf, stateFor } from '../workloads/dependencies/standing.js';
import type { Verdict } from './plan-wording.js';
import { listed } from './wording.js';

const SUBJECTS = { start: 'It', update: 'The update', firing: 'The next firing' };

export function awaitingView(owners: Owners, job: Job): JobView['awaiting'] {
  const { dependencies } = owners;
  const { awaiting, goal, schedule, createdAtMs } = job.record;
  if (firesAfterParents(job) && job.isFiring) {
    const since = timeText(schedule?.past.at(-1)?.atMs ?? createdAtMs);
    return { what: 'firing', since, parents: parentsOfFiring(owners, job) };
  }
  if (!awaiting || goal !== 'run' || job.isFinished) return undefined;
  const { what, sinceMs } = awaiting;
  return { what, since: timeText(sinceMs), parents: dependencies.parentsOf(job), blocker: dependencies.blockerOf(job) };
}

export function dependencyReasons(owners: Owners, job: Job): string[] {
  const view = awaitingView(owners, job);
  if (!view) return [];
  const { what, parents, blocker } = view;
  const unmet = parents.filter(({ state }) => state !== 'met');
  const reasons = unmet.map((parent) => `${SUBJECTS[what]} waits for ${parentText(owners, parent)}`);
  if (blocker && !unmet.some((parent) => parent.job === blocker.job)) {
    const end = blocker.state === 'failed' ? 'has failed' : `is ${blocker.state}`;
    reasons.push(`Further up, ${blocker.job} ${end}, so this wait will not end by itself.`);
  }
  if (what === 'update') reasons.push('Until then the instances keep their earlier version, and no deadline runs.');
  return reasons;
}

function goalText(owners: Owners, { job: name, on }: Omit<ParentView, 'state'>): string {
  const parent = owners.jobs.byName.get(name);
  if (!parent) return name;
  if (parent.kind !== 'batch') return `${name} to be rolled out and available`;
  return `${parent.isTemplate ? `the newest child of ${name}` : name} to ${on === 'end' ? 'finish' : 'succeed'}`;
}

/** Completes "It waits for …". */
function parentText(owners: Owners, view: ParentView): string {
  const { job: name, state } = view;
  const { job: parent, hasEnded } = standingOf(owners, name);
  const goal = goalText(owners, view);
  if (state === 'unknown') return `${name}, and no job has that name yet. Submit it, or correct "after".`;
  if (state === 'deleted') return `${name}, which was deleted. Submit it again, or take it out of "after".`;
  if (state === 'stopped')
    return `${goal}, but that job is stopped. \`paceline start ${parent?.name ?? name}\` resumes it.`;
  if (state === 'failed' && hasEnded)
    return `${goal}, but it has failed. \`paceline start ${parent?.name ?? name} --failed\` tries it again.`;
  if (state === 'failed')
    return `${goal}, but its update or startup has failed. Submit a corrected ${name}, or restart it.`;
  if (hasEnded) return `${goal} anew.`;
  if (parent?.record.awaiting) return `${goal}, and that job waits for its own parents.`;
  return parent?.instanceCount === 0 ? `${goal}, and that job has no instances.` : `${goal}.`;
}

/** For a plan. Here and below, each sentence starts with a space. */
export function awaitingTextOfNew(owners: Owners, spec: JobSpec): string {
  return awaitingText(owners, spec, { what: 'start', sinceMs: owners.context.nowMs });
}

export function awaitingTextOfChange(
  owners: Owners,
  job: Job,
  { after: next, cause, rerun }: Verdict & { readonly after: Version },
  rollsOut: boolean,
): string {
  if (rerun === 'all') return awaitingTextOfNew(owners, next.spec);
  return awaitingText(owners, next.spec, cause ? awaitingUnder(owners, job, next, rollsOut) : job.record.awaiting);
}

function awaitingText(owners: Owners, { after, schedule }: JobSpec, awaiting: AwaitingRecord | undefined): string {
  if (schedule) {
    const goals = dependenciesOf(after).map((one) => goalText(owners, one));
    return goals.length > 0 ? ` Each ${schedule.on === 'after' ? 'firing' : 'child'} waits for ${listed(goals)}.` : '';
  }
  if (!awaiting) return '';
  const unmet = dependenciesOf(after).filter(
    (one) => stateFor(one, standingOf(owners, one.job), awaiting.sinceMs) !== 'met',
  );
  if (unmet.length === 0) return '';
  const subject = awaiting.what === 'update' ? 'The old tasks keep serving while the update' : 'It first';
  const unknown = unmet.filter(({ job }) => !owners.jobs.byName.has(job)).map(({ job }) => job);
  const lack = unknown.length > 0 ? ` The scheduler does not have ${listed(unknown)} yet.` : '';
  return ` ${subject} waits for ${listed(unmet.map((one) => goalText(owners, one)))}.${lack}`;
}
