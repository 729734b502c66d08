// What submitting a job file means. It changes nothing, so that `plan` and `run` share it.
import type { JobSpec } from '@paceline/jobspec';
import { counted } from '@paceline/text';
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import { Refusal } from '../records/refusal.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import { firstNumbers } from './scaling.js';
import { checkMove } from './secret-uses.js';

export type Action = 'create' | 'none' | 'scale' | 'roll-out' | 'update' | 'resume' | 'run-again' | 'run-unfinished';

/** Which instances of a batch job run again: all, as a new execution, or those that have not succeeded. */
export type Rerun = 'all' | 'unfinished';

export interface SubmitOptions {
  /** If the spec is unchanged, also do what `start` does. */
  readonly start?: boolean | undefined;
  /** It means nothing for a service or a new job. */
  readonly rerun?: Rerun | undefined;
}

export interface Edit {
  readonly action: Action;
  /** The cause of the new version, if there is one. */
  readonly cause: 'update' | 'scale' | undefined;
  readonly rerun: Rerun | undefined;
}

/** `before` and `after` stand for the job's version and the new one, perhaps with their secrets hidden. */
export function judgeEdit(ofJob: JobTasks, before: Version, after: Version, options: SubmitOptions): Edit {
  const { job, hasUnknownTasksToReplace } = ofJob;
  checkMove(job, before, after);
  const isUpdate = before.specDigest !== after.specDigest || hasUnknownTasksToReplace;
  const cause = isUpdate ? 'update' : before.spec.instances === after.spec.instances ? undefined : 'scale';
  let rerun: Rerun | undefined;
  if (before.policy.schedule ?? after.policy.schedule) rerun = rerunOfTemplate(after);
  else if (!job.isService) rerun = options.rerun ?? impliedRerun(job, before, after, cause, options);
  if (rerun === 'unfinished') checkSomethingRuns(job, before, after);
  if (rerun) return { action: rerun === 'all' ? 'run-again' : 'run-unfinished', cause, rerun };
  if (!cause) return { action: options.start && job.record.goal !== 'run' ? 'resume' : 'none', cause, rerun };
  const rollsOut = job.isService && (hasUnknownTasksToReplace || !after.runsLike(before));
  return { action: rollsOut ? 'roll-out' : cause, cause, rerun };
}

/** A template has nothing to run again. A job that loses its schedule runs once, like any batch job that is submitted. */
export function rerunOfTemplate(after: Version): Rerun | undefined {
  return after.policy.schedule ? undefined : 'all';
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
    // An execution that waits for its parents has run nothing, so both answers would be the same.
    if (job.record.awaiting) return undefined;
    if (cause === 'update' && after.countChangedTasks(before) > 0) throw ambiguousChange(job, after.spec);
    return undefined;
  }
  if (!start && cause !== 'update') return undefined;
  const keepsCount = before.spec.instances === after.spec.instances;
  if ((!start || keepsCount) && after.onlyChangesSharing(before)) return undefined;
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
  const all = `"all" to run ${counted(spec.instances, 'instance')} from the start`;
  const rest = '"unfinished" to run only what has not succeeded';
  const kills = job.isFinished ? '' : ' Either one kills the tasks that still run the old way.';
  const remedy = `Set rerun to ${all}, or to ${rest}: ${counted(countUnfinished(job, spec), 'instance')}.${kills}`;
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
  throw new Refusal('ambiguous-change', `${cause} Set rerun to "all".`);
}
