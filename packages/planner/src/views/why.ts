import type { Explanation } from '@paceline/api';
import { countedDoing, counted } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import type { Job } from '../jobs/job.js';
import { surveyAgents } from '../placement/explain.js';
import { countWithinCaps } from '../placement/fit.js';
import type { PendingGroup } from '../placement/pending-group.js';
import { isReleased } from '../placement/release.js';
import type { JobTasks } from '../tasks/job-tasks.js';
import type { Task } from '../tasks/task.js';
import { FAILURES_IN_A_LOOP, SOUND_AFTER_MS } from '../workloads/backoffs.js';
import { launchTimeoutMsOf } from '../workloads/launch-timeouts.js';
import { daemonReasons } from './daemons.js';
import { dependencyReasons } from './dependencies.js';
import { gangReasons, gangRemarks } from './gangs.js';
import { drainRemarks } from './holdups.js';
import { countsOf } from './jobs.js';
import { explainTemplate } from './schedules.js';
import { sidecarRemarks } from './sidecars.js';
import { avoidanceRemarks, earmarkReasons, placementReasons } from './why-placement.js';
import { capReasons } from './why-pools.js';
import { preemptionReasons, victimRemarks } from './why-preemption.js';
import { readinessReasons } from './why-readiness.js';
import { rolloutReasons } from './why-rollouts.js';
import { volumeReasons } from './why-volumes.js';
import { describeFailure } from './wording.js';

const SWEEPING =
  'The last change is on its way to the instances, and nothing is launched until it has reached them all.';
const NO_SURVEY = { obstacles: [], nearestMiss: undefined };
const HEALTH_PATIENCE_MS = 1000;
const MAX_NAMED_TASKS = 5;

export function explain(owners: Owners, job: Job): Explanation {
  if (job.isTemplate) {
    const [own, ofParents] = [explainTemplate(owners, job), dependencyReasons(owners, job)];
    return { waiting: own.waiting || ofParents.length > 0, reasons: [...own.reasons, ...ofParents], ...NO_SURVEY };
  }
  const ofJob = owners.tasks.of(job);
  const atRest = restingReason(ofJob);
  if (atRest) {
    const awaited = awaitedReasons(owners, job);
    return { waiting: awaited.length > 0, reasons: [atRest, ...awaited, ...failureReasons(job)], ...NO_SURVEY };
  }
  if (job.isSweeping) return { waiting: true, reasons: [SWEEPING], ...NO_SURVEY };

  // The members of a gang lack room only once they all wait.
  const isOnItsOwnOrWhole = ({ job: { policy } }: PendingGroup): boolean =>
    !policy.gang || owners.placement.gangs.of(job) !== undefined;
  const all = owners.placement.work
    .groupsOf(job)
    .filter((group) => group.pending.size > 0 && isReleased(group) && isOnItsOwnOrWhole(group));
  all.sort((a, b) => b.pending.size - a.pending.size);
  const isCapped = (group: PendingGroup): boolean => countWithinCaps(group, owners.placement) === 0;
  // Parked work would wait even if its cap were raised.
  const groups = all.filter((group) => group.state === 'parked' || !isCapped(group));
  const [largest] = groups;
  const { ofOldVersion, surging } = owners.replacements.of(job);
  const isWaiting = countsOf(owners, job).pending > 0 || ofOldVersion.size + surging.size > 0;
  const halt = isWaiting ? haltReason(owners, job) : undefined;
  const survey = largest && !halt ? surveyAgents(largest, owners.placement) : undefined;
  const unplaced = groups.reduce((sum, { pending }) => sum + pending.size, 0);
  const reasons = [
    ...dependencyReasons(owners, job),
    ...gangReasons(owners, job),
    ...(halt ? [halt] : capReasons(all.filter(isCapped), owners.placement)),
    ...(largest && survey ? placementReasons(largest, survey, unplaced, owners.placement) : []),
    ...daemonReasons(owners, job),
    ...(halt ? [] : volumeReasons(owners, job)),
    ...rolloutReasons(owners, job),
    ...backoffReasons(owners, job),
    ...loopReasons(owners, job),
    ...earmarkReasons(job, owners.placement),
    ...preemptionReasons(owners, job, all[0]),
    ...doubtReasons(owners, job),
    ...executorReasons(owners, job),
    ...readinessReasons(ofJob),
  ];
  const remarks = [
    ...drainRemarks(owners, job),
    ...launchRemarks(owners, job),
    ...gangRemarks(owners, job),
    ...sidecarRemarks(owners, job),
    ...avoidanceRemarks(job, owners.placement),
    ...victimRemarks(owners, job, isWaiting),
    ...remarksOn(owners, job),
  ];
  if (reasons.length === 0) return { waiting: false, reasons: [progressReason(ofJob), ...remarks], ...NO_SURVEY };
  const { obstacles, nearestMiss } = survey ?? NO_SURVEY;
  return { waiting: true, reasons: [...reasons, ...remarks, ...failureReasons(job)], obstacles, nearestMiss };
}

