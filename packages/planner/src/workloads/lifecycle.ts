// Creates a job, and changes whether it should run. Commands do both, and so do schedules.
import type { JobSpec } from '@paceline/jobspec';
import { Job } from '../jobs/job.js';
import { Version } from '../jobs/version.js';
import type { JobRecord } from '../records/stored.js';
import { awaitStart } from './dependencies/holds.js';
import { firstNumbers } from './scaling.js';
import { firstRecord } from './schedules/record.js';
import type { VersionNeeds } from './versions.js';

export function createJob(needs: VersionNeeds, spec: JobSpec, actor: string, scheduledAtMs?: number): Job {
  const { runs, nowMs } = needs.context;
  const id = runs.next();
  const record: JobRecord = {
    id,
    name: spec.name,
    version: 1,
    execution: 1,
    executionFirstRun: id + 1,
    goal: 'run',
    instanceNumbers: firstNumbers(spec.instances),
    ...(spec.kind !== 'batch' && { results: {} }),
    ...(spec.schedule && { instanceNumbers: [], schedule: firstRecord(needs.schedules.nowMs) }),
    requestKeys: [],
    createdAtMs: nowMs,
    updatedAtMs: nowMs,
  };
  const assignedPorts = needs.servicePorts.assign(spec);
  const version = new Version({
    jobId: id,
    version: 1,
    spec,
    generation: 0,
    assignedPorts,
    ...(scheduledAtMs !== undefined && { scheduledAtMs }),
    cause: 'create',
    actor,
    createdAtMs: nowMs,
  });
  const job = new Job(record, [version], needs.pools);
  needs.jobs.create(job);
  awaitStart(needs, job);
  needs.sweeps.rederive(job);
  return job;
}

export function setGoal(needs: VersionNeeds, job: Job, goal: JobRecord['goal']): void {
  if (goal === job.record.goal) return;
  const isStopUnderWay = job.isSweeping && job.record.goal === 'stop';
  const stop = isStopUnderWay && { stopsRunsBelow: needs.context.runs.next() };
  needs.jobs.update(job, { goal, ...stop, startup: undefined });
  needs.replacements.of(job).furthest = undefined;
  needs.sweeps.rederive(job);
}
