// What users can do to a job.
import { isDeepStrictEqual } from 'node:util';
import { policyOf, type JobSpec } from '@paceline/jobspec';
import { Refusal, type Action, type SubmitRequest } from '../commands.js';
import { Job } from '../model/job.js';
import { Progress } from '../model/progress.js';
import type { Version } from '../model/version.js';
import type { JobRecord } from '../records.js';
import type { State } from '../state.js';
import { checkEtag, checkKind, checkNotDeleting, checkRole, digestOf, isRepeat, rememberRequest } from './requests.js';
import { abandonTasks, rebuildJob } from './review.js';
import { firstNumbers } from './scaling.js';
import { addVersion, rollBackTo, saveVersion } from './versions.js';

const MAX_JOBS = 100_000;

/** Compared as JSON, since a stored spec has lost its undefined fields. */
export function differsBeyondCount(a: JobSpec, b: JobSpec): boolean {
  const plain = (spec: JobSpec): unknown => JSON.parse(JSON.stringify({ ...spec, instances: 0 }));
  return !isDeepStrictEqual(plain(a), plain(b));
}

export function submitJob(state: State, spec: JobSpec, request: SubmitRequest): { action: Action; job: Job } {
  const existing = state.jobs.get(spec.name);
  const digest = digestOf(request, ['submit', spec, request.start === true]);
  if (existing && isRepeat(existing, digest)) return { action: 'none', job: existing };
  checkEtag(spec.name, existing, request);
  if (existing && request.mustBeNew) {
    throw new Refusal('precondition-failed', `Job ${spec.name} already exists. Update it, or choose another name.`);
  }
  checkSubmission(state, existing, spec);
  const job = existing ?? createJob(state, spec, request.actor);
  const action = existing ? updateJob(state, job, spec, request) : 'create';
  rememberRequest(state, job, digest);
  return { action, job };
}

export function checkSubmission(state: State, existing: Job | undefined, spec: JobSpec): void {
  checkRole(state, policyOf(spec).role);
  if (existing) {
    checkNotDeleting(existing);
    checkKind(existing, spec);
  } else if (state.jobs.size >= MAX_JOBS) {
    throw new Refusal('too-many-jobs', `The scheduler holds its limit of ${MAX_JOBS} jobs. Delete some first.`);
  }
}

function createJob(state: State, spec: JobSpec, actor: string): Job {
  const id = state.nextRun();
  const record: JobRecord = {
    id,
    name: spec.name,
    version: 1,
    execution: 1,
    executionFirstRun: id + 1,
    goal: 'run',
    instanceNumbers: firstNumbers(spec.instances),
    requestKeys: [],
    createdAtMs: state.nowMs,
    updatedAtMs: state.nowMs,
  };
  const job = new Job(record, [saveVersion(state, id, 1, { spec, generation: 0, cause: 'create', actor })]);
  state.jobs.set(job.name, job);
  state.sortedJobNames = undefined;
  state.outbox.changedJobs.add(job);
  rebuildJob(state, job);
  return job;
}

function updateJob(state: State, job: Job, spec: JobSpec, { actor, start }: SubmitRequest): Action {
  const before = job.target;
  const isUpdate = differsBeyondCount(spec, job.spec);
  if (!isUpdate && spec.instances === job.spec.instances) return start ? startJob(state, job) : 'none';
  const runsAgain = job.isFinished && (isUpdate || start === true);
  if (runsAgain) startExecution(state, job);
  addVersion(state, job, { spec, generation: before.record.generation, cause: isUpdate ? 'update' : 'scale', actor });
  setGoal(state, job, 'run');
  if (runsAgain) return 'run-again';
  if (!isUpdate) return 'scale';
  return job.isService && !job.target.runsLike(before) ? 'roll-out' : 'update';
}

export function scaleJob(state: State, job: Job, instances: number, actor: string): void {
  if (instances === job.spec.instances) return;
  const { generation } = job.target.record;
  addVersion(state, job, { spec: { ...job.spec, instances }, generation, cause: 'scale', actor });
}

export function setGoal(state: State, job: Job, goal: JobRecord['goal']): void {
  if (goal === job.record.goal) return;
  state.saveJob(job, { goal });
  job.moves.furthest = undefined;
  rebuildJob(state, job);
}

export function startJob(state: State, job: Job): Action {
  const action = job.isFinished ? 'run-again' : job.record.goal === 'run' ? 'none' : 'resume';
  if (job.isFinished) startExecution(state, job);
  setGoal(state, job, 'run');
  return action;
}

function startExecution(state: State, job: Job): void {
  abandonTasks(state, job);
  job.progress = new Progress();
  state.finishedJobs.delete(job);
  const execution = job.record.execution + 1;
  state.saveJob(job, {
    execution,
    executionFirstRun: state.nextRun(),
    finishedAtMs: undefined,
    lastFailure: undefined,
  });
  rebuildJob(state, job);
}

export function restartJob(state: State, job: Job, actor: string): void {
  if (!job.isService) {
    const remedy = `Once it has finished, \`paceline start ${job.name}\` runs it again.`;
    throw new Refusal('wrong-kind', `Only a service can be restarted, and ${job.name} is a batch job. ${remedy}`);
  }
  // A version's number is never used twice, so no task can have this generation already.
  addVersion(state, job, { spec: job.spec, generation: job.record.version, cause: 'restart', actor });
  setGoal(state, job, 'run');
}

export function rollBackJob(state: State, job: Job, version: number | undefined, actor: string): void {
  const earlier = version === undefined ? versionBefore(job) : job.versions.get(version);
  if (!earlier) {
    const lack = version === undefined ? 'no other version to return to' : `no version ${version}`;
    throw new Refusal('version-not-found', `Job ${job.name} has ${lack}. See \`paceline history ${job.name}\`.`);
  }
  checkRole(state, earlier.policy.role);
  rollBackTo(state, job, earlier, actor);
}

function versionBefore({ record: { rollout }, versions, spec }: Job): Version | undefined {
  if (rollout?.kind === 'update' && rollout.state !== 'done') return versions.get(rollout.fromVersion);
  const failed = rollout?.kind === 'rollback' && rollout.reason ? versions.get(rollout.fromVersion) : undefined;
  const unwanted = failed ? [spec, failed.spec] : [spec];
  return [...versions.values()].findLast((version) => unwanted.every((one) => differsBeyondCount(version.spec, one)));
}
