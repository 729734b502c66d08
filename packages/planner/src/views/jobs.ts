import { asFile } from '@paceline/jobspec';
import type {
  FailureView,
  InstanceCounts,
  JobSummary,
  JobView,
  Page,
  RolloutView,
  VersionDiff,
  VersionView,
} from '@paceline/api';
import { timeText } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import { noSuchPoolText } from '../pools/checks.js';
import { Refusal } from '../records/refusal.js';
import type { FailureRecord } from '../records/stored.js';
import { conditionOf } from '../workloads/conditions.js';
import { versionToReturnTo } from '../workloads/results.js';
import { canaryView } from './canaries.js';
import { awaitingView } from './dependencies.js';
import { hasEntry } from './filters.js';
import { gangView } from './gangs.js';
import { pageOf } from './paging.js';
import { nextFiringOf, scheduleView } from './schedules.js';
import { changesBetween, seenWith } from './secrets.js';
import type { DiffRequest, JobsRequest } from './types.js';

export function jobNamed({ jobs }: Owners, name: string): Job {
  const job = jobs.byName.get(name);
  if (!job) throw new Refusal('job-not-found', `No job is named "${name}".`);
  return job;
}

export function countsOf({ tasks, backoffs }: Owners, job: Job): InstanceCounts {
  const { outcomes, record } = job;
  const { counts } = tasks.of(job);
  const { starting, running, stopping, unreachable } = counts;
  const accounted = starting + running + stopping + unreachable + outcomes.succeeded + outcomes.failed;
  const pending = record.goal === 'run' && !job.isTemplate ? Math.max(0, job.instanceCount - accounted) : 0;
  return { pending, backingOff: Math.min(pending, backoffs.countWaiting(job)), ...counts, ...outcomes };
}

function jobSummary(owners: Owners, job: Job): JobSummary {
  const { record, kind, etag } = job;
  const { name, version, execution, createdAtMs, updatedAtMs, finishedAtMs } = record;
  return {
    name,
    kind,
    pool: job.pool.name,
    parent: record.parent?.name,
    nextFiringAt: nextFiringOf(owners, job),
    status: owners.tasks.of(job).status,
    condition: conditionOf(owners, job),
    instances: job.instanceCount,
    counts: countsOf(owners, job),
    restarts: record.restarts ?? 0,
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
    ...jobSummary(owners, job),
    spec: asFile(job.spec),
    schedule: scheduleView(owners, job),
    rollout: rolloutView(owners, job),
    canary: canaryView(owners, job),
    startup: startup && { state: startup.state, failures: startup.failures, reason: startup.reason },
    awaiting: awaitingView(owners, job),
    rollbackVersion: versionToReturnTo(job)?.record.version,
    servicePorts: Object.fromEntries(servicePorts),
    standIns: job.isService ? owners.replacements.of(job).standIns.size : 0,
    lastFailure: job.record.lastFailure && failureView(job.name, job.record.lastFailure),
    stoppingTasks: ofJob.stoppingCount,
    sweeping: job.isSweeping,
    gang: gangView(owners, job),
    taskVersion: job.record.taskVersion ?? 1,
    tasksWithOlderSecrets: owners.secrets.countTasksWithOlder(job),
    tasksOfUnknownVersion: [...ofJob.ofUnknownVersion].filter((task) => task.isKept).length,
  };
}

export function listJobs(owners: Owners, request: JobsRequest): Page<JobSummary> {
  const { label = [], condition } = request;
  const search = request.search?.toLowerCase() ?? '';
  const pool = owners.pools.byName.get(request.pool ?? '');
  if (request.pool !== undefined && !pool)
    throw new Refusal('unknown-pool', noSuchPoolText(owners.pools, request.pool));
  const isAskedFor = (name: string): boolean => {
    const job = jobNamed(owners, name);
    const hasLabel = (wanted: string): boolean => hasEntry(Object.entries(job.spec.labels ?? {}), wanted);
    if (!name.toLowerCase().includes(search) || !label.every(hasLabel)) return false;
    if (pool && !job.pool.isWithin(pool)) return false;
    return condition?.includes(conditionOf(owners, job)) ?? true;
  };
  const parent = request.parent === undefined ? undefined : jobNamed(owners, request.parent);
  const all = parent
    ? owners.jobs
        .childrenOf(parent)
        .map(({ name }) => name)
        .sort()
    : owners.jobs.sortedNames;
  const names = search || label.length > 0 || condition || pool ? all.filter(isAskedFor) : all;
  return pageOf(names, request, (name) => jobSummary(owners, jobNamed(owners, name)));
}

export function listActiveJobs(owners: Owners, limit: number): Page<JobSummary> {
  const ranked = [...owners.jobs.byId.values()]
    .filter(({ isFinished, record }) => !isFinished && record.goal === 'run')
    .map((job) => ({ job, rank: 2 * Number(job.kind === 'batch') + Number(conditionOf(owners, job) === 'well') }))
    .sort((a, b) => a.rank - b.rank);
  return { items: ranked.slice(0, limit).map(({ job }) => jobSummary(owners, job)), total: ranked.length };
}

export function listVersions(job: Job): VersionView[] {
  return [...job.versions.values()].reverse().map(({ record: { version, spec, cause, actor, createdAtMs } }) => ({
    version,
    spec: asFile(spec),
    cause,
    actor,
    createdAt: timeText(createdAtMs),
    result: job.record.results?.[version],
  }));
}

function versionNumbered({ name, versions }: Job, number: number): Version {
  const version = versions.get(number);
  if (!version) throw new Refusal('version-not-found', `Job ${name} has no version ${number}, or it is too old.`);
  return version;
}

export function diffVersions(job: Job, request: DiffRequest): VersionDiff {
  const { secrets, to = job.record.version } = request;
  const from = request.from ?? [...job.versions.keys()].findLast((version) => version < to) ?? to;
  const seen = (number: number): Version => seenWith(secrets, versionNumbered(job, number));
  return { from, to, changes: changesBetween(seen(from), seen(to), secrets) };
}
