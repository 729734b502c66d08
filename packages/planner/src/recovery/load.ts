// Builds a term's memory from the store. Everything that is not stored is derived here.
import type { Cluster } from '../cluster/cluster.js';
import { Job } from '../jobs/job.js';
import { Progress } from '../jobs/progress.js';
import { Version } from '../jobs/version.js';
import type { Sliced } from '../records/slices.js';
import type { StoredState, TaskRecord } from '../records/stored.js';
import { Task, type Assignment } from '../tasks/task.js';
import type { JobReviewer } from '../workloads/job-reviewer.js';
import type { WorkloadNeeds } from '../workloads/needs.js';
import { sweepJobInSlices } from '../workloads/sweeps.js';
import { watchTimeLimit } from '../workloads/time-limits.js';
import type { Doubts } from './doubts.js';
import { pullBackFleetTime, pullBackJobTimes, pullBackTaskTimes, pulledBackVersion } from './future-times.js';

type Needs = WorkloadNeeds & { readonly cluster: Cluster; readonly doubts: Doubts; readonly reviewer: JobReviewer };

export function* load(needs: Needs, stored: StoredState): Sliced {
  const jobs = yield* readJobs(needs, stored);
  needs.jobs.load(jobs);
  pullBackFleetTime(needs);
  for (const record of stored.tasks) {
    loadTask(needs, record);
    yield;
  }
  for (const job of jobs) {
    pullBackJobTimes(needs, job);
    yield* sweepJobInSlices(needs, job);
    // Loading is no news.
    needs.reviewer.takeStatusChange(job);
  }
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
  const versions = byJobId(stored.versions.toSorted((a, b) => a.version - b.version));
  const pages = byJobId(stored.progress);
  const jobs: Job[] = [];
  for (const record of stored.jobs) {
    const own = versions.get(record.id)?.map((version) => new Version(pulledBackVersion(needs, version))) ?? [];
    jobs.push(
      new Job(
        record,
        own,
        new Progress(pages.get(record.id)?.filter(({ execution }) => execution === record.execution)),
      ),
    );
    yield;
  }
  return jobs;
}

function loadTask(needs: Needs, record: TaskRecord): void {
  const { context, cluster, jobs, tasks, doubts } = needs;
  const agent = cluster.retain(record.agentId, record.hostname);
  const task = new Task(record, record.status, agent, assignmentOf(record, jobs.byId.get(record.jobId)));
  tasks.add(task);
  tasks.noteStored(task);
  pullBackTaskTimes(needs, task);
  if (!task.assignment) tasks.stop(task, 'surplus');
  tasks.scheduleKill(task);
  if (task.fate === 'in-doubt') doubts.watch(task);
  if (task.status.reached === 'running') watchTimeLimit(context, task);
}

function assignmentOf(record: TaskRecord, job: Job | undefined): Assignment | undefined {
  // A task that a new execution superseded keeps its instance waiting until it has ended.
  const isAwaited = job?.record.execution === record.execution || record.status.stop?.cause === 'replaced';
  const version = isAwaited ? job?.versions.get(Math.abs(record.version)) : undefined;
  return job && version && { job, version, template: version.templateFor(record.instance) };
}
