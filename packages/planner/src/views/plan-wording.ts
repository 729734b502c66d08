// A plan in sentences.
import type { Plan } from '@paceline/api';
import { counted, countedDoing } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import type { JobRecord, VersionRecord } from '../records/stored.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { Action, Rerun } from '../workloads/edits.js';
import { haltCause, limitsText } from './holdups.js';

export interface Verdict {
  readonly action: Action;
  /** The cause of the new version, if there is one. */
  readonly cause: VersionRecord['cause'] | undefined;
  readonly rerun?: Rerun | undefined;
}

export type Counts = Plan['instances'] & {
  /** The part of `stop` that must wait for the instances that stay. */
  readonly standIns?: number;
  /** Instances that a rollout finds without a task. */
  readonly taskless?: number | undefined;
};

export function summarise(ofJob: JobTasks, draft: Job, { action, cause }: Verdict, counts: Counts): string {
  const { kind, record, policy, target, instanceCount } = draft;
  if (action === 'none') return 'The spec is unchanged.';
  if (record.goal !== 'run')
    return 'The job stays stopped, so nothing starts or stops. The change applies once it is started.';
  if (action === 'run-again') {
    const kills = counts.stop > 0 ? `Kills ${counted(counts.stop, 'task')}. ` : '';
    return `${kills}Starts execution ${record.execution}, with ${counted(counts.start, 'instance')}.`;
  }
  if (ofJob.job.isFinished && counts.start === 0 && action !== 'run-unfinished')
    return 'The job has finished, and nothing runs again.';
  const { maxSurge, inPlaceWhenFull, surgesApart } = policy.update;
  const { standIns = 0, taskless = 0 } = counts;
  const surges = counts.replace > 0 && kind !== 'batch' && !policy.gang && maxSurge > 0;
  const dropped = ofJob.job.instanceCount - instanceCount - counts.stop;
  return [
    !cause && 'The spec is unchanged.',
    ofJob.hasUnknownTasksToReplace && 'Some tasks were adopted after a restore, and their version is unknown.',
    counts.replace > 0 && `Replaces ${counted(counts.replace, 'instance')}${limitsText(draft)}.`,
    surges && surgesApart && target.common.writtenPaths.length > 0 && 'An extra task goes only to another host.',
    surges && inPlaceWhenFull && 'With no room for an extra task, one at a time is replaced in place.',
    taskless > 0 &&
      `${countedDoing(taskless, 'instance', 'has no task, and starts', 'have no task, and start')} at the new version.`,
    counts.start > 0 && `Starts ${counted(counts.start, 'instance')}.`,
    counts.stop > 0 && `Stops ${counted(counts.stop, 'instance')}.`,
    standIns > 0 &&
      `${standIns} of them ${standIns === 1 ? 'keeps' : 'keep'} serving until those that stay are available.`,
    dropped > 0 && `Drops ${counted(dropped, 'instance')} with no task to stop.`,
    counts.replace + taskless === 0 && cause !== 'restart' && 'Restarts nothing.',
    cause === 'restart' && instanceCount === 0 && 'It has no instance to restart.',
    action === 'run-unfinished' && 'What has succeeded does not run again.',
  ]
    .filter(Boolean)
    .join(' ');
}

export function instanceRestartText(job: Job, number: number, hasTask: boolean): string {
  if (job.progress.outcomeOf(number) === 'failed') return `Runs instance ${number} again, with all its retries.`;
  if (!hasTask)
    return `Instance ${number} has no task to replace. It starts as soon as there is room, with no back-off.`;
  return job.isService
    ? `Replaces the task of instance ${number}${limitsText(job)}.`
    : `Kills the task of instance ${number}, and runs it again without spending a retry.`;
}

/** For a plan that launches something. It starts with a space, unless it is empty. */
export function haltText(owners: Owners, record: JobRecord): string {
  return owners.controls.mayLaunch(record) ? '' : ` New tasks wait, because ${haltCause(owners)}.`;
}
