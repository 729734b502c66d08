import type { HeldOffer } from '@paceline/core';
import type { Agent } from '../../cluster/agent.js';
import type { Offers } from '../../cluster/offers.js';
import type { Job } from '../../jobs/job.js';
import { Attached } from '../../records/attached.js';
import type { Task } from '../../tasks/task.js';
import { barredUntilMs } from '../failures/avoidance.js';
import { couldTake, countAdmitted } from '../fit.js';
import { endingTasksOn, fitsBesideServices } from '../free-room.js';
import { roomOn } from '../offer-index.js';
import type { PendingGroup } from '../pending-group.js';
import type { PendingWork } from '../pending-work.js';
import type { Surroundings } from '../stages.js';
import { inPrecedence, NO_EARMARKS, type Earmark } from './earmark.js';
import { keepOffers, type Kept } from './kept-offers.js';

/** Room that has not come this long after its tasks ended has gone to another framework. */
export const SHORT_PATIENCE_MS = 30_000;
const NOTHING_KEPT: readonly Kept[] = [];

interface Needs extends Surroundings {
  readonly offers: Offers;
  readonly work: PendingWork;
}

/** How an earmark on an agent came to nothing, and until when its job remembers that. */
interface Letdown {
  readonly how: 'short' | 'timed-out';
  readonly untilMs: number;
}

/** Every earmark, from its making to its end, and the offers that it keeps. `grants.ts` says who gets one. */
export class Earmarks {
  readonly #around: Needs;
  readonly #all = new Set<Earmark>();
  readonly #byAgent = new Map<Agent, readonly Earmark[]>();
  /** The agents of which the pool keeps offers. */
  readonly #keeping = new Set<Agent>();
  readonly #letdowns = new Attached<Job, Map<Agent, Letdown>>(() => new Map());
  #hasEnded = false;

  constructor(around: Needs) {
    this.#around = around;
  }

  get all(): ReadonlySet<Earmark> {
    return this.#all;
  }

  on(agent: Agent): readonly Earmark[] {
    return this.#byAgent.get(agent) ?? NO_EARMARKS;
  }

  letdownOn(job: Job, agent: Agent): Letdown['how'] | undefined {
    const letdown = this.#letdowns.of(job).get(agent);
    return letdown && this.#around.context.nowMs < letdown.untilMs ? letdown.how : undefined;
  }

  /** Whether any has ended since the last call. */
  takeHasEnded(): boolean {
    const hasEnded = this.#hasEnded;
    this.#hasEnded = false;
    return hasEnded;
  }

