// What `--wait` waits for.
import { firingTimeText, type JobView } from '@paceline/api';
import { asSentence, counted } from '@paceline/text';
import { blockedText } from '../awaiting-text.js';

export interface Outcome {
  readonly ok: boolean;
  readonly message: string;
  /** The command that tells more of a failure, if that is not `history`. */
  readonly see?: string;
}

/** Judges a job against how it was when the request was answered. Undefined means that it is too early to say. */
export type Judge = (requested: JobView, job: JobView) => Outcome | undefined;

/** Ends the wait if somebody has stopped, deleted or started the job since, and otherwise asks the judge of its kind. */
function byKind(judges: Record<JobView['kind'], Judge>): Judge {
  return (requested, job) => {
    const failure = (what: string): Outcome => ({ ok: false, message: `${job.name} ${what}` });
    if (job.status === 'deleting' || !isSameJob(requested, job)) return failure('was deleted.');
    if (job.status === 'stopped' || job.status === 'stopping') return failure('is stopped.');
    if (job.execution !== requested.execution) return failure(`was started again, as execution ${job.execution}.`);
    return job.sweeping ? undefined : judges[job.kind](requested, job);
  };
}

export const untilSettled = byKind({ service: serviceOutcome, daemon: serviceOutcome, batch: batchOutcome });
/** What becomes of an update meanwhile says nothing about one instance's new task. */
export const untilRestarted = byKind({ service: startupOutcome, daemon: startupOutcome, batch: batchOutcome });
export const untilKilled = byKind({
  service: startupOutcome,
  daemon: startupOutcome,
  batch: (_requested, { stoppingTasks }) => (stoppingTasks > 0 ? undefined : { ok: true, message: 'It has ended.' }),
});

/** A submission promises its own version, which a task that was adopted since then may not run. */
export const untilDeployed: Judge = (requested, job) => {
  const outcome = untilSettled(requested, job);
  return outcome && { ...outcome, ok: outcome.ok && job.tasksOfUnknownVersion === 0 };
};

export const untilStopped: Judge = (_requested, { name, status, stoppingTasks, sweeping }) => {
  if (status === 'stopping' || status === 'deleting' || sweeping) return undefined;
  if ((status === 'succeeded' || status === 'failed') && stoppingTasks > 0) return undefined;
  if (status === 'stopped') return { ok: true, message: `${name} is stopped.` };
  if (status === 'succeeded' || status === 'failed') return { ok: true, message: `${name} has already ${status}.` };
  return { ok: false, message: `${name} was started again.` };
};

/** A job that is gone cannot be judged, so this only has to notice a new one of the same name. */
export const untilDeleted: Judge = (requested, job) =>
  isSameJob(requested, job) ? undefined : { ok: true, message: `${job.name} is deleted.` };

function batchOutcome(requested: JobView, job: JobView): Outcome | undefined {
  const { name, status, counts, instances } = job;
  if (status === 'scheduled') {
    const next = job.nextFiringAt ? `, and fires next at ${firingTimeText(job.nextFiringAt)}` : '';
    return { ok: true, message: `${name} is scheduled${next}.` };
  }
  if (job.taskVersion !== requested.taskVersion) return changedAgain(job);
  if (job.awaiting) return blockedOutcome(job);
  if ((status !== 'succeeded' && status !== 'failed') || job.stoppingTasks > 0) return undefined;
  return { ok: status === 'succeeded', message: `${name} ${status}: ${counts[status]} of ${instances} instances.` };
}

function serviceOutcome(requested: JobView, job: JobView): Outcome | undefined {
  const { name, rollout, startup, version } = job;
  if (job.awaiting) return blockedOutcome(job);
  if (isUpToUser(job))
    return taskDefinition(job) === taskDefinition(requested) ? canaryOutcome(job) : changedAgain(job);
  if (rollout?.state === 'rolling' && startup?.state !== 'failed') return undefined;
  const because = rollout?.reason === undefined ? '.' : `. ${asSentence(rollout.reason)}`;
  // An old failure no longer matters once every instance has reached the version.
  if (rollout?.state === 'failed' && (requested.rollout?.state !== 'failed' || rollout.outdated > 0)) {
    return { ok: false, message: `The ${rollout.kind} of ${name} failed${because}` };
  }
  const isNewRollback = rollout?.kind === 'rollback' && version !== requested.version && !isSameRollout(requested, job);
  if (isNewRollback) return { ok: false, message: `${name} was rolled back${because}` };
  if (taskDefinition(job) !== taskDefinition(requested)) return changedAgain(job);
  return startupOutcome(requested, job);
}

function startupOutcome(_requested: JobView, job: JobView): Outcome | undefined {
  const { name, startup, rollout, counts, instances, version } = job;
  if (job.awaiting?.what === 'start') return blockedOutcome(job);
  if (startup?.reason !== undefined) {
    return {
      ok: false,
      message: `${name} did not come up: ${asSentence(startup.reason)} It is still being tried.`,
    };
  }
  // A daemon is up without the agents that are full or out of reach.
  const excused = job.kind === 'daemon' ? counts.pending - counts.backingOff + counts.unreachable : 0;
  if (startup || counts.ready + excused < instances || job.stoppingTasks > 0) return undefined;
  const ready = `${name} is ready: ${counts.ready} of ${instances} instances`;
  if (job.kind === 'daemon' && counts.ready < Math.max(1, instances))
    return { ok: true, message: `${ready}. "paceline why ${name}" tells what keeps it off the other agents.` };
  if (rollout?.outdated) return { ok: true, message: `${ready}, ${rollout.outdated} of them at an earlier version.` };
  if (job.tasksOfUnknownVersion === 0) return { ok: true, message: `${ready} at version ${version}.` };
  const unknown = `${counted(job.tasksOfUnknownVersion, 'task')} of unknown version, which "paceline run" replaces`;
  return { ok: true, message: `${ready}, with ${unknown}.` };
}

/** A request made while the canaries wait, such as a scaling, has a startup of its own to finish first. */
function isUpToUser({ status, canary, spec, startup }: JobView): boolean {
  const isAtRest = status === 'canary' && !startup && canary?.restarting === 0;
  return isAtRest && canary.promotable && spec.update?.autoPromote === undefined;
}

function canaryOutcome({ name, version, canary, instances }: JobView): Outcome {
  const state = `${name} waits with ${canary?.count ?? 0} of ${instances} instances at version ${version}`;
  return {
    ok: true,
    message: `${state}. "paceline promote ${name}" goes on, and "paceline rollback ${name}" undoes it.`,
  };
}

function blockedOutcome(job: JobView): Outcome | undefined {
  const message = blockedText(job);
  return message === undefined ? undefined : { ok: false, message, see: `paceline why ${job.name}` };
}

function changedAgain({ name, version }: JobView): Outcome {
  return { ok: false, message: `${name} was changed again, to version ${version}.` };
}

/** An etag starts with the job's id. */
export function isSameJob(a: JobView, b: JobView): boolean {
  return a.etag.split('-')[0] === b.etag.split('-')[0];
}

function isSameRollout({ rollout: before }: JobView, { rollout: now }: JobView): boolean {
  return before?.kind === now?.kind && before?.startedAt === now?.startedAt;
}

export function taskDefinition({ spec }: JobView): string {
  return JSON.stringify({ ...spec, instances: undefined });
}
