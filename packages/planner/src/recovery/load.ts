// Builds a term's memory from the store. Everything that is not stored is derived here.
import type { Cluster } from '../cluster/cluster.js';
import { Job } from '../jobs/job.js';
import { Progress } from '../jobs/progress.js';
import { Version } from '../jobs/version.js';
import { required } from '../records/assert.js';
import type { Sliced } from '../records/slices.js';
import type { StoredState, TaskRecord } from '../records/stored.js';
import type { Probes } from '../tasks/probes.js';
import { originOf, Task, type Assignment } from '../tasks/task.js';
import { withOldTasks } from '../workloads/held-back.js';
import type { JobReviewer } from '../workloads/job-reviewer.js';
import type { WorkloadNeeds } from '../workloads/needs.js';
import { presumedResults } from '../workloads/results.js';
import { noteStarted } from '../workloads/started-before.js';
import type { Sweeps } from '../workloads/sweeps.js';
import { watchTimeLimit } from '../workloads/time-limits.js';
import type { Doubts } from './doubts.js';
import { pullBackFleetTime, pullBackJobTimes, pullBackTaskTimes, pulledBackVersion } from './future-times.js';

type Needs = WorkloadNeeds & {
  readonly cluster: Cluster;
  readonly doubts: Doubts;
  readonly probes: Probes;
  readonly reviewer: JobReviewer;
  readonly sweeps: Sweeps;
};

/** Taking up a sweep costs as much as a few of its instances. Each instance still counts as one slice. */
const SWEEP_STRIDE = 64;

export function* load(needs: Needs, stored: StoredState): Sliced {
  const jobs = yield* readJobs(needs, stored);
  needs.jobs.load(jobs);
  for (const record of stored.agentInstances) {
    needs.jobs.byId.get(record.jobId)?.roster?.set(record);
    yield;
  }
  pullBackFleetTime(needs);
  for (const job of jobs) {
    pullBackJobTimes(needs, job);
    needs.sweeps.rederive(job);
    yield;
  }
  for (const record of stored.backoffs) {
    const job = required(needs.jobs.byId.get(record.jobId), 'the job of a back-off');
    needs.backoffs.load(job, record);
    needs.tasks.ensureInstance(job, record.instance);
    yield;
  }
  let previous: Task | undefined;
  for (const record of stored.tasks) {
    previous = loadTask(needs, record, previous);
    yield;
  }
  for (const job of jobs) {
    if (job.isService && !job.record.results) upgradeService(needs, job);
    // A sweep that stops many tasks goes on in the term, which can store that bit by bit.
    while (job.isSweeping && needs.sweeps.isDue) {
      needs.sweeps.advance(job, SWEEP_STRIDE);
      for (let left = Math.min(SWEEP_STRIDE, job.instanceCount); left >= 0; left--) yield;
    }
    // This records the status, so that loading causes no notice.
    needs.reviewer.takeStatusChange(job);
  }
}

/** Works out what release 0.1.0 did not store of a service. */
function upgradeService({ jobs, tasks, sweeps }: Needs, job: Job): void {
  const heldBack = job.unfinishedUpdate && withOldTasks(tasks.of(job));
  jobs.save(job, { results: presumedResults(job), heldBack });
  if (heldBack) sweeps.rederive(job);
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

function* readJobs(needs: Needs, stored: StoredState): Sliced<Job[]> {
  const versions = byJobId(stored.versions);
  const pages = byJobId(stored.progress);
  const failedExecutions = byJobId(stored.failedExecutions);
  const jobs: Job[] = [];
  for (const record of stored.jobs) {
    const own = versions.get(record.id)?.map((version) => new Version(pulledBackVersion(needs, version))) ?? [];
    const progress = new Progress(pages.get(record.id)?.filter(({ execution }) => execution === record.execution));
    jobs.push(new Job(record, own, needs.pools, progress, failedExecutions.get(record.id)));
    yield;
  }
  return jobs;
}

function assignmentOf({ jobs }: Needs, record: TaskRecord, last: Assignment | undefined): Assignment | undefined {
  const job = jobs.byId.get(record.jobId);
  const version = job?.versions.get(Math.abs(record.version));
  if (!job || !version) return undefined;
  const template = version.templateFor(record.instance);
  return last?.version === version && last.template === template ? last : { job, version, template };
}

/** The tasks of one launch follow each other, so most share their agent, origin and assignment with the previous one. */
function loadTask(needs: Needs, record: TaskRecord, previous: Task | undefined): Task {
  const { context, cluster, tasks, doubts } = needs;
  const agent = previous?.agentId === record.agentId ? previous.agent : cluster.retain(record.agentId, record.hostname);
  const assignment = assignmentOf(needs, record, previous?.assignment);
  const origin = originOf(record, agent, previous?.origin);
  const task = new Task(origin, record.run, record.instance, record.status, assignment);
  tasks.add(task, task.fate === 'live' && task.isKept);
  tasks.noteStored(task, record.ports);
  pullBackTaskTimes(needs, task);
  if (!assignment) tasks.stop(task, 'surplus');
  tasks.scheduleKill(task);
  if (task.fate === 'in-doubt') doubts.watch(task);
  if (task.status.reached === 'running') {
    noteStarted(task);
    watchTimeLimit(context, task);
    if (task.status.readiness) needs.probes.watch(task);
  }
  return task;
}
