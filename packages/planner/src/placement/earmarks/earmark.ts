// What an earmark is, and who may use the offers that it keeps. `earmarks.ts` makes and ends them.
import { RESOURCE_PARTS } from '@paceline/core';
import type { Need, Room } from '@paceline/taskbuilder';
import type { Agent } from '../../cluster/agent.js';
import type { Job } from '../../jobs/job.js';
import type { Template } from '../../jobs/template.js';
import type { PendingGroup } from '../pending-group.js';
import type { Precedence } from '../pools/precedence.js';

export type EarmarkCause =
  'replacement' | 'priority' | 'share' | 'starved' | 'preemption' | 'daemon' | 'gang' | 'volume';

/** Room on one agent, in one role, that is kept for one instance. */
export class Earmark {
  readonly cause: EarmarkCause;
  readonly job: Job;
  readonly agent: Agent;
  readonly sinceMs: number;
  /** Set if the room is this instance's own, which the cap does not limit. Otherwise it is for any of the group. */
  readonly instance: number | undefined;
  template: Template;
  /** Undefined while the instance backs off, or while its launch is in doubt. */
  group: PendingGroup | undefined = undefined;
  /** For a job without a role, the one whose offers come nearest. */
  role: string | undefined = undefined;
  /** The role that a preemption has made room in, if the agent has reservations. */
  fixedRole: string | undefined = undefined;
  /** Tasks were preempted for it, so no other work may take its room. */
  isSealed = false;
  /** What is kept for the earmarks of its agent and role, and whether that is enough for them all. */
  offerIds: readonly string[] = [];
  isCovered = false;
  /** How many tasks that were launched by `awaitsUpToMs` have yet to end. */
  awaitedCount = 0;
  awaitsUpToMs = 0;
  /** Since when the instance has waited with no task left to wait for. */
  shortSinceMs: number | undefined = undefined;
  /** It got its task in this pass. */
  isServed = false;

  constructor(
    cause: EarmarkCause,
    { job, template }: Pick<Earmark, 'job' | 'template'>,
    agent: Agent,
    nowMs: number,
    instance?: number,
  ) {
    this.cause = cause;
    this.job = job;
    this.template = template;
    this.agent = agent;
    this.sinceMs = nowMs;
    this.instance = instance;
  }

  get priority(): number {
    return this.job.policy.priority;
  }

  /** Its preemption's task has been launched, and is counted as such, but Mesos may not have seen the ACCEPT. */
  get isForLaunchInDoubt(): boolean {
    return this.isOfPreemption && !this.group;
  }

  /** While its instance backs off, other work may use what its offers have to spare. */
  get sharesSurplus(): boolean {
    return !this.group && !this.isSealed;
  }

  /** It is made and ended in `preemption/`, and may have yet to get victims. */
  get isOfPreemption(): boolean {
    return this.cause === 'preemption';
  }
}

export const NO_EARMARKS: readonly Earmark[] = [];

/**
 * One agent's earmarks, with the first to get its room first. Those that are sealed come before all others.
 * Priority counts only within a pool, so the pools take turns, and one that wants more than its own room back comes
 * last. Earmarks that tie stay in the order of their making.
 */
export function inPrecedence(earmarks: readonly Earmark[]): readonly Earmark[] {
  if (earmarks.length < 2) return earmarks;
  const wantsMore = ({ instance }: Earmark): boolean => instance === undefined;
  const last = earmarks.find(wantsMore)?.job.pool;
  const pools = [...new Set(earmarks.map(({ job }) => job.pool))];
  const turnOf = ({ job }: Earmark): number => (job.pool === last ? pools.length : pools.indexOf(job.pool));
  const sealed = earmarks.filter(({ isSealed }) => isSealed);
  const others = earmarks
    .filter(({ isSealed }) => !isSealed)
    .sort((a, b) => turnOf(a) - turnOf(b) || b.priority - a.priority || Number(wantsMore(a)) - Number(wantsMore(b)));
  return [...sealed, ...others];
}

/** Who may use some offers: any work, any work that leaves the earmarks their room, only the earmarks' own, or none. */
export type Access = 'open' | 'surplus' | 'earmarked' | 'closed';

export interface EarmarkedRoom {
  readonly access: Access;
  /** Those of the agent and role, by precedence. */
  readonly earmarks: readonly Earmark[];
  readonly room: Room;
}

/** Work that outranks an earmark takes no notice of it. */
export function countBesideEarmarks(
  group: PendingGroup,
  { access, earmarks, room }: EarmarkedRoom,
  precedence: Precedence,
): number {
  if (access === 'open') return Infinity;
  if (access === 'closed') return 0;
  const isOwn = (earmark: Earmark): boolean => earmark.group === group && !earmark.isServed;
  const isInTheWay = (earmark: Earmark): boolean =>
    earmark.group !== group &&
    !precedence.outranks(group, earmark) &&
    // The next instance of a group that has just been served may be about to get an earmark.
    (!earmark.isServed || earmark.group?.pending.size !== 0);
  if (!earmarks.some(isInTheWay)) return Infinity;

  const ownAt = earmarks.findIndex(isOwn);
  if (ownAt < 0 && access !== 'surplus') return 0;
  const ahead = (ownAt < 0 ? earmarks : earmarks.slice(0, ownAt)).filter((one) => isInTheWay(one) && !one.isServed);
  if (!ahead.every((earmark) => earmark.sharesSurplus)) return 0;
  const rest = room.copy();
  for (const { template } of ahead) rest.take(template.need, 1);
  const count = Math.max(0, rest.countFits(group.template.need));
  return ownAt < 0 ? count : Math.min(count, earmarks.filter(isOwn).length);
}

/** Call when the group gets this many tasks on the earmarks' agent. Returns the instances that go first. */
export function serveEarmarks(earmarks: readonly Earmark[], group: PendingGroup, count: number): number[] {
  const served = earmarks.filter((earmark) => earmark.group === group && !earmark.isServed).slice(0, count);
  for (const earmark of served) earmark.isServed = true;
  return served.flatMap(({ instance }) => (instance !== undefined && group.pending.has(instance) ? instance : []));
}

/** The instance to place where no earmark names one. Those that have preempted keep to their own room if they can. */
export function nextInstanceOf({ pending, preempting }: PendingGroup): number | undefined {
  if (preempting.size > 0) for (const instance of pending) if (!preempting.has(instance)) return instance;
  return pending.lowest;
}

/** What the earmarks need in all, and then what they need of each part that some of them keep to. */
export function needsOfAll(earmarks: readonly Earmark[]): [inAll: Need, ...inParts: Need[]] {
  const needs = earmarks.map(({ template }) => template.need);
  const inParts = RESOURCE_PARTS.flatMap((part) => {
    const own = needs.filter((need) => need.part === part);
    return own.length > 0 ? { ...sumOf(own), part } : [];
  });
  return [sumOf(needs), ...inParts];
}

function sumOf(needs: readonly Need[]): Need {
  const scalars = new Map<string, number>();
  for (const { name, milli } of needs.flatMap((need) => need.scalarsMilli))
    scalars.set(name, milli + (scalars.get(name) ?? 0));
  return {
    scalarsMilli: [...scalars].map(([name, milli]) => ({ name, milli })),
    revocableCpusMilli: needs.reduce((sum, need) => sum + need.revocableCpusMilli, 0),
    dynamicPorts: needs.reduce((sum, need) => sum + need.dynamicPorts, 0),
    staticPorts: needs.flatMap((need) => need.staticPorts),
  };
}