  add(earmark: Earmark, group: PendingGroup | undefined): void {
    const { agent } = earmark;
    this.#all.add(earmark);
    this.#setGroup(earmark, group);
    this.#byAgent.set(agent, [...this.on(agent), earmark]);
    this.awaitTasks(earmark);
    // Until the next pass has sorted them, none of its offers may be declined.
    this.#keep(
      agent,
      this.#around.cluster.pool.offersOn(agent.info.id).map(({ id }) => id),
    );
    this.#noteChange(agent);
  }

  end(earmark: Earmark): void {
    const { agent } = earmark;
    this.#all.delete(earmark);
    if (earmark.group) earmark.group.looksForEarmarkAtMs = 0;
    this.#setGroup(earmark, undefined);
    const others = this.on(agent).filter((other) => other !== earmark);
    if (others.length > 0) this.#byAgent.set(agent, others);
    else this.#byAgent.delete(agent);
    this.#hasEnded = true;
    this.#noteChange(agent);
  }

  /** Has it wait for the tasks that are on its agent now. */
  awaitTasks(earmark: Earmark): void {
    earmark.awaitedCount = endingTasksOn(earmark.agent, this.#around).count;
    earmark.awaitsUpToMs = this.#around.context.nowMs;
    earmark.shortSinceMs = undefined;
  }

  noteEnd(task: Task): void {
    if (this.#all.size === 0) return;
    const wasAwaited = !task.assignment?.job.isService || task.status.stop !== undefined;
    for (const earmark of this.on(task.agent))
      if (wasAwaited && task.launchedAtMs <= earmark.awaitsUpToMs) earmark.awaitedCount--;
  }

  /** The offer index calls this whenever the agent's offers or earmarks have changed. */
  sortOffers(agent: Agent, held: readonly HeldOffer[]): readonly Kept[] {
    if (this.#all.size + this.#keeping.size === 0) return NOTHING_KEPT;
    const earmarks = inPrecedence(this.on(agent));
    const kept = keepOffers(earmarks, held, (totals) => roomOn(agent, totals, this.#around));
    this.#keep(
      agent,
      kept.flatMap(({ access, offerIds }) => (access === 'earmarked' ? offerIds : [])),
    );
    return kept;
  }

  /** Follows each earmark's instance, and ends those that nothing waits for. It is cheap enough for every pass. */
  catchUp(): void {
    for (const earmark of this.#all) {
      const { job, agent, instance } = earmark;
      if (earmark.isOfPreemption) {
        if (!job.isSweeping) this.#follow(earmark);
      } else if (!agent.takesTasks || job.record.goal !== 'run') this.end(earmark);
      // `homes/` follows an instance with volumes, which waits outside the queue.
      else if (job.isSweeping || earmark.cause === 'volume') continue;
      else if (instance === undefined ? this.#isGroupWaiting(earmark) : this.isInstanceWaiting(job, instance))
        this.#follow(earmark);
      else this.end(earmark);
    }
  }

  /** Whether it has no task and may get one, now or after its back-off. */
  isInstanceWaiting(job: Job, instance: number): boolean {
    const { controls, tasks, work } = this.#around;
    if (!job.wants(instance) || !controls.mayLaunch(job.record)) return false;
    if (!job.isSweeping && work.groupOf(job, instance)?.state === 'parked') return false;
    if (job.pool.isLimited && job.pool.stoppedAt(job.templateFor(instance).need)) return false;
    return (
      tasks
        .of(job)
        .instances.get(instance)
        ?.tasks.every(({ status }) => status.givenUp) ?? true
    );
  }

  /** Ends those that can no longer serve, or have taken too long. */
  review(): void {
    const { nowMs, settings } = this.#around.context;
    for (const earmark of this.#all) {
      const { group, agent, job } = earmark;
      if (earmark.isOfPreemption) continue;
      if (nowMs >= earmark.sinceMs + settings.earmarkTimeoutMs) this.giveUp(earmark, 'timed-out');
      else if (!group || job.isSweeping) continue;
      else if (!this.#couldServe(group, agent)) this.end(earmark);
      else if (this.#hasStayedShort(earmark)) this.giveUp(earmark, 'short');
    }
  }

  /** Ends it, and has its job avoid the agent. */
  giveUp(earmark: Earmark, how: Letdown['how']): void {
    const { context, cluster, offers } = this.#around;
    const { job, agent, role } = earmark;
    const letdowns = this.#letdowns.of(job);
    for (const [other, { untilMs }] of letdowns) if (untilMs <= context.nowMs) letdowns.delete(other);
    letdowns.set(agent, { how, untilMs: context.nowMs + context.settings.earmarkTimeoutMs });
    this.end(earmark);
    if (how === 'short' || role === undefined) return;
    // Other frameworks get a chance at them, even if the same agent is chosen again.
    this.#keep(agent, []);
    offers.decline(cluster.pool.expireOn(agent.info.id, role), 0);
  }

  #isGroupWaiting({ group }: Earmark): boolean {
    return group?.state === 'queued' && group.earmarkCount <= countAdmitted(group, this.#around);
  }

  #follow(earmark: Earmark): void {
    const { job, instance } = earmark;
    const group = instance === undefined ? earmark.group : this.#around.work.groupOf(job, instance);
    if (group === earmark.group && (!group || group.template === earmark.template)) return;
    this.#setGroup(earmark, group);
    this.#noteChange(earmark.agent);
  }

  #couldServe(group: PendingGroup, agent: Agent): boolean {
    const around = this.#around;
    const isBarred = around.context.nowMs < barredUntilMs(group, agent);
    return !isBarred && couldTake(group, agent, around) && fitsBesideServices(group.template, agent, around);
  }

  #hasStayedShort(earmark: Earmark): boolean {
    const { context, controls } = this.#around;
    // A task that is lost or called off ends without a word to its agent's earmarks.
    const isAwaiting = earmark.awaitedCount > 0 && endingTasksOn(earmark.agent, this.#around).count > 0;
    earmark.shortSinceMs = isAwaiting || earmark.isCovered ? undefined : (earmark.shortSinceMs ?? context.nowMs);
    return context.nowMs >= Math.max(earmark.shortSinceMs ?? Infinity, controls.launchingSinceMs) + SHORT_PATIENCE_MS;
  }

  #setGroup(earmark: Earmark, group: PendingGroup | undefined): void {
    const instance = earmark.isOfPreemption ? earmark.instance : undefined;
    if (instance !== undefined) {
      earmark.group?.preempting.delete(instance);
      group?.preempting.add(instance);
    }
    if (earmark.group) earmark.group.earmarkCount--;
    if (group) group.earmarkCount++;
    earmark.group = group;
    earmark.template = group?.template ?? earmark.template;
  }

  #keep(agent: Agent, offerIds: readonly string[]): void {
    if (offerIds.length > 0) this.#keeping.add(agent);
    else if (!this.#keeping.delete(agent)) return;
    this.#around.cluster.pool.keep(agent.info.id, offerIds);
  }

  #noteChange(agent: Agent): void {
    const { context, cluster } = this.#around;
    cluster.markOffersChanged(agent);
    context.timers.set({ kind: 'next-turn' }, context.nowMs);
  }
}
