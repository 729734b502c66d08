import type { FailureView, InstanceCounts, JobSummary, JobView, Page, RolloutView, VersionView } from '@paceline/api';
import { timeText } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { Refusal } from '../records/refusal.js';
import type { FailureRecord } from '../records/stored.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import { versionToReturnTo } from '../workloads/results.js';
import { pageOf } from './paging.js';
import type { SearchRequest } from './types.js';

export function jobNamed({ jobs }: Owners, name: string): Job {
  const job = jobs.byName.get(name);
  if (!job) throw new Refusal('job-not-found', `No job is named "${name}".`);
  return job;
}

export function countsOf({ counts, job: { outcomes, spec, record } }: JobTasks): InstanceCounts {
  const { starting, running, stopping, unreachable } = counts;
  const accounted = starting + running + stopping + unreachable + outcomes.succeeded + outcomes.failed;
  return { pending: record.goal === 'run' ? Math.max(0, spec.instances - accounted) : 0, ...counts, ...outcomes };
}

function jobSummary(ofJob: JobTasks): JobSummary {
  const { record, kind, spec, etag } = ofJob.job;
  const { name, version, execution, createdAtMs, updatedAtMs, finishedAtMs } = record;
  return {
    name,
    kind,
    status: ofJob.status,
    instances: spec.instances,
    counts: countsOf(ofJob),
    version,
    execution,
    etag,
    createdAt: timeText(createdAtMs),
    updatedAt: timeText(updatedAtMs),
    finishedAt: finishedAtMs === undefined ? undefined : timeText(finishedAtMs),
  };
}

function rolloutView({ replacements }: Owners, job: Job): RolloutView | undefined {
  if (!job.record.rollout) return undefined;
  const { kind, state, fromVersion, failures, reason, startedAtMs } = job.record.rollout;
  const outdated = replacements.of(job).ofOldVersion.size;
  return { kind, state, fromVersion, failures, reason, startedAt: timeText(startedAtMs), outdated };
}

export function failureView(job: string, { taskId, hostname, reason, message, atMs }: FailureRecord): FailureView {
  return { job, taskId, hostname, reason, message, at: timeText(atMs) };
}

export function jobView(owners: Owners, job: Job): JobView {
  const ofJob = owners.tasks.of(job);
  const { startup } = job.record;
  const servicePorts = job.target.ports.flatMap(({ name, servicePort }) =>
    servicePort ? [[name, servicePort] as const] : [],
  );
  return {
    ...jobSummary(ofJob),
    spec: job.spec,
    rollout: rolloutView(owners, job),
    startup: startup && { state: startup.state, failures: startup.failures, reason: startup.reason },
    rollbackVersion: versionToReturnTo(job)?.record.version,
    servicePorts: Object.fromEntries(servicePorts),
    standIns: job.kind === 'service' ? owners.replacements.of(job).standIns.size : 0,
    lastFailure: job.record.lastFailure && failureView(job.name, job.record.lastFailure),
    stoppingTasks: ofJob.stoppingCount,
    sweeping: job.isSweeping,
    taskVersion: job.record.taskVersion ?? 1,
    tasksOfUnknownVersion: [...ofJob.ofUnknownVersion].filter((task) => task.isKept).length,
  };
}

export function listJobs(owners: Owners, request: SearchRequest): Page<JobSummary> {
  const all = owners.jobs.sortedNames;
  const search = request.search?.toLowerCase();
  const names = search ? all.filter((name) => name.toLowerCase().includes(search)) : all;
  return pageOf(names, request, (name) => jobSummary(owners.tasks.of(jobNamed(owners, name))));
}

export function listVersions(job: Job): VersionView[] {
  return [...job.versions.values()].reverse().map(({ record: { version, spec, cause, actor, createdAtMs } }) => ({
    version,
    spec,
    cause,
    actor,
    createdAt: timeText(createdAtMs),
    result: job.record.results?.[version],
  }));
}