function restingReason({ status, presentCount, job: { name, outcomes } }: JobTasks): string | undefined {
  const left = countedDoing(presentCount, 'task', 'has', 'have');
  if (status === 'deleting' || status === 'stopping') return `The job is ${status}, and ${left} yet to end.`;
  if (status === 'stopped') return `The job is stopped. \`paceline start ${name}\` resumes it.`;
  if (status === 'succeeded') return 'Every instance has succeeded.';
  if (status === 'failed') return `The job has finished, and ${counted(outcomes.failed, 'instance')} failed.`;
  return undefined;
}

function progressReason({ counts: { starting, running, ready, stopping } }: JobTasks): string {
  const parts = [
    starting > 0 && `${countedDoing(starting, 'instance', 'is', 'are')} starting.`,
    running > ready && `${countedDoing(running - ready, 'instance', 'has', 'have')} yet to pass the health check.`,
    stopping > 0 && `${countedDoing(stopping, 'instance', 'is', 'are')} stopping.`,
  ];
  return ['Nothing waits for room.', ...parts.filter(Boolean)].join(' ');
}

function haltReason({ controls }: Owners, job: Job): string | undefined {
  const { restore, launchesPaused, fleet, protectedBy } = controls.record;
  if (restore)
    return 'The store was restored or proved old, and nothing is launched until `paceline recovery confirm`.';
  if (launchesPaused) return 'Launches are paused. `paceline resume` lets them go on.';
  if (controls.mayLaunch(job.record))
    return controls.subscription ? undefined : 'The scheduler is not subscribed to Mesos.';
  const remedy = controls.isFleetStopping || fleet.status === 'PROTECTED' ? ' `paceline fleet start` starts it.' : '';
  const failures = protectedBy.slice(-3).map((failure) => ` ${describeFailure(failure)}`);
  const cause = failures.length > 0 ? `, because tasks kept failing to start.${failures.join('')}` : '.';
  const { handlerFailure } = controls;
  const handler = handlerFailure
    ? ` Its handler has failed ${counted(handlerFailure.attempts, 'time')}: ${handlerFailure.message} The scheduler's log has its output.`
    : '';
  return `The fleet is ${fleet.status}${cause}${handler}${remedy}`;
}

function backoffReasons({ context: { nowMs }, backoffs }: Owners, job: Job): string[] {
  let count = 0;
  let nextAtMs = Infinity;
  for (const { notBeforeMs } of backoffs.of(job).values()) {
    if (notBeforeMs <= nowMs) continue;
    count++;
    nextAtMs = Math.min(nextAtMs, notBeforeMs);
  }
  if (count === 0) return [];
  const seconds = Math.ceil((nextAtMs - nowMs) / 1000);
  return [
    `${countedDoing(count, 'instance', 'is', 'are')} backing off after a failure. The next try is in ${seconds} s.`,
  ];
}

function loopReasons({ backoffs }: Owners, job: Job): string[] {
  const count = backoffs.countLooping(job);
  if (count === 0) return [];
  const cause = `${countedDoing(count, 'instance', 'has', 'have')} failed ${FAILURES_IN_A_LOOP} times in a row or more`;
  const end = `which counts as a crash loop until a task has run for ${SOUND_AFTER_MS / 1000} s`;
  return [`${cause}, ${end}. \`paceline logs ${job.name} --previous\` shows what an earlier task wrote.`];
}

