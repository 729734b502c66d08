// What users are told of a gang: its attempt, why it waits, and what a change does to it.
import type { JobView } from '@paceline/api';
import { counted, countedDoing } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import { attemptOf } from '../jobs/gang.js';
import type { Job } from '../jobs/job.js';
import { findShortLimit, isWithinCaps, type WaitingGang } from '../placement/gangs/waiting-gang.js';
import { headroomMilliOf, milliIn } from '../pools/pool.js';
import { amountText, numberText, poolText } from '../pools/wording.js';
import type { AttemptEnd } from '../records/stored.js';

const END_WORDS: Readonly<Record<AttemptEnd, string>> = {
  success: 'every member succeeded',
  member: 'it lost a member',
  timeout: 'a member did not run within the startTimeout',
  preemption: 'it was preempted',
  change: 'the job was changed, stopped or drained',
};

export function gangView({ tasks, placement }: Owners, job: Job): JobView['gang'] {
  if (!job.policy.gang) return undefined;
  const { attempt, execution } = job.record;
  const { presentCount, counts } = tasks.of(job);
  const waiting = placement.gangs.of(job);
  const between = presentCount > 0 ? 'ending' : waiting?.isParked ? 'parked' : waiting ? 'waiting' : 'idle';
  const state = !attempt || attempt.endedBy ? between : counts.starting > 0 ? 'starting' : 'running';
  return { attempt: attempt?.execution === execution ? attempt.number : 0, state };
}

export function gangReasons(owners: Owners, job: Job): string[] {
  if (!job.policy.gang) return [];
  const attempt = attemptOf(job);
  const waiting = owners.placement.gangs.of(job);
  if (waiting) return [waitText(owners, waiting)];
  const { presentCount } = owners.tasks.of(job);
  if (!attempt?.endedBy || presentCount === 0) return [];
  const left = countedDoing(presentCount, 'member', 'has', 'have');
  return [
    `Attempt ${attempt.number} is over, since ${END_WORDS[attempt.endedBy]}. The next waits until ${left} ended.`,
  ];
}

export function gangRemarks({ tasks }: Owners, job: Job): string[] {
  const [attempt, { gang }] = [attemptOf(job), job.policy];
  if (!gang || !attempt || attempt.endedBy) return [];
  const timeout = `The gang is killed unless all its members run within ${gang.startTimeoutMs / 1000} s of the launch.`;
  const provisional = `${countedDoing(attempt.successes, 'member', 'has', 'have')} succeeded, which counts only if all do in attempt ${attempt.number}.`;
  return [...(tasks.of(job).counts.starting > 0 ? [timeout] : []), ...(attempt.successes > 0 ? [provisional] : [])];
}

function waitText({ placement }: Owners, gang: WaitingGang): string {
  const { job, need, members } = gang;
  const who = `The gang of ${members.length}`;
  if (gang.isParked)
    return `${who} would not fit the cluster within its constraints even if nothing else ran. Ask for less, or add agents.`;
  const short = findShortLimit(gang, headroomMilliOf);
  if (short) {
    const { resource, limitMilli, usedMilli } = short.account;
    const limit = `${poolText(short.pool, job.pool)} has a limit of ${numberText(limitMilli)} and uses ${numberText(usedMilli)}`;
    return `${who} needs ${amountText(milliIn(need, resource), resource)} at once, and ${limit}.`;
  }
  if (!isWithinCaps(gang, placement)) return `${who} needs more at once than its pool leaves to it.`;
  const { gatherer } = placement.gangs;
  const waits = `${who} waits until there is room for all its members at once.`;
  if (gatherer === job) return waits;
  if (gang.looksAgainAtMs > 0)
    return `${waits} None is gathered for it, since services and other frameworks leave too little.`;
  return gatherer ? `${waits} Room is gathered for one gang at a time, and ${gatherer.name} goes first.` : waits;
}

/** For a plan that starts, stops or replaces something. It starts with a space, unless it is empty. */
export function gangPlanText({ policy, spec }: Job, hasTasks: boolean): string {
  if (!policy.gang || spec.instances === 0) return '';
  const together = `${counted(spec.instances, 'member')} start together, once there is room for all`;
  return hasTasks
    ? ` It is a gang, so all its tasks are stopped first, and ${together}.`
    : ` It is a gang, so its ${together}.`;
}
