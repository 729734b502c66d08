// What the CLI and the console say alike about the API's answers.
import { roughDuration } from '@paceline/jobspec/units';
import type { HostView } from './shapes/cluster.js';
import type { FailureView, JobSummary, JobView, TaskView } from './shapes/jobs.js';

type ShareName = Exclude<keyof JobSummary['counts'], 'healthy' | 'backingOff'> | 'not ready' | 'backing off';
type Share = readonly [state: ShareName, count: number];

export function ago(time: string): string {
  return `${roughDuration(Date.now() - Date.parse(time))} ago`;
}

export function timeUntil(time: string): string {
  return roughDuration(Math.max(0, Date.parse(time) - Date.now()));
}

/** A job's instances by state. The first share is the job's goal. */
export function sharesOf({ kind, counts }: JobSummary): [Share, ...Share[]] {
  const isBatch = kind === 'batch';
  return [
    isBatch ? ['succeeded', counts.succeeded] : ['ready', counts.ready],
    isBatch ? ['running', counts.running] : ['not ready', counts.running - counts.ready],
    ['starting', counts.starting],
    ['pending', counts.pending - counts.backingOff],
    ['backing off', counts.backingOff],
    ...(['stopping', 'unreachable', 'failed'] as const).map((state): Share => [state, counts[state]]),
  ];
}

export function causeOf({ message, reason }: FailureView): string {
  return message ?? reason ?? 'no reason given';
}

/** What Mesos says of a running task is only that it was checked or reconciled, so that is left out. */
export function remarkOn({
  state,
  message,
  reason,
  stopCause,
}: Partial<Pick<TaskView, 'state' | 'message' | 'reason' | 'stopCause'>>): string | undefined {
  return state === 'running' && !stopCause ? undefined : (message ?? reason);
}

/** What a running task's readiness check says, if it has one. */
export function readinessText({
  readiness,
  readinessFault,
}: Pick<TaskView, 'readiness' | 'readinessFault'>): string | undefined {
  if (readiness === 'failing') return `failing: ${readinessFault ?? 'no answer'}`;
  return readiness;
}

/** A rollout goes on only once its service is no longer stopped, and no longer waits for its parents. */
export function isRolloutPutOff({ rollout, status, awaiting }: JobView): boolean {
  if (awaiting) return true;
  return rollout?.state === 'rolling' && !['updating', 'canary', 'rolling-back'].includes(status);
}

export function isDrained({ serviceTasks, batchTasks }: HostView): boolean {
  return serviceTasks + batchTasks === 0;
}
