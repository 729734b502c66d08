import { countUnavailable } from '../jobs/moves.js';
import type { Job } from '../model/job.js';
import type { State } from '../state.js';
import type { Explanation, FailureView } from '../views.js';
import { countsOf, lastFailureView } from './jobs.js';
import { surveyAgents, type Survey } from './obstacles.js';
import { counted, countedDoing } from './words.js';

const NO_SURVEY = { obstacles: [], nearestMiss: undefined };

export function explain(state: State, job: Job): Explanation {
  const atRest = restingReason(job);
  if (atRest) return { waiting: false, reasons: [atRest, ...failureReasons(job)], ...NO_SURVEY };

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
  ];
  if (reasons.length === 0) return { waiting: false, reasons: [progressReason(job)], ...NO_SURVEY };
  const { obstacles, nearestMiss } = survey ?? NO_SURVEY;
  return { waiting: true, reasons: [...reasons, ...failureReasons(job)], obstacles, nearestMiss };
}

function restingReason({ status, name, counts, liveTaskCount }: Job): string | undefined {
  const left = countedDoing(liveTaskCount, 'task', 'has', 'have');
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
  if (restore) return 'The store was restored, and nothing is launched until `paceline recovery confirm`.';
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
  const unplaced = [...moves.surging].filter((instance) => instance.isPending);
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

function doubtReasons({ doubts }: State, { counts, policy, isService }: Job): string[] {
  if (counts.unreachable === 0) return [];
  const unreachable = `${countedDoing(counts.unreachable, 'instance', 'is', 'are')} out of reach`;
  if (doubts.isPaused)
    return [`${unreachable}. So many tasks are that replacing waits for \`paceline recovery confirm\`.`];
  const delayMs = policy.replaceUnreachableAfterMs;
  if (delayMs === Infinity) return [`${unreachable}, and the job says never to replace those.`];
  const proviso = isService ? '' : ' Any that Mesos calls lost, not unreachable, needs a retry for that.';
  return [`${unreachable}, and will be replaced after ${delayMs / 1000} s at most.${proviso}`];
}

function failureReasons(job: Job): string[] {
  const lastFailure = lastFailureView(job);
  return lastFailure ? [`The last failure: ${describe(lastFailure)}`] : [];
}

function describe({ taskId, hostname, reason, message }: Omit<FailureView, 'at'>): string {
  return `${taskId} on ${hostname}: ${(message ?? reason ?? 'no reason given').replace(/\.$/, '')}.`;
}
