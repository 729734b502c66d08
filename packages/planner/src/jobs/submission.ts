// What submitting a job file means. It changes nothing, so that `plan` and `run` share it.
import { isDeepStrictEqual } from 'node:util';
import { policyOf, type JobFile, type JobSpec } from '@paceline/jobspec';
import { Refusal, type Action, type Rerun, type SubmitOptions } from '../commands.js';
import type { Job } from '../model/job.js';
import { Version } from '../model/version.js';
import { counted } from '../reports/words.js';
import type { State } from '../state.js';
import { checkKind, checkNotDeleting, checkRole } from './requests.js';
import { firstNumbers } from './scaling.js';
import { checkServicePorts } from './service-ports.js';

const MAX_JOBS = 100_000;

export interface Edit {
  readonly action: Action;
  /** The cause of the new version, if there is one. */
  readonly cause: 'update' | 'scale' | undefined;
  readonly rerun: Rerun | undefined;
}

/** Compared as JSON, since a stored spec has lost its undefined fields. */
export function differsBeyondCount(a: JobSpec, b: JobSpec): boolean {
  const plain = (spec: JobSpec): unknown => JSON.parse(JSON.stringify({ ...spec, instances: 0 }));
  return !isDeepStrictEqual(plain(a), plain(b));
}

/** Returns the file as a spec. One without `instances` keeps the job's count. */
export function admitFile(state: State, job: Job | undefined, file: JobFile): JobSpec {
  const spec = { ...file, instances: file.instances ?? job?.spec.instances ?? 1 };
  checkRole(state, policyOf(spec).role);
  if (job) {
    checkNotDeleting(job);
    checkKind(job, spec);
  } else if (state.jobs.size >= MAX_JOBS) {
    throw new Refusal('too-many-jobs', `The scheduler holds its limit of ${MAX_JOBS} jobs. Delete some first.`);
  }
  checkServicePorts(state, spec);
  return spec;
}

/** The version that the spec would become. It is only for comparing. */
export function draftVersion(job: Job, spec: JobSpec): Version {
  return new Version({ ...job.target.record, spec });
}

/** `before` and `after` stand for the job's version and the new one, perhaps with their secrets hidden. */
export function judgeEdit(job: Job, before: Version, after: Version, options: SubmitOptions): Edit {
  const isUpdate = differsBeyondCount(before.spec, after.spec) || job.hasUnknownTasksToReplace;
  const cause = isUpdate ? 'update' : before.spec.instances === after.spec.instances ? undefined : 'scale';
  const rerun = job.isService ? undefined : (options.rerun ?? impliedRerun(job, before, after, cause, options));
  if (rerun === 'unfinished') checkSomethingRuns(job, before, after);
  if (rerun) return { action: rerun === 'all' ? 'run-again' : 'run-unfinished', cause, rerun };
  if (!cause) return { action: options.start && job.record.goal !== 'run' ? 'resume' : 'none', cause, rerun };
  const rollsOut = job.isService && (job.hasUnknownTasksToReplace || !after.runsLike(before));
  return { action: rollsOut ? 'roll-out' : cause, cause, rerun };
}

/** What a batch job's edit can only mean. One that can mean two things is refused. */
function impliedRerun(
  job: Job,
  before: Version,
  after: Version,
  cause: Edit['cause'],
  { start }: SubmitOptions,
): Rerun | undefined {
  if (!job.isFinished) {
    if (cause === 'update' && after.countChangedTasks(before) > 0) throw ambiguousChange(job, after.spec);
    return undefined;
  }
  if (cause !== 'update' && !start) return undefined;
  // One without instances has not run: it has been waiting for this.
  if (!cause || before.spec.instances === 0) return 'all';
  const inBoth = Math.min(before.spec.instances, after.spec.instances || Infinity);
  if (after.common.hash !== before.common.hash || after.countChangedTasks(before) >= inBoth) return 'all';
  throw ambiguousChange(job, after.spec);
}

function countUnfinished({ progress }: Job, { instances }: JobSpec): number {
  return instances - progress.survey(firstNumbers(instances)).succeeded;
}

export function ambiguousChange(job: Job, spec: JobSpec): Refusal {
  const cause = job.isFinished
    ? `${job.name} has finished, and this change does not say whether what succeeded should run again.`
    : `${job.name} has not finished, and this changes its task.`;
  const all = `--rerun-all (?rerun=all) to run ${counted(spec.instances, 'instance')} from the start`;
  const rest = `--rerun-unfinished (?rerun=unfinished) to run only what has not succeeded`;
  const kills = job.isFinished ? '' : ' Either one kills the tasks that still run the old way.';
  const remedy = `Add ${all}, or ${rest}: ${counted(countUnfinished(job, spec), 'instance')}.${kills}`;
  return new Refusal('ambiguous-change', `${cause} ${remedy}`);
}

/** A job must not count as succeeded at a task that never ran. */
export function checkSomethingRuns(job: Job, before: Version, after: Version): void {
  if (after.countChangedTasks(before) === 0) return;
  const runsAnew = (instance: number): boolean =>
    instance < after.spec.instances &&
    job.progress.outcomeOf(instance) !== 'succeeded' &&
    after.hashFor(instance) !== before.hashFor(instance);
  const isCommonNew = after.common.hash !== before.common.hash;
  if (isCommonNew ? countUnfinished(job, after.spec) > 0 : [...after.overridden, ...before.overridden].some(runsAnew))
    return;
  const cause = `Every instance of ${job.name} whose task changes has succeeded, so the new task would not run at all.`;
  throw new Refusal('ambiguous-change', `${cause} Use --rerun-all (?rerun=all).`);
}
