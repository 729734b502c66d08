import type { Agent } from '../../cluster/agent.js';
import type { Offers } from '../../cluster/offers.js';
import type { JobTable } from '../../jobs/job-table.js';
import type { Job } from '../../jobs/job.js';
import type { Template } from '../../jobs/template.js';
import type { Pool } from '../../pools/pool.js';
import { barredUntilMs } from '../failures/avoidance.js';
import { couldTake, countAdmitted } from '../fit.js';
import type { Placements } from '../pass.js';
import type { PendingGroup } from '../pending-group.js';
import type { PendingWork } from '../pending-work.js';
import type { Queue } from '../queue.js';
import { STACK } from '../stack.js';
import type { Surroundings } from '../stages.js';
import { Earmark, type EarmarkCause } from './earmark.js';
import type { Earmarks } from './earmarks.js';
import { earmarkFullAgents } from './for-daemons.js';

const STARVING_AFTER_MS = 60_000;
/** A replacement begins to wait at the end of its back-off, or a moment later. */
const REPLACING_SLACK_MS = 10_000;
/** Work for which no agent was worth an earmark looks again after this time at the earliest. */
const LOOK_AGAIN_MS = 5000;
/** Looks at agents in one turn. */
const MAX_VISITS = 20_000;
/** The time between two reviews, each of which may make that many. */
const REVIEW_MS = 2000;
/** Every pass follows every earmark. Replacements beyond these get theirs within the cap. */
const MAX_EARMARKS = 4096;

interface Needs extends Surroundings {
  readonly offers: Offers;
  readonly jobs: JobTable;
  readonly queue: Queue;
  readonly work: PendingWork;
  readonly earmarks: Earmarks;
}

/** The room that a service's instance had until its task ended. */
export interface FreedRoom {
  readonly job: Job;
  readonly template: Template;
  readonly instance: number;
  readonly agent: Agent;
}

/** Decides who gets an earmark, and where. */
export class EarmarkGrants {
  readonly #around: Needs;
  readonly #freed: FreedRoom[] = [];
  /** The lowest priority of each pool's batch jobs that have tasks. It is looked up once between two reviews. */
  #lowestRunning: Map<Pool, number> | undefined;
  #isReviewDue = false;

  constructor(around: Needs) {
    this.#around = around;
  }

