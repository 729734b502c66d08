import { rebuildJobInSteps } from '../jobs/review.js';
import { hasPortClashes } from '../jobs/service-ports.js';
import { Job } from '../model/job.js';
import { Progress } from '../model/progress.js';
import { Task, type Seat } from '../model/task.js';
import { Version } from '../model/version.js';
import type { StoredState, TaskRecord } from '../records.js';
import type { State } from '../state.js';
import type { Steps } from '../steps.js';
import { admitTask, markStored } from '../tasks/bookkeeping.js';
import { scheduleKill, stopTask } from '../tasks/stopping.js';
import { watchTimeLimit } from '../tasks/time-limits.js';
import { pullBackFleetTime, pullBackJobTimes, pullBackTaskTimes, pulledBackVersion } from './future-times.js';
import { watchDoubt } from './replacing.js';

/** Builds a term's memory from the store. Everything that is not stored is derived here. */
export function* load(state: State, stored: StoredState): Steps {
  const jobsById = yield* loadJobs(state, stored);
  pullBackFleetTime(state);
  for (const job of jobsById.values()) state.jobs.set(job.name, job);
  for (const record of stored.tasks) {
    loadTask(state, record, jobsById.get(record.jobId));
    yield;
  }
  for (const job of jobsById.values()) {
    yield* rebuildJobInSteps(state, job);
    job.announced = { status: job.status, version: job.record.version };
  }
  state.hasPortClashes = hasPortClashes(state);
  const finished = [...jobsById.values()].filter(({ record }) => record.finishedAtMs !== undefined);
  finished.sort((a, b) => (a.record.finishedAtMs ?? 0) - (b.record.finishedAtMs ?? 0));
  for (const job of finished) state.finishedJobs.add(job);
}

function byJobId<Row extends { readonly jobId: number }>(rows: readonly Row[]): Map<number, Row[]> {
  const groups = new Map<number, Row[]>();
  for (const row of rows) {
    const group = groups.get(row.jobId);
    if (group) group.push(row);
    else groups.set(row.jobId, [row]);
  }
  return groups;
}

function* loadJobs(state: State, stored: StoredState): Steps<Map<number, Job>> {
  const versions = byJobId(stored.versions.toSorted((a, b) => a.version - b.version));
  const pages = byJobId(stored.progress);
  const jobs = new Map<number, Job>();
  for (const record of stored.jobs) {
    const job = new Job(
      record,
      versions.get(record.id)?.map((version) => new Version(pulledBackVersion(state, version))) ?? [],
    );
    job.progress = new Progress(pages.get(record.id)?.filter(({ execution }) => execution === record.execution));
    pullBackJobTimes(state, job);
    jobs.set(record.id, job);
    yield;
  }
  return jobs;
}

function loadTask(state: State, record: TaskRecord, job: Job | undefined): void {
  const task = new Task(record, record.status, state.cluster.nodeFor(record.agentId, record.hostname));
  admitTask(state, task, seatFor(record, job));
  markStored(state, task);
  pullBackTaskTimes(state, task);
  if (!task.seat) stopTask(state, task, 'surplus');
  scheduleKill(state, task);
  if (task.fate === 'in-doubt') watchDoubt(state, task);
  if (task.status.reached === 'running') watchTimeLimit(state, task);
}

function seatFor(record: TaskRecord, job: Job | undefined): Seat | undefined {
  // A task that a new execution superseded keeps its instance waiting until it has ended.
  const isAwaited = job?.record.execution === record.execution || record.status.stop?.cause === 'replaced';
  const version = isAwaited ? job?.versions.get(Math.abs(record.version)) : undefined;
  if (!job || !version) return undefined;
  return { instance: job.instanceAt(record.instance), version, template: version.templateFor(record.instance) };
}