function doubtReasons(owners: Owners, job: Job): string[] {
  const { policy, kind } = job;
  const { counts, stoppingCount } = owners.tasks.of(job);
  if (counts.unreachable === 0) return stoppingCount > 0 ? awaitedReasons(owners, job) : [];
  const unreachable = `${countedDoing(counts.unreachable, 'instance', 'is', 'are')} out of reach`;
  if (job.roster)
    return [`${unreachable}, and a daemon's task is never replaced elsewhere.`, ...awaitedReasons(owners, job)];
  if (policy.persistentVolumes) return [`${unreachable}, and may still be running.`];
  const delayMs = policy.replaceUnreachableAfterMs;
  if (delayMs === Infinity) {
    const rule = job.spec.replaceUnreachableAfter
      ? 'the job says never to replace those'
      : 'with no retries none may run twice';
    return [`${unreachable}, and ${rule}.`, ...awaitedReasons(owners, job)];
  }
  if (owners.doubts.safeguard.isPaused)
    return [`${unreachable}. So many tasks are that replacing waits for \`paceline recovery confirm\`.`];
  const proviso = kind !== 'batch' ? '' : ' Any that Mesos calls lost, not unreachable, needs a retry for that.';
  return [`${unreachable}, and will be replaced after ${delayMs / 1000} s at most.${proviso}`];
}

function executorReasons({ context: { nowMs }, tasks }: Owners, job: Job): string[] {
  const ofJob = tasks.of(job);
  if (!job.isService || ofJob.counts.running === ofJob.counts.ready) return [];
  if (!job.spec.executor && !Object.values(job.spec.overrides ?? {}).some(({ executor }) => executor)) return [];
  const isSilent = ({ assignment, status }: Task): boolean => {
    const { executor, healthCheck } = assignment?.template.outline ?? {};
    return (
      !!executor &&
      !!healthCheck &&
      status.state === 'running' &&
      status.health === 'unknown' &&
      nowMs > status.sinceMs + HEALTH_PATIENCE_MS
    );
  };
  if (![...ofJob.tasks()].some(isSilent)) return [];
  const cause = 'Mesos runs no health check for a custom executor, and this one has reported no health.';
  return [`${cause} Have the executor run the check, or remove healthCheck.`];
}

function awaitedReasons(owners: Owners, job: Job): string[] {
  const tasks = owners.doubts.awaited(({ jobId }) => jobId === job.record.id);
  const [first] = tasks;
  if (!first) return [];
  const names = tasks.slice(0, MAX_NAMED_TASKS).map(({ taskId, hostname }) => `${taskId} on ${hostname}`);
  if (tasks.length > names.length) names.push(`and ${tasks.length - names.length} more`);
  const { goal } = job.record;
  const remedy =
    goal === 'run'
      ? `If a host is gone for good, \`paceline drain ${first.hostname} --force\` gives its tasks up as failed.`
      : `\`paceline ${goal} ${job.name} --force\` gives them up.`;
  return [`These tasks are out of reach, and may still be running: ${names.join(', ')}.`, remedy];
}

function launchRemarks({ context, tasks }: Owners, job: Job): string[] {
  const timeoutMs = launchTimeoutMsOf(job, context);
  if (tasks.of(job).counts.starting === 0 || timeoutMs === Infinity) return [];
  return [`A task that does not run within ${timeoutMs / 1000} s is replaced.`];
}

/** What holds nothing up, but is not as the job's file says. */
function remarksOn(owners: Owners, job: Job): string[] {
  const clash = owners.servicePorts.findClash(job.spec);
  const unknown =
    'Some tasks were adopted after a restore, and their version is unknown. `paceline run` replaces them.';
  return [...(clash === undefined ? [] : [clash]), ...(owners.tasks.of(job).hasUnknownTasksToReplace ? [unknown] : [])];
}

function failureReasons({ record: { lastFailure } }: Job): string[] {
  return lastFailure ? [`The last failure: ${describeFailure(lastFailure)}`] : [];
}
