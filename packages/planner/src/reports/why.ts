import { countUnavailable } from '../jobs/moves.js';
import { findPortClash } from '../jobs/service-ports.js';
import type { Job } from '../model/job.js';
import type { Task } from '../model/task.js';
import { awaitedTasks } from '../recovery/giving-up.js';
import type { State } from '../state.js';
import type { Explanation, FailureView } from '../views.js';
import { countsOf, lastFailureView } from './jobs.js';
import { surveyAgents, type Survey } from './obstacles.js';
import { counted, countedDoing } from './words.js';

const NO_SURVEY = { obstacles: [], nearestMiss: undefined };
const HEALTH_PATIENCE_MS = 1000;
const MAX_NAMED_TASKS = 5;

export function explain(state: State, job: Job): Explanation {
  const atRest = restingReason(job);
  if (atRest) {
    const awaited = awaitedReasons(state, job);
    return { waiting: awaited.length > 0, reasons: [atRest, ...awaited, ...failureReasons(job)], ...NO_SURVEY };
  }

  const lanes = [...job.lanes.values()].filter((lane) => lane.pending.size > 0);
  const [largest] = lanes.sort((a, b) => b.pending.size - a.pending.size);
  const isWaiting = countsOf(job).pending > 0 || job.moves.ofOldVersion.size + job.moves.surging.size > 0;
  const gate = isWaiting ? gateReason(state, job) : undefined;
  const survey = largest && !gate ? surveyAgents(state, largest) : undefined;
  const unplaced = lanes.reduce((sum, lane) => sum + lane.pending.size, 0);
  const reasons = [
    ...(gate ? [gate] : []),
    ...(survey ? placementReasons(survey, unplaced) : []),
    ...rolloutReasons(job),
    ...backoffReasons(state, job),
    ...doubtReasons(state, job),
    ...executorReasons(state, job),
  ];
  const remarks = remarksOn(state, job);
  if (reasons.length === 0) return { waiting: false, reasons: [progressReason(job), ...remarks], ...NO_SURVEY };
  const { obstacles, nearestMiss } = survey ?? NO_SURVEY;
  return { waiting: true, reasons: [...reasons, ...remarks, ...failureReasons(job)], obstacles, nearestMiss };
}

function restingReason({ status, name, counts, presentTaskCount }: Job): string | undefined {
  const left = countedDoing(presentTaskCount, 'task', 'has', 'have');
  if (status === 'deleting' || status === 'stopping') return `The job is ${status}, and ${left} yet to end.`;
  if (status === 'stopped') return `The job is stopped. \`paceline start ${name}\` resumes it.`;
  if (status === 'succeeded') return 'Every instance has succeeded.';
  if (status === 'failed') return `The job has finished, and ${counted(counts.failed, 'instance')} failed.`;
  return undefined;
}

function progressReason({ counts: { starting, running, ready, stopping } }: Job): string {
  const parts = [
    starting > 0 && `${countedDoing(starting, 'instance', 'is', 'are')} starting.`,
    running > ready && `${countedDoing(running - ready, 'instance', 'has', 'have')} yet to pass the health check.`,
    stopping > 0 && `${countedDoing(stopping, 'instance', 'is', 'are')} stopping.`,
  ];
  return ['Nothing waits for room.', ...parts.filter(Boolean)].join(' ');
}

function gateReason(state: State, job: Job): string | undefined {
  const { restore, launchesPaused, fleet, protectedBy } = state.scheduler;
  if (restore)
    return 'The store was restored or proved old, and nothing is launched until `paceline recovery confirm`.';
  if (launchesPaused) return 'Launches are paused. `paceline resume` lets them go on.';
  if (state.mayLaunch(job)) return state.subscription ? undefined : 'The scheduler is not subscribed to Mesos.';
  const remedy = state.isFleetStopping || fleet.status === 'PROTECTED' ? ' `paceline fleet start` starts it.' : '';
  const failures = protectedBy.slice(-3).map((failure) => ` ${describe(failure)}`);
  const cause = failures.length > 0 ? `, because tasks kept failing to start.${failures.join('')}` : '.';
  return `The fleet is ${fleet.status}${cause}${remedy}`;
}

