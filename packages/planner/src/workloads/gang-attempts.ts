// Decides for a gang as a whole: when its attempt is over, and what that means for its members and their outcomes.
import { attemptOf, isMemberOf } from '../jobs/gang.js';
import type { Job } from '../jobs/job.js';
import type { Outcome } from '../jobs/progress.js';
import { withReadableSecrets } from '../placement/needed-secrets.js';
import type { AttemptEnd, AttemptRecord, StopCause } from '../records/stored.js';
import type { Task } from '../tasks/task.js';
import { reconcileDirty } from './instances.js';
import type { WorkloadNeeds } from './needs.js';
import { causeOfLeaving } from './service.js';
import type { Sweeps } from './sweeps.js';
import type { Verdict } from './workload.js';

const ASK_AGAIN_MS = 1000;
/** A new master says nothing of the tasks of an agent that has yet to return, for ten minutes by default. */
const ANSWER_PATIENCE_MS = 60_000;

type Needs = WorkloadNeeds & { readonly sweeps: Sweeps };

/** The first instance holds the back-off of the whole gang, so that it grows whichever member fails. */
export const BACKING_OFF_INSTANCE = 0;

/** Call with the verdict on each task of a gang that ends. */
export function noteMemberEnd(needs: WorkloadNeeds, job: Job, task: Task, verdict: Verdict): void {
  const attempt = attemptOf(job);
  if (!attempt || !isMemberOf(attempt, task)) return;
  if (job.kind === 'batch' && task.status.state === 'succeeded')
    amend(needs, job, { successes: attempt.successes + 1 });
  if (verdict === 'nothing' || verdict === 'succeeded') return;
  // A job that has failed has all its retries again when it is next started.
  const retriesSpent = verdict === 'failed' ? 0 : attempt.retriesSpent + Number(verdict === 'spends-retry');
  amend(needs, job, { isCharged: true, isLast: verdict === 'failed' || undefined, retriesSpent });
  // An instance that counts as succeeded would lose its back-off.
  if (!job.isService && job.progress.outcomeOf(BACKING_OFF_INSTANCE)) {
    needs.jobs.forgetFailures(job, BACKING_OFF_INSTANCE);
    needs.jobs.countOutcomes(job);
  }
  needs.tasks.markDirty(needs.tasks.ensureInstance(job, BACKING_OFF_INSTANCE));
}

export function reviewGang(needs: Needs, job: Job): void {
  const { controls, jobs, tasks, sweeps } = needs;
  if (job.record.heldBack?.length && !awaitsRelease(job)) {
    jobs.save(job, { heldBack: undefined });
    sweeps.rederive(job);
  }
  // Those that are still being built belong to the next attempt.
  const stored = [...tasks.of(job).tasks()].filter(({ isStored }) => isStored);
  const { attempt } = job.record;
  if (attempt && attempt.endedBy === undefined) {
    const members = stored.filter((task) => isMemberOf(attempt, task));
    const endedBy = findEnd(needs, job, attempt, members);
    if (endedBy) amend(needs, job, { endedBy });
    if (endedBy && endedBy !== 'success' && !job.isService) setOutcomes(needs, job, undefined);
  }
  if (!job.isService) settleOutcomes(needs, job);
  const current = job.record.attempt?.endedBy === undefined ? job.record.attempt : undefined;
  // A sweep that has yet to reach a task may have a better cause for its stop.
  const mayStop =
    controls.mayKill && !(job.isSweeping && job.record.goal !== 'run') && !waitsToBecomeGang(needs, job, stored);
  const left = mayStop ? stored.filter((task) => !task.status.stop && !isMemberOf(current, task)) : [];
  for (const task of left) tasks.stop(task, causeFor(needs, job, task));
  reconcileDirty(needs);
}

function amend({ jobs }: WorkloadNeeds, job: Job, changes: Partial<AttemptRecord>): void {
  const { attempt } = job.record;
  if (attempt) jobs.save(job, { attempt: { ...attempt, ...changes } });
}

function causeFor({ controls }: Needs, job: Job, task: Task): StopCause {
  if (controls.isFleetStopping) return 'fleet-stopped';
  return job.isService && mustMove(job, task) ? causeOfLeaving(job, task) : 'gang';
}

/** Until its parents release an update, the whole gang keeps its version. */
const awaitsRelease = ({ record }: Job): boolean => record.awaiting?.what === 'update';

function mustMove(job: Job, task: Task): boolean {
  return awaitsRelease(job) ? task.isOutdatedIn(job) : task.mustLeave(job) || task.isOfOldVersionIn(job);
}

