// Submits a file to a draft of its job, and counts what the job's workload then intends.
import type { Plan } from '@paceline/api';
import { countInRanges } from '@paceline/core';
import { diffJobs, type JobFile, type JobSpec } from '@paceline/jobspec';
import { counted } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import { Job } from '../jobs/job.js';
import { Progress } from '../jobs/progress.js';
import type { Version } from '../jobs/version.js';
import type { Sliced } from '../records/slices.js';
import type { JobRecord } from '../records/stored.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import { judgeEdit, type Edit } from '../workloads/edits.js';
import { WORKLOADS } from '../workloads/kinds.js';
import { findMisplaced, versionsInForce } from '../workloads/misplaced.js';
import { availableAtMs } from '../workloads/service.js';
import { admitFile } from '../workloads/submission.js';
import { nextVersion, recordUnder, startsRollout } from '../workloads/versions.js';
import type { Intent } from '../workloads/workload.js';
import type { PlanOptions } from './types.js';

/** `standIns` is the part of `stop` that must wait for the instances that stay. */
type Counts = Plan['instances'] & { readonly standIns?: number };

const NOTHING = { start: 0, replace: 0, stop: 0, keep: 0 };
/** A plan tells what will happen once nothing holds the job back. */
const UNHINDERED = { controls: { mayKill: true, isFleetStopping: false }, notBeforeMs: 0 };
const ROLLED_OUT: Partial<JobRecord> = { rollout: undefined, heldBack: undefined, restartsBelowRun: undefined };

export function* planFor(owners: Owners, file: JobFile, options: PlanOptions = {}): Sliced<Plan> {
  const { nowMs } = owners.context;
  const spec = admitFile(owners, file);
  const job = owners.jobs.byName.get(file.name);
  if (!job) {
    const summary = `Creates it, with ${counted(spec.instances, 'instance')}.${portsText(owners, spec)}`;
    const instances = { ...NOTHING, start: spec.instances };
    return { action: 'create', changes: [], instances, summary, etag: undefined };
  }

  // A blind plan is made from versions without secrets, so no part of it can tell whether a guess at one is right.
  const isBlind = options.secrets === 'ignored';
  const seen = (version: Version): Version => (isBlind ? version.redacted : version);
  const { etag, target } = job;
  const ofJob = owners.tasks.of(job);
  const before = seen(target);
  const drafted = (cause: 'update' | 'scale'): Version =>
    seen(nextVersion(job, { spec, generation: target.record.generation, cause, actor: '' }, nowMs));
  const edited = drafted('update');
  const edit = judgeEdit(ofJob, before, edited, options);
  const after = edit.cause === 'update' ? edited : drafted('scale');
  const inUse = [...ofJob.countsByVersion.keys(), ...job.heldBackVersions].map(seen);
  const draft = draftOf(ofJob, inUse, after, edit);
  if (startsRollout(ofJob, before, after)) {
    const misplaced = findMisplaced(owners.placement, ofJob, draft, versionsInForce(job));
    draft.record = { ...draft.record, ...ROLLED_OUT, misplaced };
  }
  const counts: Counts =
    edit.action === 'none' ? { ...NOTHING, keep: spec.instances } : yield* count(ofJob, draft, edit, nowMs);
  const { start, replace, stop, keep } = counts;
  const proviso = isBlind ? ' Environment values were not compared, which needs an admin token.' : '';
  return {
    action: edit.action,
    changes: diffJobs(before.spec, after.spec, { hideSecrets: options.secrets !== 'shown' }),
    instances: { start, replace, stop, keep },
    summary: summarise(ofJob, draft, edit, counts) + portsText(owners, spec) + proviso,
    etag,
  };
}

/** Tells of the service ports that the job does not have yet. */
function portsText({ jobs, servicePorts }: Owners, spec: JobSpec): string {
  const had = jobs.byName.get(spec.name)?.target.record.assignedPorts ?? [];
  const added = (servicePorts.assign(spec) ?? []).filter(([, port]) => !had.some(([, old]) => old === port));
  return added
    .map(([name, port]) => ` The port ${name} gets the service port ${port}, if that is still free.`)
    .join('');
}