function placementReasons({ agents, agentsWithRoom, obstacles, nearestMiss }: Survey, unplaced: number): string[] {
  const waiting = countedDoing(unplaced, 'instance', 'waits', 'wait');
  if (agents === 0) return [`${waiting}, and Mesos has shown no agents. Check the agents and the scheduler's roles.`];
  if (agentsWithRoom > 0) return [`${waiting} for offers; ${counted(agentsWithRoom, 'agent')} had room at last sight.`];
  const causes = obstacles.map(({ obstacle, agents }) => `${agents.toLocaleString('en-US')} ${obstacle}`).join(', ');
  return [
    `${waiting} for room. Of ${counted(agents, 'agent')}: ${causes}.`,
    ...(nearestMiss ? [`The nearest miss is ${nearestMiss.hostname}: ${nearestMiss.lacks}.`] : []),
  ];
}

function rolloutReasons(job: Job): string[] {
  const { moves, policy, name, record } = job;
  if (record.rollout?.state === 'failed') {
    return [
      `${record.rollout.reason ?? 'The update failed'}. No task is moved until you submit a corrected job, or run \`paceline rollback ${name}\`.`,
    ];
  }
  const unplaced = [...moves.surging].filter((instance) => instance.pendingAs);
  if (unplaced.length > 0 && !policy.update.inPlaceWhenFull && policy.update.maxUnavailable === 0) {
    return ['A new task needs room before an old one may stop, as maxUnavailable is 0. Raise it to replace in place.'];
  }
  if (moves.waiting.size + moves.surging.size === 0) return [];
  const { maxSurge, maxUnavailable } = policy.update;
  const left = countedDoing(moves.waiting.size + moves.surging.size, 'instance', 'is', 'are');
  const limits = `${moves.surging.size} of ${maxSurge} extra, and ${countUnavailable(job)} of ${maxUnavailable} unavailable`;
  return [`${left} yet to move to new tasks, as those before them become ready: ${limits}.`];
}

function backoffReasons({ nowMs }: State, job: Job): string[] {
  let count = 0;
  let nextAtMs = Infinity;
  for (const { notBeforeMs } of job.instances.values()) {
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

function doubtReasons(state: State, job: Job): string[] {
  const { counts, policy, isService } = job;
  if (counts.unreachable === 0) return job.stoppingTaskCount > 0 ? awaitedReasons(state, job) : [];
  const unreachable = `${countedDoing(counts.unreachable, 'instance', 'is', 'are')} out of reach`;
  const delayMs = policy.replaceUnreachableAfterMs;
  if (delayMs === Infinity) {
    const rule = job.spec.replaceUnreachableAfter
      ? 'the job says never to replace those'
      : 'with no retries none may run twice';
    return [`${unreachable}, and ${rule}.`, ...awaitedReasons(state, job)];
  }
  if (state.doubts.isPaused)
    return [`${unreachable}. So many tasks are that replacing waits for \`paceline recovery confirm\`.`];
  const proviso = isService ? '' : ' Any that Mesos calls lost, not unreachable, needs a retry for that.';
  return [`${unreachable}, and will be replaced after ${delayMs / 1000} s at most.${proviso}`];
}

function executorReasons({ nowMs }: State, job: Job): string[] {
  if (!job.isService || job.counts.running === job.counts.ready) return [];
  const isSilent = ({ seat, status }: Task): boolean => {
    const { executor, healthCheck } = seat?.template.outline ?? {};
    return (
      !!executor &&
      !!healthCheck &&
      status.state === 'running' &&
      status.health === 'unknown' &&
      nowMs > status.sinceMs + HEALTH_PATIENCE_MS
    );
  };
  if (![...job.tasks()].some(isSilent)) return [];
  const cause = 'Mesos runs no health check for a custom executor, and this one has reported no health.';
  return [`${cause} Have the executor run the check, or remove healthCheck.`];
}

function awaitedReasons(state: State, job: Job): string[] {
  const tasks = awaitedTasks(state, ({ jobId }) => jobId === job.record.id);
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

/** What holds nothing up, but is not as the job's file says. */
function remarksOn(state: State, job: Job): string[] {
  const clash = findPortClash(state, job.spec);
  const unknown =
    'Some tasks were adopted after a restore, and their version is unknown. `paceline run` replaces them.';
  return [...(clash === undefined ? [] : [clash]), ...(job.hasUnknownTasksToReplace ? [unknown] : [])];
}

function failureReasons(job: Job): string[] {
  const lastFailure = lastFailureView(job);
  return lastFailure ? [`The last failure: ${describe(lastFailure)}`] : [];
}

function describe({ taskId, hostname, reason, message }: Omit<FailureView, 'at'>): string {
  return `${taskId} on ${hostname}: ${(message ?? reason ?? 'no reason given').replace(/\.$/, '')}.`;
}
