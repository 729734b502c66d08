// Makes a change to a draft of its job, and counts what the job's workload then intends.
import type { Plan } from '@paceline/api';
import type { Owners } from '../events/owners.js';
import { Job } from '../jobs/job.js';
import { Progress } from '../jobs/progress.js';
import { intersectRanges } from '../jobs/ranges.js';
import type { Version } from '../jobs/version.js';
import type { Sliced } from '../records/slices.js';
import type { JobRecord } from '../records/stored.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import { workloadOf } from '../workloads/kinds.js';
import { findMisplaced, versionsInForce } from '../workloads/misplaced.js';
import { availableAtMs } from '../workloads/service.js';
import { recordUnder, startsRollout } from '../workloads/versions.js';
import type { Intent } from '../workloads/workload.js';
import { canaryPlanText } from './canaries.js';
import { draftInstances } from './daemons.js';
import { awaitingTextOfChange, awaitingTextOfNew } from './dependencies.js';
import { gangPlanText } from './gangs.js';
import { poolsText } from './plan-pools.js';
import { preemptionText } from './plan-preemption.js';
import { haltText, summarise, type Counts, type Verdict } from './plan-wording.js';
import { planTemplate } from './schedules.js';
import { changesBetween, seenWith } from './secrets.js';
import type { Secrets } from './types.js';
import { volumesText } from './why-volumes.js';

export interface Proposal extends Verdict {
  /** The job's next version, as the caller may see it. */
  readonly after: Version;
  /** The change also starts a job that is stopped. */
  readonly resumes: boolean;
  readonly secrets: Secrets;
}

export const NOTHING = { start: 0, replace: 0, stop: 0, keep: 0 };
/** A plan tells what will happen once nothing holds the job back. */
const UNHINDERED = { controls: { mayKill: true, isFleetStopping: false }, notBeforeMs: 0 };
const ROLLED_OUT: Partial<JobRecord> = { rollout: undefined, heldBack: undefined, restartsBelowRun: undefined };
/** A protected fleet still launches for a rollback. */
const ROLLING_BACK = {
  kind: 'rollback',
  state: 'rolling',
  fromVersion: 0,
  startedAtMs: 0,
  baseline: 0,
  failures: 0,
} as const;
/** This many numbers without a task cost about as much as one instance. */
const GAPS_PER_SLICE = 64;

export function* tryOnDraft(owners: Owners, job: Job, proposal: Proposal): Sliced<Plan> {
  const { action, after, secrets } = proposal;
  const { etag } = job;
  const ofJob = owners.tasks.of(job);
  const before = seenWith(secrets, job.target);
  if (after.policy.schedule) {
    const changes = changesBetween(before, after, secrets);
    const { instances, summary } = planTemplate(owners, job, after.spec, proposal);
    return { action, changes, instances, summary: summary + awaitingTextOfNew(owners, after.spec), etag };
  }
  const draft = draftInstances(owners, draftOf(owners, ofJob, proposal), job);
  const rollsOut = startsRollout(ofJob, before, after);
  if (rollsOut) {
    const misplaced = findMisplaced(owners.placement, ofJob, draft, versionsInForce(job));
    draft.record = { ...draft.record, ...ROLLED_OUT, misplaced };
  }
  const own: Counts =
    action === 'none' || draft.record.goal !== 'run'
      ? { ...NOTHING, keep: draft.instanceCount }
      : yield* count(ofJob, draft, proposal, owners.context.nowMs);
  const movesGang = draft.policy.gang !== undefined && own.start + own.replace + own.stop > 0;
  const isRestarted = movesGang && ofJob.presentCount > 0;
  const counts = isRestarted ? { ...own, replace: own.replace + own.keep, keep: 0, standIns: 0 } : own;
  const { start, replace, stop, keep } = counts;
  const rollout = rollsOut ? (proposal.cause === 'rollback' ? ROLLING_BACK : undefined) : job.record.rollout;
  const halt = start + replace > 0 ? haltText(owners, { ...job.record, rollout }) : '';
  const open = draft.record.goal === 'run' ? draft.progress.countOpen(draft.record.instanceNumbers) : 0;
  const surges = replace > 0 && job.isService && !movesGang && draft.policy.update.maxSurge > 0;
  const ofPools = action === 'none' ? '' : poolsText(owners, job, after.spec, { open, surges });
  // Instances that wait already may preempt by the new version's priority and pool.
  const waiting = owners.placement.work
    .groupsOf(job)
    .reduce((sum, group) => sum + group.pending.size - group.preempting.size, 0);
  const victims =
    action === 'none'
      ? ''
      : yield* preemptionText(owners, draft, Math.min(open - ofJob.presentCount, start + waiting), job);
  return {
    action,
    changes: changesBetween(before, after, secrets),
    instances: { start, replace, stop, keep },
    summary:
      summarise(ofJob, draft, proposal, { ...counts, taskless: rollsOut ? counts.taskless : 0 }) +
      (draft.record.goal === 'run' ? awaitingTextOfChange(owners, job, proposal, rollsOut) : '') +
      (action === 'none' ? '' : canaryPlanText(job, draft, rollsOut, replace + (counts.taskless ?? 0))) +
      (movesGang ? gangPlanText(draft, isRestarted) : '') +
      (action === 'none' || draft.record.goal !== 'run'
        ? ''
        : volumesText(owners, after.spec, (number) => draft.wants(number))) +
      ofPools +
      victims +
      halt,
    etag,
  };
}

