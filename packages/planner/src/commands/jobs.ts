// What users can do to a job.
import type { JobFile, JobSpec } from '@paceline/jobspec';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { Refusal } from '../records/refusal.js';
import { awaitStart } from '../workloads/dependencies/holds.js';
import { judgeEdit, type Action, type Rerun } from '../workloads/edits.js';
import { checkGangCount } from '../workloads/gang-size.js';
import { createJob, setGoal } from '../workloads/lifecycle.js';
import { restartOf } from '../workloads/restarts.js';
import { admitRollback, rerunOfRollback } from '../workloads/rollbacks.js';
import { checkScalable } from '../workloads/scaling.js';
import { ensureStartup } from '../workloads/startups.js';
import { admitFile, checkHasOutcomes } from '../workloads/submission.js';
import { addVersion, nextVersion, returnTo } from '../workloads/versions.js';
import { checkEtag, digestOf, isRepeat, rememberRequest } from './requests.js';
import type { RollBackRequest, SubmitRequest } from './types.js';

export function submitJob(owners: Owners, file: JobFile, request: SubmitRequest): { action: Action; job: Job } {
  const existing = owners.jobs.byName.get(file.name);
  // Stored digests were made from a spec with its count in this place, so a retry after an upgrade must be too.
  const { name, kind, description, instances = 1, ...rest } = file;
  const asked = ['submit', { name, kind, description, instances, ...rest }, request.start === true];
  const digest = digestOf(request, request.rerun ? [...asked, request.rerun] : asked);
  if (existing && isRepeat(existing, digest)) return { action: 'none', job: existing };
  request.checkAllowed?.();
  checkEtag(owners, name, request);
  if (existing && request.mustBeNew) {
    throw new Refusal('precondition-failed', `Job ${name} already exists. Update it, or choose another name.`);
  }
  const spec = admitFile(owners, file);
  const job = existing ?? createJob(owners, spec, request.actor);
  const action = existing ? updateJob(owners, job, spec, request) : 'create';
  if (action !== 'none' || request.start) ensureStartup(owners, job);
  rememberRequest(owners, job, digest);
  return { action, job };
}

function updateJob(owners: Owners, job: Job, spec: JobSpec, request: SubmitRequest): Action {
  const change = { spec, generation: job.target.record.generation, actor: request.actor };
  const draft = nextVersion(job, { ...change, cause: 'update' }, owners.context.nowMs);
  const { action, cause, rerun } = judgeEdit(owners.tasks.of(job), job.target, draft, request);
  if (rerun === 'all') owners.jobs.keepFailures(job);
  if (cause) addVersion(owners, job, { ...change, cause });
  if (rerun) rerunJob(owners, job, rerun);
  if (action !== 'none') setGoal(owners, job, 'run');
  return action;
}

export function scaleJob(owners: Owners, job: Job, instances: number, actor: string): void {
  checkScalable(job);
  if (instances === job.spec.instances) return;
  checkGangCount({ ...job.spec, instances });
  const { generation } = job.target.record;
  addVersion(owners, job, { spec: { ...job.spec, instances }, generation, cause: 'scale', actor });
}

export function startJob(owners: Owners, job: Job): void {
  if (job.isFinished) {
    owners.jobs.keepFailures(job);
    rerunJob(owners, job, 'all');
  }
  setGoal(owners, job, 'run');
}

export function startFailed(owners: Owners, job: Job): void {
  checkHasOutcomes(job);
  if (job.outcomes.failed > 0) rerunJob(owners, job, 'unfinished');
  else if (job.isFinished) return;
  setGoal(owners, job, 'run');
}

function rerunJob(owners: Owners, job: Job, rerun: Rerun): void {
  const { context, jobs, backoffs } = owners;
  backoffs.forgetAll(job);
  if (rerun === 'all') {
    jobs.startExecution(job);
    awaitStart(owners, job);
  } else {
    jobs.forgetFailures(job);
    context.step.notices.push({ type: 'rerun-unfinished', job: job.name });
  }
  jobs.update(job, { lastFailure: undefined, restarts: undefined, executionFirstRun: context.runs.next() });
  owners.sweeps.rederive(job);
}

export function restartJob(owners: Owners, job: Job, actor: string): void {
  addVersion(owners, job, restartOf(job, actor));
  setGoal(owners, job, 'run');
}

export function rollBackJob(owners: Owners, job: Job, version: number | undefined, request: RollBackRequest): void {
  const change = returnTo(job, admitRollback(owners, job, version), request.actor);
  const rerun = rerunOfRollback(job, job.target, nextVersion(job, change, owners.context.nowMs), request.rerun);
  if (rerun === 'all') owners.jobs.keepFailures(job);
  addVersion(owners, job, change);
  if (!rerun) return;
  rerunJob(owners, job, rerun);
  setGoal(owners, job, 'run');
}
