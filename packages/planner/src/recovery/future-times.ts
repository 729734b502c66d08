// A clock that is behind the last leader's would make everything wait for times that have long passed.
import { timeText } from '@paceline/text';
import type { Job } from '../jobs/job.js';
import type { VersionRecord } from '../records/stored.js';
import type { Task } from '../tasks/task.js';
import type { WorkloadNeeds } from '../workloads/needs.js';

/** The record with these times no later than the limit. It is the record itself if none was. */
function noLaterThan<Key extends string, Stored extends Partial<Record<Key, number | undefined>> | undefined>(
  limitMs: number,
  record: Stored,
  ...keys: Key[]
): Stored {
  const late = keys.filter((key) => (record?.[key] ?? 0) > limitMs);
  return late.length === 0 ? record : { ...record, ...Object.fromEntries(late.map((key) => [key, limitMs])) };
}

export function pullBackTaskTimes({ context: { nowMs }, tasks }: WorkloadNeeds, task: Task): void {
  // Every task comes here, and nearly all of them have nothing to pull back.
  if (!task.status.stop && Math.max(task.status.sinceMs, task.status.runningSinceMs ?? 0) <= nowMs) return;
  const stop = noLaterThan(nowMs + (task.assignment?.job.policy.killDelayMs ?? 0), task.status.stop, 'killAtMs');
  const status = noLaterThan(nowMs, task.status, 'sinceMs', 'runningSinceMs');
  if (status !== task.status || stop !== status.stop) tasks.setStatus(task, { ...status, stop });
}

export function pullBackJobTimes({ context: { nowMs }, jobs }: WorkloadNeeds, job: Job): void {
  const rollout = noLaterThan(nowMs, job.record.rollout, 'startedAtMs');
  const lastFailure = noLaterThan(nowMs, job.record.lastFailure, 'atMs');
  const record = noLaterThan(
    nowMs,
    job.record,
    'createdAtMs',
    'updatedAtMs',
    'finishedAtMs',
    'keepsAddressesUpToMs',
    'lostPreemptionAtMs',
  );
  if (record === job.record && rollout === record.rollout && lastFailure === record.lastFailure) return;
  jobs.save(job, { ...record, rollout, lastFailure });
}

export function pulledBackVersion({ context, jobs }: WorkloadNeeds, stored: VersionRecord): VersionRecord {
  const record = noLaterThan(context.nowMs, stored, 'createdAtMs');
  if (record !== stored) jobs.writeVersion(record);
  return record;
}

export function pullBackFleetTime({ context: { nowMs }, controls }: WorkloadNeeds): void {
  const { fleet } = controls.record;
  if (Date.parse(fleet.lastStatusUpdatedTime) > nowMs)
    controls.save({ fleet: { ...fleet, lastStatusUpdatedTime: timeText(nowMs) } });
}