function draftOf({ pools }: Owners, ofJob: JobTasks, { after, rerun, resumes, secrets }: Proposal): Job {
  const { record, progress, heldBackVersions } = ofJob.job;
  const inUse = [...ofJob.countsByVersion.keys(), ...heldBackVersions].map((version) => seenWith(secrets, version));
  const again = rerun && { execution: record.execution + Number(rerun === 'all'), executionFirstRun: Infinity };
  const remaining = rerun === 'all' ? new Progress() : rerun ? progress.withoutFailures() : progress;
  const goal = resumes ? 'run' : record.goal;
  return new Job({ ...record, ...recordUnder(ofJob, after), ...again, goal }, [...inUse, after], pools, remaining);
}

function* count({ job, instances }: JobTasks, draft: Job, { cause, rerun }: Proposal, nowMs: number): Sliced<Counts> {
  const total = draft.instanceCount;
  // Instances without a task are only numbers, so those that start are counted by their ranges.
  const inBoth = intersectRanges(draft.record.instanceNumbers, job.record.instanceNumbers);
  const wereOpen = job.record.goal === 'run' && rerun !== 'all' ? job.progress.countOpen(inBoth) : 0;
  const start = draft.progress.countOpen(draft.record.instanceNumbers) - wereOpen;
  const isReplacement = (intent: Intent): boolean =>
    intent.kind === 'stop'
      ? intent.cause === 'replaced'
      : intent.kind === 'replace' && intent.task.isOfOldVersionIn(draft);
  // What a rollout under way has yet to replace is not the doing of a change of the count.
  const mayReplace = cause !== 'scale' || rerun !== undefined;
  let [replace, stop, readyLeaving, availableStaying, keptStaying] = [0, 0, 0, 0, 0];
  for (let number = 0; number <= instances.highestNumber; number++) {
    // A task that stands alone is left so, or a look at a plan would make a million objects.
    const alone = instances.aloneAt(number);
    const instance = alone ? { number, tasks: [alone] } : instances.get(number);
    if (instance) {
      const { tasks } = instance;
      const intents = workloadOf(draft).reconcile({ ...UNHINDERED, job: draft, instance, nowMs });
      const stays = draft.wants(number);
      if (rerun === 'all' || !stays) stop += Number(intents.some(({ kind }) => kind === 'stop'));
      else replace += Number(mayReplace && intents.some(isReplacement));
      if (!stays) readyLeaving += Number(tasks.some(({ isReady }) => isReady));
      else availableStaying += Number(tasks.some((task) => availableAtMs(job, task) <= nowMs));
      keptStaying += Number(stays && tasks.some(({ isKept }) => isKept));
    }
    if (instance !== undefined || number % GAPS_PER_SLICE === 0) yield;
  }
  const standIns = job.kind === 'service' ? Math.min(readyLeaving, total - availableStaying) : 0;
  const taskless = total - start - keptStaying;
  return { start, replace, stop, keep: Math.max(0, total - start - replace), standIns, taskless };
}
