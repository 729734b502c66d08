// How waiting work keeps away from the agents where its job has failed. `failures.ts` keeps the facts.
import type { Agent } from '../../cluster/agent.js';
import type { InstanceSet } from '../../jobs/instance-set.js';
import type { Job } from '../../jobs/job.js';

/** Longer than Mesos takes to offer an agent that has room. */
const PATIENCE_MS = 3000;
const FIRST_BAR_MS = 5000;
const LONGEST_BAR_MS = 5 * 60_000;
/** Two tasks that ran and failed, or one launch that failed. */
export const STRIKES_TO_BAR = 2;

/** A job's failures on one agent. */
export interface Setback {
  atMs: number;
  /** Since the job last did well there. */
  strikes: number;
  /** How often the job went back after it was barred, and failed again. */
  relapses: number;
  wasLaunch: boolean;
  /** When the job last sent a probe there. */
  probedAtMs: number | undefined;
}

export interface Avoidance {
  readonly setbacks: ReadonlyMap<Agent, Setback>;
  /** The least `badness` of the agents that should have room now. */
  readonly leastBadness: number;
  /** The job seems sound, and an agent without strikes has room for it or will have. */
  readonly mayWaitForRoom: boolean;
  /** The job has tasks that run, or one has succeeded since its last failure. */
  readonly isWorking: boolean;
}

interface Waiting {
  readonly job: Job;
  readonly pending: InstanceSet;
  readonly waitingSinceMs: number;
  readonly earmarkCount: number;
  readonly avoidance: Avoidance | undefined;
}

export function badness(setback: Setback | undefined): number {
  return setback ? 1 + setback.strikes : 0;
}

export function keepsFailingOn({ avoidance }: Waiting, agent: Agent): boolean {
  return (avoidance?.setbacks.get(agent)?.strikes ?? 0) >= STRIKES_TO_BAR;
}

/** The job's setback on the agent, if it is bad enough to wait for room elsewhere. */
function barOn({ avoidance }: Waiting, agent: Agent): Setback | undefined {
  const setback = avoidance?.mayWaitForRoom ? avoidance.setbacks.get(agent) : undefined;
  return setback && setback.strikes >= STRIKES_TO_BAR ? setback : undefined;
}

/** Until when the work would rather wait for room elsewhere. A batch instance never risks its last retry there. */
export function barredUntilMs(work: Waiting, agent: Agent): number {
  const setback = barOn(work, agent);
  if (!setback) return -Infinity;
  const { job, pending, earmarkCount } = work;
  const { atMs, relapses, probedAtMs = -Infinity } = setback;
  if (job.progress.retriesSpentBy(pending.lowest ?? 0) >= Math.max(1, job.policy.retries)) return Infinity;
  // A launch would end the earmark, and give away the room that it has gathered.
  if (earmarkCount >= pending.size && needsProbe(work, agent)) return Infinity;
  if (probedAtMs > atMs) return probedAtMs + LONGEST_BAR_MS;
  return atMs + Math.min(LONGEST_BAR_MS, FIRST_BAR_MS * 2 ** relapses);
}

/** Whether the job works elsewhere and fails to launch here. After each bar it then sends one task, as a probe. */
export function needsProbe(work: Waiting, agent: Agent): boolean {
  return work.avoidance?.isWorking === true && barOn(work, agent)?.wasLaunch === true;
}

/** Call when the work gets tasks on the agent. A probe bars it again, until that task starts or fails. */
export function noteProbe(work: Waiting, agent: Agent, nowMs: number): void {
  const setback = barOn(work, agent);
  if (setback && needsProbe(work, agent)) setback.probedAtMs = nowMs;
}

/** The same, or until a better agent that has room has had the time to offer it. */
export function avoidedUntilMs(work: Waiting, agent: Agent): number {
  const { avoidance, waitingSinceMs } = work;
  if (!avoidance) return -Infinity;
  const hasBetter = badness(avoidance.setbacks.get(agent)) > avoidance.leastBadness;
  return Math.max(hasBetter ? waitingSinceMs + PATIENCE_MS : -Infinity, barredUntilMs(work, agent));
}
