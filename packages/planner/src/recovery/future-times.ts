// A clock that is behind the last leader's would make everything wait for times that have long passed.
import type { Job } from '../model/job.js';
import type { Task } from '../model/task.js';
import type { VersionRecord } from '../records.js';
import { timeText, type State } from '../state.js';
import { setStatus } from '../tasks/bookkeeping.js';

/** The record with these times no later than the limit. It is the record itself if none was. */
function noLaterThan<Stored extends object | undefined>(
  limitMs: number,
  record: Stored,
  ...keys: (keyof NonNullable<Stored>)[]
): Stored {
  const late = record ? keys.filter((key) => ((record as NonNullable<Stored>)[key] as number) > limitMs) : [];
  return late.length === 0 ? record : { ...record, ...Object.fromEntries(late.map((key) => [key, limitMs])) };
}

export function pullBackTaskTimes(state: State, task: Task): void {
  const { nowMs } = state;
  const stop = noLaterThan(nowMs + (task.seat?.instance.job.policy.killDelayMs ?? 0), task.status.stop, 'killAtMs');
  const status = noLaterThan(nowMs, task.status, 'sinceMs', 'runningSinceMs');
  if (status !== task.status || stop !== status.stop) setStatus(state, task, { ...status, stop });
}

export function pullBackJobTimes(state: State, job: Job): void {
  const { nowMs } = state;
  const rollout = noLaterThan(nowMs, job.record.rollout, 'startedAtMs');
  const lastFailure = noLaterThan(nowMs, job.record.lastFailure, 'atMs');
  const record = noLaterThan(nowMs, job.record, 'createdAtMs', 'updatedAtMs', 'finishedAtMs', 'keepsAddressesUpToMs');
  if (record === job.record && rollout === record.rollout && lastFailure === record.lastFailure) return;
  state.saveJob(job, { ...record, rollout, lastFailure }, record.updatedAtMs);
}

export function pulledBackVersion({ nowMs, outbox }: State, stored: VersionRecord): VersionRecord {
  const record = noLaterThan(nowMs, stored, 'createdAtMs');
  if (record !== stored) outbox.writes.push({ type: 'version', record });
  return record;
}

export function pullBackFleetTime(state: State): void {
  const { scheduler, nowMs } = state;
  if (Date.parse(scheduler.fleet.lastStatusUpdatedTime) <= nowMs) return;
  state.scheduler = { ...scheduler, fleet: { ...scheduler.fleet, lastStatusUpdatedTime: timeText(nowMs) } };
}
