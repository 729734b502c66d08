// What users can do to a job.
import type { JobFile, JobSpec } from '@paceline/jobspec';
import { Refusal, type Action, type RollBackRequest, type SubmitRequest } from '../commands.js';
import { Job } from '../model/job.js';
import type { Version } from '../model/version.js';
import type { JobRecord } from '../records.js';
import type { State } from '../state.js';
import { checkEtag, checkRole, digestOf, isRepeat, rememberRequest } from './requests.js';
import { rerunJob } from './reruns.js';
import { rebuildJob } from './review.js';
import { firstNumbers } from './scaling.js';
import { checkServicePorts } from './service-ports.js';
import {
  admitFile,
  ambiguousChange,
  checkSomethingRuns,
  differsBeyondCount,
  draftVersion,
  judgeEdit,
} from './submission.js';
import { addVersion, rollBackTo, saveVersion } from './versions.js';

export function submitJob(state: State, file: JobFile, request: SubmitRequest): { action: Action; job: Job } {
  const existing = state.jobs.get(file.name);
  // Stored digests were made from a spec with its count in this place, so a retry after an upgrade must be too.
  const { name, kind, description, instances = 1, ...rest } = file;
  const digest = digestOf(request, [
    'submit',
    { name, kind, description, instances, ...rest },
    request.start === true,
    ...(request.rerun ? [request.rerun] : []),
  ]);
  if (existing && isRepeat(existing, digest)) return { action: 'none', job: existing };
  checkEtag(file.name, existing, request);
  if (existing && request.mustBeNew) {
    throw new Refusal('precondition-failed', `Job ${file.name} already exists. Update it, or choose another name.`);
  }
  const spec = admitFile(state, existing, file);
  const job = existing ?? createJob(state, spec, request.actor);
  const action = existing ? updateJob(state, job, spec, request) : 'create';
  rememberRequest(state, job, digest);
  return { action, job };
}

function createJob(state: State, spec: JobSpec, actor: string): Job {
  const id = state.runs.next();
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

function updateJob(state: State, job: Job, spec: JobSpec, request: SubmitRequest): Action {
  const { action, cause, rerun } = judgeEdit(job, job.target, draftVersion(job, spec), request);
  if (cause) addVersion(state, job, { spec, generation: job.target.record.generation, cause, actor: request.actor });
  if (rerun) rerunJob(state, job, rerun);
  if (action !== 'none') setGoal(state, job, 'run');
  return action;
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

export function startJob(state: State, job: Job): void {
  if (job.isFinished) rerunJob(state, job, 'all');
  setGoal(state, job, 'run');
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

export function rollBackJob(state: State, job: Job, version: number | undefined, request: RollBackRequest): void {
  const earlier = version === undefined ? versionBefore(job) : job.versions.get(version);
  if (!earlier) {
    const lack = version === undefined ? 'no other version to return to' : `no version ${version}`;
    throw new Refusal('version-not-found', `Job ${job.name} has ${lack}. See \`paceline history ${job.name}\`.`);
  }
  checkRole(state, earlier.policy.role);
  checkServicePorts(state, earlier.spec);
  const rerun = job.isService ? undefined : request.rerun;
  const draft = draftVersion(job, { ...earlier.spec, instances: job.spec.instances });
  if (!job.isService && !rerun && draft.countChangedTasks(job.target) > 0) throw ambiguousChange(job, draft.spec);
  if (rerun === 'unfinished') checkSomethingRuns(job, job.target, draft);
  rollBackTo(state, job, earlier, request.actor);
  if (!rerun) return;
  rerunJob(state, job, rerun);
  setGoal(state, job, 'run');
}

function versionBefore({ record: { rollout }, versions, spec }: Job): Version | undefined {
  if (rollout?.kind === 'update' && rollout.state !== 'done') return versions.get(rollout.fromVersion);
  const failed = rollout?.kind === 'rollback' && rollout.reason ? versions.get(rollout.fromVersion) : undefined;
  const unwanted = failed ? [spec, failed.spec] : [spec];
  return [...versions.values()].findLast((version) => unwanted.every((one) => differsBeyondCount(version.spec, one)));
}
