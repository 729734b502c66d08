// What each change of a job would do. It is judged by the command's own rules, and then tried on a draft.
import type { Plan } from '@paceline/api';
import type { JobFile, JobSpec } from '@paceline/jobspec';
import { counted } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import type { Sliced } from '../records/slices.js';
import { judgeEdit } from '../workloads/edits.js';
import { checkGangCount } from '../workloads/gang-size.js';
import { checkRestartable, restartOf } from '../workloads/restarts.js';
import { resultOf } from '../workloads/results.js';
import { admitRollback, rerunOfRollback } from '../workloads/rollbacks.js';
import { checkScalable } from '../workloads/scaling.js';
import { admitFile, checkNotDeleting } from '../workloads/submission.js';
import { nextVersion, returnTo, startsRollout, type NewVersion } from '../workloads/versions.js';
import { agentsText, draftInstances } from './daemons.js';
import { awaitingTextOfNew } from './dependencies.js';
import { gangPlanText } from './gangs.js';
import { NOTHING, tryOnDraft } from './plan-drafts.js';
import { poolsText } from './plan-pools.js';
import { draftOfNew, preemptionText } from './plan-preemption.js';
import { secretsText } from './plan-secrets.js';
import { haltText, instanceRestartText } from './plan-wording.js';
import { planTemplate } from './schedules.js';
import { seenWith } from './secrets.js';
import type { JobChangeRequest, PlanOptions, Secrets } from './types.js';
import { volumesText } from './why-volumes.js';

export function* planFor(owners: Owners, file: JobFile, options: PlanOptions = {}): Sliced<Plan> {
  const spec = admitFile(owners, file);
  const job = owners.jobs.byName.get(file.name);
  if (!job && spec.schedule) {
    const plan = planTemplate(owners, job, spec, { action: 'create', resumes: true });
    return {
      action: 'create',
      changes: [],
      ...plan,
      summary: plan.summary + awaitingTextOfNew(owners, spec),
      etag: undefined,
    };
  }
  if (!job) {
    const draft = draftInstances(owners, draftOfNew(owners, spec));
    const count = draft.instanceCount;
    const ofPools = poolsText(owners, undefined, spec, { open: count });
    const victims = yield* preemptionText(owners, draft, count);
    const summary = `Creates it, with ${counted(count, 'instance')}.${agentsText(owners, draft)}${volumesText(owners, spec, (number) => number < count)}${gangPlanText(draft, false)}${awaitingTextOfNew(owners, spec)}${ofPools}${victims}${portsText(owners, spec)}${secretsText(owners, spec)}`;
    const instances = { ...NOTHING, start: count };
    return { action: 'create', changes: [], instances, summary, etag: undefined };
  }

  const { secrets } = options;
  const change = { spec, generation: job.target.record.generation, actor: '' };
  const edited = drafted(owners, job, { ...change, cause: 'update' }, secrets);
  const edit = judgeEdit(owners.tasks.of(job), seenWith(secrets, job.target), edited, options);
  const after = edit.cause === 'update' ? edited : drafted(owners, job, { ...change, cause: 'scale' }, secrets);
  const plan = yield* tryOnDraft(owners, job, { ...edit, after, resumes: edit.action !== 'none', secrets });
  return { ...plan, summary: plan.summary + portsText(owners, spec) + secretsText(owners, spec) + provisoFor(secrets) };
}

export function* planChange(owners: Owners, job: Job, request: JobChangeRequest, secrets?: Secrets): Sliced<Plan> {
  checkNotDeleting(job);
  if (request.type === 'scale') return yield* planScale(owners, job, request.instances, secrets);
  if (request.type === 'rollback') return yield* planRollback(owners, job, request, secrets);
  if (request.instance !== undefined) return planInstanceRestart(owners, job, request.instance);
  const after = drafted(owners, job, restartOf(job, ''), secrets);
  return yield* tryOnDraft(owners, job, { action: 'roll-out', cause: 'restart', after, resumes: true, secrets });
}

function planScale(owners: Owners, job: Job, instances: number, secrets: Secrets): Sliced<Plan> {
  checkScalable(job);
  const { generation } = job.target.record;
  const change = { spec: { ...job.spec, instances }, generation, cause: 'scale', actor: '' } as const;
  checkGangCount(change.spec);
  const action = instances === job.spec.instances ? 'none' : 'scale';
  const after = drafted(owners, job, change, secrets);
  return tryOnDraft(owners, job, { action, cause: 'scale', after, resumes: false, secrets });
}

function* planRollback(
  owners: Owners,
  job: Job,
  request: JobChangeRequest & { type: 'rollback' },
  secrets: Secrets,
): Sliced<Plan> {
  const earlier = admitRollback(owners, job, request.version);
  const [before, after] = [seenWith(secrets, job.target), drafted(owners, job, returnTo(job, earlier, ''), secrets)];
  const rerun = rerunOfRollback(job, before, after, request.rerun);
  const rollsOut = job.record.goal === 'run' && startsRollout(owners.tasks.of(job), before, after);
  const action = rerun === 'all' ? 'run-again' : rerun ? 'run-unfinished' : rollsOut ? 'roll-out' : 'update';
  const plan = yield* tryOnDraft(owners, job, { action, cause: 'rollback', rerun, after, resumes: !!rerun, secrets });
  const target = `version ${earlier.record.version}${resultOf(job, earlier) === 'failed' ? ', which failed' : ''}`;
  return { ...plan, summary: `Returns to ${target}. ${plan.summary}${provisoFor(secrets)}` };
}

function planInstanceRestart(owners: Owners, job: Job, number: number): Plan {
  checkRestartable(job, number);
  const tasks = owners.tasks.of(job).instances.get(number)?.tasks ?? [];
  const replace = Number(tasks.some(({ isKept }) => isKept));
  return {
    action: job.isService ? 'roll-out' : 'run-unfinished',
    changes: [],
    instances: { start: 1 - replace, replace, stop: 0, keep: job.instanceCount - 1 },
    summary:
      instanceRestartText(job, number, replace > 0) + gangPlanText(job, replace > 0) + haltText(owners, job.record),
    etag: job.etag,
  };
}

function drafted({ context }: Owners, job: Job, change: NewVersion, secrets: Secrets): Version {
  return seenWith(secrets, nextVersion(job, change, context.nowMs));
}

function provisoFor(secrets: Secrets): string {
  return secrets === 'ignored' ? ' Environment values were not compared, which needs an admin token.' : '';
}

/** Tells of the service ports that the job does not have yet. */
function portsText({ jobs, servicePorts }: Owners, spec: JobSpec): string {
  const had = jobs.byName.get(spec.name)?.target.record.assignedPorts ?? [];
  const added = (servicePorts.assign(spec) ?? []).filter(([, port]) => !had.some(([, old]) => old === port));
  return added
    .map(([name, port]) => ` The port ${name} gets the service port ${port}, if that is still free.`)
    .join('');
}