function draftOf(ofJob: JobTasks, inUse: readonly Version[], target: Version, { rerun }: Edit): Job {
  const { record, progress } = ofJob.job;
  const again = rerun && { execution: record.execution + Number(rerun === 'all'), executionFirstRun: Infinity };
  const remaining = rerun === 'all' ? new Progress() : rerun ? progress.withoutFailures() : progress;
  return new Job({ ...record, ...recordUnder(ofJob, target), ...again, goal: 'run' }, [...inUse, target], remaining);
}

function* count({ job, instances }: JobTasks, draft: Job, { rerun }: Edit, nowMs: number): Sliced<Counts> {
  const total = draft.spec.instances;
  // Instances without a task are only numbers, so those that start are counted by their ranges.
  const inBoth = (total < job.spec.instances ? draft : job).record.instanceNumbers;
  const wereOpen = job.record.goal === 'run' && rerun !== 'all' ? countInRanges(job.progress.survey(inBoth).open) : 0;
  const start = countInRanges(draft.progress.survey(draft.record.instanceNumbers).open) - wereOpen;
  const isReplacement = (intent: Intent): boolean =>
    intent.kind === 'stop'
      ? intent.cause === 'replaced'
      : intent.kind === 'replace' && intent.task.isOfOldVersionIn(draft);
  let [replace, stop, readyLeaving, availableStaying] = [0, 0, 0, 0];
  for (const instance of instances.values()) {
    const intents = WORKLOADS[job.kind].reconcile({ ...UNHINDERED, job: draft, instance, nowMs });
    if (rerun === 'all' || !draft.wants(instance.number)) stop += Number(intents.some(({ kind }) => kind === 'stop'));
    else replace += Number(intents.some(isReplacement));
    if (!draft.wants(instance.number)) readyLeaving += Number(instance.tasks.some(({ isReady }) => isReady));
    else availableStaying += Number(instance.tasks.some((task) => availableAtMs(job, task) <= nowMs));
    yield;
  }
  const standIns = job.kind === 'service' ? Math.min(readyLeaving, total - availableStaying) : 0;
  return { start, replace, stop, keep: Math.max(0, total - start - replace), standIns };
}

function summarise(
  ofJob: JobTasks,
  { kind, record, policy, target }: Job,
  { action, cause }: Edit,
  counts: Counts,
): string {
  if (action === 'none') return 'The spec is unchanged.';
  if (action === 'run-again') {
    const kills = counts.stop > 0 ? `Kills ${counted(counts.stop, 'task')}. ` : '';
    return `${kills}Starts execution ${record.execution}, with ${counted(counts.start, 'instance')}.`;
  }
  const { maxSurge, maxUnavailable, inPlaceWhenFull, surgesApart } = policy.update;
  const limits =
    kind === 'service' ? `, with at most ${maxSurge} extra and ${maxUnavailable} unavailable at a time` : '';
  const { standIns = 0 } = counts;
  const surges = counts.replace > 0 && kind === 'service' && maxSurge > 0;
  return [
    !cause && 'The spec is unchanged.',
    ofJob.hasUnknownTasksToReplace && 'Some tasks were adopted after a restore, and their version is unknown.',
    counts.replace > 0 && `Replaces ${counted(counts.replace, 'instance')}${limits}.`,
    surges && surgesApart && target.common.writtenPaths.length > 0 && 'An extra task goes only to another host.',
    surges && inPlaceWhenFull && 'With no room for an extra task, one at a time is replaced in place.',
    counts.start > 0 && `Starts ${counted(counts.start, 'instance')}.`,
    counts.stop > 0 && `Stops ${counted(counts.stop, 'instance')}.`,
    standIns > 0 &&
      `${standIns} of them ${standIns === 1 ? 'keeps' : 'keep'} serving until those that stay are available.`,
    counts.replace === 0 && 'Restarts nothing.',
    action === 'run-unfinished' && 'What has succeeded does not run again.',
  ]
    .filter(Boolean)
    .join(' ');
}