  noteFreed(freed: FreedRoom): void {
    if (this.#freed.length < MAX_EARMARKS && freed.job.wants(freed.instance)) this.#freed.push(freed);
  }

  /** The next `grant` looks at all waiting work, and not only at that of a higher priority. */
  review(): void {
    this.#isReviewDue = true;
    this.#lowestRunning = undefined;
  }

  /** Call before a pass, which would give the freed room away. */
  keepFreedRoom(): void {
    if (this.#freed.length === 0) return;
    const { context, offers, work, earmarks } = this.#around;
    for (const freed of this.#freed.splice(0)) {
      const { job, instance, agent } = freed;
      if (earmarks.all.size >= MAX_EARMARKS || !agent.takesTasks || !earmarks.isInstanceWaiting(job, instance))
        continue;
      if (earmarks.on(agent).some((other) => other.job === job && other.instance === instance)) continue;
      earmarks.add(new Earmark('replacement', freed, agent, context.nowMs, instance), work.groupOf(job, instance));
      offers.revive();
    }
  }

  /** Call after a pass. */
  notePlaced(placements: Placements): void {
    const { earmarks } = this.#around;
    if (earmarks.all.size === 0) return;
    for (const { access, earmarks: there } of placements.keys()) {
      for (const earmark of there) {
        if (earmark.isServed) this.#handOn(earmark);
        // Some of its room went to other tasks, so it waits for those too.
        else if (access !== 'open' && !earmark.isOfPreemption) earmarks.awaitTasks(earmark);
      }
    }
    if (placements.size > 0) earmarks.catchUp();
  }

  /** Goes through the queue in its order. `hasNewWork` says that some has just found no room. */
  grant(hasNewWork: boolean): void {
    const { queue, earmarks, precedence } = this.#around;
    const isReview = this.#isReviewDue;
    this.#isReviewDue = false;
    // Among several pools, one that has ended is given out again at a review, or those with priorities would get them all.
    const hasEnded = earmarks.takeHasEnded() && queue.leaves.size === 1;
    if (!(hasEnded || hasNewWork || isReview) || queue.queuedCount === 0) return;
    if (hasNewWork || isReview)
      for (const group of queue.ofDaemons) earmarkFullAgents(group, MAX_EARMARKS, this.#around);
    const capped = [...earmarks.all].filter(({ instance }) => instance === undefined);
    // The last is the first to give way.
    capped.sort((a, b) => b.priority - a.priority);
    for (const earmark of capped.splice(this.#cap)) earmarks.end(earmark);
    let visits = 0;
    for (const { pool, groups } of queue.byPool.openLeaves()) {
      const lowest = this.#lowestPriorityIn(pool);
      groups.find([], (group) => {
        if (!isReview && group.job.policy.priority <= lowest) return true;
        if (capped.length === this.#cap && !capped.findLast((one) => precedence.outranks(group, one))) return true;
        const cause = this.causeFor(group, lowest);
        if (cause) visits += this.#grantTo(group, cause, capped);
        return visits >= MAX_VISITS;
      });
      if (visits >= MAX_VISITS) return;
    }
  }

  /** Why the group deserves to have room gathered for it, if it does. */
  causeFor(group: PendingGroup, lowest = this.#lowestPriorityIn(group.job.pool)): EarmarkCause | undefined {
    const { job, servedAtMs, waitingSinceMs } = group;
    if (job.roster) return undefined;
    if (job.policy.priority > lowest) return 'priority';
    const failedAtMs = job.isService ? job.record.lastFailure?.atMs : undefined;
    if (waitingSinceMs <= (failedAtMs ?? -Infinity) + job.policy.backoff.maxMs + REPLACING_SLACK_MS)
      return 'replacement';
    if (this.#around.precedence.isBehind(group)) return 'share';
    return this.#around.queue.servedAtMs > servedAtMs + STARVING_AFTER_MS ? 'starved' : undefined;
  }

  get #cap(): number {
    const { context, cluster } = this.#around;
    return Math.max(1, Math.floor(context.settings.earmarkMaxShare * cluster.agentCount));
  }

  /** Of the pool's work that competes for room: that which waits, and batch jobs that run. */
  #lowestPriorityIn(pool: Pool): number {
    const { jobs, tasks, queue } = this.#around;
    if (!this.#lowestRunning) {
      const lowest = (this.#lowestRunning = new Map<Pool, number>());
      for (const job of jobs.byId.values()) {
        const { priority } = job.policy;
        if (job.kind !== 'batch' || job.isFinished || priority >= (lowest.get(job.pool) ?? Infinity)) continue;
        if (tasks.of(job).presentCount > 0) lowest.set(job.pool, priority);
      }
    }
    const last = queue.byPool.of(pool).groups.find([], () => true, true);
    return Math.min(this.#lowestRunning.get(pool) ?? Infinity, last?.job.policy.priority ?? Infinity);
  }

  #wantsMore(group: PendingGroup, cause: EarmarkCause): boolean {
    const { earmarkCount } = group;
    if (earmarkCount >= countAdmitted(group, this.#around)) return false;
    return cause !== 'share' || this.#around.precedence.isBehind(group, earmarkCount + 1);
  }

  /** Keeps `capped` in its order, and returns how many agents it looked at. */
  #grantTo(group: PendingGroup, cause: EarmarkCause, capped: Earmark[]): number {
    const { context, cluster, offers, earmarks, precedence } = this.#around;
    const { priority } = group.job.policy;
    const wantsMore = (): boolean => this.#wantsMore(group, cause);
    const isOutranked = (earmark: Earmark): boolean => precedence.outranks(group, earmark);
    if (!wantsMore() || context.nowMs < group.looksForEarmarkAtMs) return 0;
    for (const agent of this.#agentsFor(group)) {
      const isFull = capped.length === this.#cap;
      const weakest = isFull ? capped.findLast(isOutranked) : undefined;
      const displaced = earmarks.on(agent).find(({ instance }) => instance === undefined) ?? weakest;
      if (!wantsMore() || (displaced ? !isOutranked(displaced) : isFull)) return cluster.agents.size;
      if (displaced) {
        capped.splice(capped.indexOf(displaced), 1);
        earmarks.end(displaced);
      }
      const earmark = new Earmark(cause, group, agent, context.nowMs);
      capped.splice(capped.findLastIndex((other) => other.priority >= priority) + 1, 0, earmark);
      earmarks.add(earmark, group);
      offers.revive();
    }
    if (wantsMore()) group.looksForEarmarkAtMs = context.nowMs + this.#pauseMsFor(group);
    return cluster.agents.size;
  }

  /** Work that has looked in vain for long must not use up the visits of the work behind it. */
  #pauseMsFor({ servedAtMs }: PendingGroup): number {
    const { context, cluster, queue } = this.#around;
    const roundMs = ((queue.queuedCount * cluster.agents.size) / MAX_VISITS) * REVIEW_MS;
    return Math.max(LOOK_AGAIN_MS, Math.min(roundMs, context.nowMs - servedAtMs));
  }

  /** The best first. An agent where the job's earmark timed out comes last. */
  #agentsFor(group: PendingGroup): Agent[] {
    const around = this.#around;
    const { context, cluster, tasks, earmarks, precedence } = around;
    const { job } = group;
    const isTaken = (agent: Agent): boolean =>
      earmarks.on(agent).some((other) => other.instance === undefined && !precedence.outranks(group, other));
    const isOpen = (agent: Agent): boolean =>
      tasks.on(agent).liveCount > 0 &&
      !isTaken(agent) &&
      earmarks.letdownOn(job, agent) !== 'short' &&
      context.nowMs >= barredUntilMs(group, agent) &&
      couldTake(group, agent, around);
    const hasTimedOut = (agent: Agent): number => Number(earmarks.letdownOn(job, agent) === 'timed-out');
    const agents = STACK.postFilter(group, [...cluster.agents.values()].filter(isOpen), around);
    return agents.sort((a, b) => hasTimedOut(a) - hasTimedOut(b));
  }

  /** A large batch job at the head of the queue, or in a pool that is behind, keeps the agent for its next instance, which spares a search. */
  #handOn(earmark: Earmark): void {
    const { context, queue, earmarks } = this.#around;
    const { group, cause, agent, job } = earmark;
    earmarks.end(earmark);
    if (!group || job.kind !== 'batch' || cause === 'starved' || !this.#wantsMore(group, cause)) return;
    if (this.causeFor(group) !== cause || (cause === 'priority' && queue.first([], () => true) !== group)) return;
    if (couldTake(group, agent, this.#around)) earmarks.add(new Earmark(cause, group, agent, context.nowMs), group);
  }
}