/** Taking a service down is safe only while it can be launched again. */
function mayRestart({ controls, placement }: Needs, job: Job): boolean {
  if (!controls.subscription || !controls.mayLaunch(job.record)) return false;
  for (let instance = 0; instance < job.spec.instances; instance++)
    if (withReadableSecrets.count({ job, template: job.templateFor(instance) }, placement) === 0) return false;
  return true;
}

/** A service that an update has made a gang keeps its tasks, while it has them all, until that update can go ahead. */
function waitsToBecomeGang(needs: Needs, job: Job, stored: readonly Task[]): boolean {
  if (!job.isService) return false;
  const kept = stored.filter(({ isKept }) => isKept);
  if (kept.length !== job.spec.instances || kept.some((task) => isMemberOf(job.record.attempt, task))) return false;
  return !mayRestart(needs, job) || (awaitsRelease(job) && !kept.some((task) => mustMove(job, task)));
}

function findEnd(needs: Needs, job: Job, attempt: AttemptRecord, members: readonly Task[]): AttemptEnd | undefined {
  if (attemptOf(job) !== attempt) return 'change';
  if (attempt.successes === attempt.size) return 'success';
  const isChanged = attempt.size !== job.spec.instances || job.record.goal !== 'run';
  if (members.filter(({ isKept }) => isKept).length + attempt.successes < attempt.size) {
    if (members.some(({ status }) => status.stop?.cause === 'preempted')) return 'preemption';
    return isChanged ? 'change' : 'member';
  }
  if (!job.isService ? isChanged : (isChanged || members.some((task) => mustMove(job, task))) && mayRestart(needs, job))
    return 'change';
  return stopLateMembers(needs, job, attempt, members) ? 'timeout' : undefined;
}

/** Returns whether there were any. */
function stopLateMembers(needs: Needs, job: Job, { launchedAtMs }: AttemptRecord, members: readonly Task[]): boolean {
  const { context, controls, jobs, tasks } = needs;
  const late = members.filter(({ status }) => status.reached !== 'running');
  if (late.length === 0) return false;
  // The last leader's clock may have been ahead.
  if (launchedAtMs > context.nowMs) amend(needs, job, { launchedAtMs: context.nowMs });
  const dueAtMs = launchedAtMs + (job.policy.gang?.startTimeoutMs ?? Infinity);
  // What the store says of a task may be behind, until Mesos has spoken of it in this subscription.
  const isPatient = context.nowMs < Math.max(dueAtMs, controls.launchingSinceMs) + ANSWER_PATIENCE_MS;
  const isKnown =
    controls.subscription && tasks.unheardCount === 0 && !(isPatient && late.some((task) => isAwaited(needs, task)));
  if (context.nowMs < dueAtMs || !isKnown || !controls.mayKill) {
    jobs.markDirtyAt(job, Math.max(dueAtMs, context.nowMs + ASK_AGAIN_MS));
    return false;
  }
  for (const task of late) tasks.stop(task, 'launch-timeout');
  return true;
}

/** One in doubt is asked about again and again, so the answer that counts has come. */
function isAwaited({ tasks }: Needs, { fate, taskId }: Task): boolean {
  return fate === 'live' && tasks.reconciler.awaits(taskId);
}

/** Between two attempts, all instances of a batch gang have the same outcome, or none. */
function settleOutcomes(needs: Needs, job: Job): void {
  const attempt = job.record.attempt;
  if (attempt && attempt.endedBy === undefined) return;
  const { outcomes, spec } = job;
  const hasAllDone = attemptOf(job)?.successes === spec.instances && attempt?.size === spec.instances;
  if (attempt?.isLast) {
    amend(needs, job, { isLast: undefined });
    setOutcomes(needs, job, 'failed');
  } else if (hasAllDone && attempt.endedBy !== 'success') {
    // Every member finished before its KILL arrived.
    amend(needs, job, { endedBy: 'success' });
    setOutcomes(needs, job, 'succeeded');
  } else if (outcomes.succeeded + outcomes.failed < spec.instances) setOutcomes(needs, job, undefined);
}

function setOutcomes({ jobs, sweeps }: Needs, job: Job, outcome: Outcome | undefined): void {
  if (!outcome && job.outcomes.succeeded + job.outcomes.failed === 0) return;
  // Members that were scaled away must not bring their outcome back later.
  const count = Math.max(job.spec.instances, job.record.attempt?.size ?? 0);
  for (let instance = 0; instance < count; instance++) jobs.forgetFailures(job, instance);
  if (outcome)
    for (let instance = 0; instance < job.spec.instances; instance++) jobs.endInstance(job, instance, outcome);
  sweeps.rederive(job);
}
