import type { Job } from '../model/job.js';
import { timeText, type State } from '../state.js';
import type {
  FailureView,
  InstanceCounts,
  JobSummary,
  JobView,
  Page,
  RolloutView,
  SearchRequest,
  VersionView,
} from '../views.js';
import { pageOf } from './paging.js';

export function countsOf({ counts, spec, record }: Job): InstanceCounts {
  const { starting, running, stopping, unreachable, succeeded, failed } = counts;
  const accounted = starting + running + stopping + unreachable + succeeded + failed;
  return { pending: record.goal === 'run' ? spec.instances - accounted : 0, ...counts };
}

function jobSummary(job: Job): JobSummary {
  const { name, version, execution, createdAtMs, updatedAtMs, finishedAtMs } = job.record;
  return {
    name,
    kind: job.spec.kind,
    status: job.status,
    instances: job.spec.instances,
    counts: countsOf(job),
    version,
    execution,
    etag: job.etag,
    createdAt: timeText(createdAtMs),
    updatedAt: timeText(updatedAtMs),
    finishedAt: finishedAtMs === undefined ? undefined : timeText(finishedAtMs),
  };
}

function rolloutView({ record: { rollout }, moves }: Job): RolloutView | undefined {
  if (!rollout) return undefined;
  const { kind, state, fromVersion, failures, reason, startedAtMs } = rollout;
  return {
    kind,
    state,
    fromVersion,
    failures,
    reason,
    startedAt: timeText(startedAtMs),
    outdated: moves.ofOldVersion.size,
  };
}

export function lastFailureView({ record: { name, lastFailure } }: Job): FailureView | undefined {
  if (!lastFailure) return undefined;
  const { taskId, hostname, reason, message, atMs } = lastFailure;
  return { job: name, taskId, hostname, reason, message, at: timeText(atMs) };
}

export function jobView(job: Job): JobView {
  return {
    ...jobSummary(job),
    spec: job.spec,
    rollout: rolloutView(job),
    lastFailure: lastFailureView(job),
    stoppingTasks: job.stoppingTaskCount,
    taskVersion: job.record.taskVersion ?? 1,
    tasksOfUnknownVersion: [...job.tasksOfUnknownVersion].filter((task) => task.isKept).length,
  };
}

export function listJobs(state: State, request: SearchRequest): Page<JobSummary> {
  const all = (state.sortedJobNames ??= [...state.jobs.keys()].sort());
  const search = request.search?.toLowerCase();
  const names = search ? all.filter((name) => name.toLowerCase().includes(search)) : all;
  return pageOf(names, request, (name) => jobSummary(state.jobs.get(name) as Job));
}

export function listVersions(job: Job): VersionView[] {
  return [...job.versions.values()].reverse().map(({ record: { version, spec, cause, actor, createdAtMs } }) => ({
    version,
    spec,
    cause,
    actor,
    createdAt: timeText(createdAtMs),
  }));
}
