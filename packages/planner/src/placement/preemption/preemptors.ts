import type { Agent } from '../../cluster/agent.js';
import type { Controls } from '../../controls/controls.js';
import type { JobTable } from '../../jobs/job-table.js';
import type { Job } from '../../jobs/job.js';
import { Attached } from '../../records/attached.js';
import { runSlices, type Sliced } from '../../records/slices.js';
import { Earmark } from '../earmarks/earmark.js';
import { avoidedUntilMs } from '../failures/avoidance.js';
import type { PendingGroup } from '../pending-group.js';
import type { Site, Way } from './appraisal.js';
import { bestFirst, costsMore, jobsOpenTo, ledgerFor, rankSites, Search, type SearchNeeds } from './search.js';
import { findSites } from './sites.js';
import { countVictimsLeft } from './victim-rate.js';
import { hasPreemptibleTasks, isLeaving } from './victims.js';

/** A few milliseconds. */
const SLICES_PER_TURN = 100;
/** Looks at tasks in one group's decisions, which cannot be spread over turns. */
const MAX_VISITS = 3000;
/** Each look at an agent counts as at least this many. */
const VISITS_PER_SITE = 50;
/** Work that found no victims looks again after a millisecond for each so many tasks, times the groups that wait. */
const VISITS_PER_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 60_000;
/** Longer than Mesos takes to offer free room after a REVIVE. */
const OFFER_PATIENCE_MS = 5000;
/** For how long room that was expected, and not offered, counts as another framework's. */
const WITHHELD_MS = 60_000;
/** Every turn follows each of them. */
const MAX_GATHERINGS = 512;
const BAR_AFTER_LOSS_MS = 5 * 60_000;

interface Needs extends SearchNeeds {
  readonly controls: Controls;
  readonly jobs: JobTable;
  /** Brings the counts that disruption budgets go by up to date with what has happened to tasks. */
  reconcileDirty(): void;
}

/** Why work that waits may choose no victims now. */
export type Bar =
  | { readonly cause: 'off' | 'halted' | 'reconciling' | 'rate' }
  | { readonly cause: 'lost' | 'too-soon'; readonly untilMs: number };

/** An earmark that has no victims: it collects the offers that a way counts on, so that the way can be proved. */
interface Gathering {
  readonly way: Way;
  untilMs: number;
  /** Those that it had when it was last looked at. */
  offerIds: readonly string[];
}

/** Decides which waiting work preempts, and where. It costs nothing while preemption is off. */
export class Preemptors {
  readonly #needs: Needs;
  readonly #gatherings = new Map<Earmark, Gathering>();
  readonly #withheldUntilMs = new WeakMap<Agent | Job, number>();
  readonly #looks = new Attached<PendingGroup, { againAtMs: number }>(() => ({ againAtMs: 0 }));
  #round: Sliced | undefined;
  #isRoundDue = false;
  #isReviewDue = false;
  #reconciledSubscriptionId: number | undefined;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  askForReview(): void {
    this.#isReviewDue = this.#isRoundDue = true;
  }

  barOn({ job, waitingSinceMs }: PendingGroup): Bar | undefined {
    const { context, controls } = this.#needs;
    const { nowMs, settings } = context;
    if (settings.preemption === 'off') return { cause: 'off' };
    if (!controls.subscription || !controls.mayLaunch(job.record)) return { cause: 'halted' };
    const lostUntilMs = (job.record.lostPreemptionAtMs ?? -Infinity) + BAR_AFTER_LOSS_MS;
    if (nowMs < lostUntilMs) return { cause: 'lost', untilMs: lostUntilMs };
    const dueAtMs = Math.max(waitingSinceMs, controls.launchingSinceMs) + settings.preemptAfterMs;
    if (nowMs < dueAtMs) return { cause: 'too-soon', untilMs: dueAtMs };
    if (this.#reconciledSubscriptionId !== controls.subscription.id) return { cause: 'reconciling' };
    return countVictimsLeft(this.#needs) === 0 ? { cause: 'rate' } : undefined;
  }

  /** Call after a pass, so that only work that has found no room is left. */
  advance(): void {
    const { context, controls, tasks, preemptions } = this.#needs;
    const isReview = this.#isReviewDue;
    this.#isReviewDue = false;
    preemptions.catchUp();
    if (isReview) preemptions.review();
    for (const [earmark, gathering] of this.#gatherings) this.#follow(earmark, gathering, isReview);
    if (context.settings.preemption === 'off') {
      this.#round = undefined;
      return;
    }
    if (tasks.unheardCount + tasks.reconciler.unanswered === 0)
      this.#reconciledSubscriptionId = controls.subscription?.id;
    if (!this.#round && this.#isRoundDue) [this.#round, this.#isRoundDue] = [this.#searchAll(), false];
    if (this.#round && runSlices(this.#round, SLICES_PER_TURN).done) this.#round = undefined;
    if (this.#round ?? this.#isRoundDue) context.timers.set({ kind: 'next-turn' }, context.nowMs);
  }

  /** Goes through the queue in its order, and then through the work that a limit keeps out of it. */
  *#searchAll(): Sliced {
    const needs = this.#needs;
    const { context, jobs, tasks, placement } = needs;
    const { queue, cluster } = placement;
    if (queue.queuedCount === 0) return;
    // Whether there are grounds goes by a job's pool and priority alone, so the lowest job of each pool stands for it.
    const lowest = new Map<Job['pool'], Job>();
    for (const job of jobs.byId.values())
      if (hasPreemptibleTasks(job, needs) && job.policy.priority < (lowest.get(job.pool)?.policy.priority ?? Infinity))
        lowest.set(job.pool, job);
    if (lowest.size === 0) return;
    const leaves = new Set([...queue.byPool.openLeaves(), ...queue.leaves]);
    let sites: Site[] | undefined;
    for (const group of [...leaves].flatMap(({ groups }) => [...groups.items()])) {
      yield;
      const look = this.#looks.of(group);
      if (context.nowMs < look.againAtMs || !this.#mayLook(group)) continue;
      const search = this.#searchFor(group);
      const hasPrey = jobsOpenTo(group, [...lowest.values()], search.ledger, context.settings.preemption).length > 0;
      for (let left = lowest.size + placement.earmarks.all.size; left > 0; left -= 20) yield;
      if (!hasPrey || this.#countWanted(group, search) <= 0) continue;
      sites ??= yield* findSites(cluster.agents.values(), tasks);
      const ranked = yield* rankSites(sites, (site) => this.#expectedWay(group, search, site));
      const pauseMs = Math.min(LONGEST_PAUSE_MS, (tasks.stored.size * queue.queuedCount) / VISITS_PER_PAUSE_MS);
      if (ranked.length === 0) look.againAtMs = context.nowMs + pauseMs;
      else if (this.#mayLook(group)) this.#decide(group, ranked);
      for (let left = Math.min(SLICES_PER_TURN, ranked.length); left > 0; left--) yield;
    }
  }

  #mayLook(group: PendingGroup): boolean {
    // No victim frees a path or mount disk.
    if (group.template.volumes.some(({ type }) => type !== 'root')) return false;
    return group.state === 'queued' && group.pending.size > group.preempting.size && !this.barOn(group);
  }

  /** A gathering whose victims are yet to be chosen has no room to its name. */
  #searchFor(group: PendingGroup): Search {
    const ledger = ledgerFor(group, this.#needs, (earmark) => this.#isProving(earmark));
    return new Search(group, ledger, this.#needs, countVictimsLeft(this.#needs));
  }

  #isProving(earmark: Earmark): boolean {
    return this.#gatherings.get(earmark)?.way.reason !== undefined;
  }

  #countWanted(group: PendingGroup, search: Search): number {
    const { job, constraints, pending } = group;
    const { placement, preemptions } = this.#needs;
    const gathering = [...this.#gatherings.keys()].filter((earmark) => earmark.job === job);
    if (gathering.some((earmark) => this.#isProving(earmark))) return 0;
    const promised = placement.work.groupsOf(job).reduce((sum, { preempting }) => sum + preempting.size, 0);
    // Beyond one host, where a task may go depends on where the one before it went.
    const goesInTurn = constraints.counting.some(
      ({ constraint: { kind, field } }) => kind !== 'limit' || field !== 'hostname',
    );
    const isBusy = gathering.length > 0 || [...preemptions.all].some(({ record }) => record.jobId === job.id);
    const atOnce = goesInTurn ? Number(!isBusy) : Infinity;
    return Math.min(pending.size - group.preempting.size, atOnce, search.countAdmitted(promised));
  }

  #expectedWay(group: PendingGroup, search: Search, site: Site): Way | undefined {
    const { nowMs } = this.#needs.context;
    const isWithheld = (from: Agent | Job): boolean => nowMs < (this.#withheldUntilMs.get(from) ?? 0);
    if (nowMs < avoidedUntilMs(group, site.agent)) return undefined;
    const own = group.job.roster?.numberOn(site.agent.info.id);
    if (group.job.roster && (own === undefined || !group.pending.has(own) || group.preempting.has(own)))
      return undefined;
    const way = search.wayOn(site, isWithheld(site.agent) ? 'offered' : 'expected');
    // The REVIVE that brought nothing from one agent would have brought this room, if Mesos meant to offer it.
    return way && !way.reason && isWithheld(group.job) ? search.wayOn(site, 'offered') : way;
  }

  /** Everything is worked out again here, in one turn, since the ranking may have taken many. */
  #decide(group: PendingGroup, ranked: Way[]): void {
    const { placement, preemptions } = this.#needs;
    const search = this.#searchFor(group);
    const isBeingProved = (agent: Agent): boolean => placement.earmarks.on(agent).some((one) => this.#isProving(one));
    const starts: [instance: number, way: Way][] = [];
    const instances = this.#instancesWithoutRoom(group);
    let wanted = this.#countWanted(group, search);
    let visits = 0;
    /** No costlier way is taken until this one is proved, since its agent may have room for more. */
    let unproved: Way | undefined;
    const wayOn = (site: Site): Way | undefined => {
      visits += Math.max(VISITS_PER_SITE, site.tasks.length);
      const way = this.#expectedWay(group, search, site);
      if (!way || !isBeingProved(site.agent)) return way;
      if (!unproved || costsMore(unproved, way)) unproved = way;
      return undefined;
    };
    for (const way of bestFirst(ranked, wayOn)) {
      if (wanted <= 0 || (way && unproved && costsMore(way, unproved))) break;
      // A daemon's instance belongs to one agent.
      const instance = way && (group.job.roster?.numberOn(way.site.agent.info.id) ?? instances.next().value);
      if (way && instance !== undefined) {
        const proof = way.reason && search.wayOn(way.site, 'offered');
        const isProved = proof?.reason && !costsMore(proof, way);
        if (isProved) starts.push([instance, proof]);
        else if (this.#gatherings.size >= MAX_GATHERINGS) break;
        else this.#gather(group, instance, way);
        if (isProved || !way.reason) search.take(isProved ? proof : way, 1);
        wanted--;
      }
      if (visits < MAX_VISITS) continue;
      this.#isRoundDue ||= starts.length > 0;
      break;
    }
    for (const [instance, way] of starts) preemptions.start(group, instance, way);
    this.#needs.reconcileDirty();
  }

  *#instancesWithoutRoom({ pending, preempting }: PendingGroup): Generator<number, undefined> {
    for (const instance of pending) if (!preempting.has(instance)) yield instance;
  }

  #gather(group: PendingGroup, instance: number, way: Way): void {
    const { context, placement } = this.#needs;
    const { agent } = way.site;
    const earmark = new Earmark('preemption', group, agent, context.nowMs, instance);
    if (agent.info.holdings.byRole.size > 0) earmark.fixedRole = way.role;
    placement.earmarks.add(earmark, group);
    placement.offers.revive();
    this.#gatherings.set(earmark, { way, untilMs: context.nowMs + OFFER_PATIENCE_MS, offerIds: earmark.offerIds });
  }

  #follow(earmark: Earmark, gathering: Gathering, isReview: boolean): void {
    const { context, placement, preemptions } = this.#needs;
    const { nowMs, settings } = context;
    const { group, agent, instance, offerIds, sinceMs } = earmark;
    const { way } = gathering;
    const isStale = !agent.takesTasks || nowMs >= sinceMs + settings.earmarkTimeoutMs;
    if (instance === undefined || !group?.pending.has(instance) || isStale || !placement.earmarks.all.has(earmark)) {
      this.#endGathering(earmark);
      return;
    }
    if (!isReview && offerIds === gathering.offerIds) return;
    gathering.offerIds = offerIds;
    if (way.site.tasks.some((task) => isLeaving(task, nowMs))) gathering.untilMs = nowMs + OFFER_PATIENCE_MS;
    const isOverdue = nowMs >= gathering.untilMs;
    const mayChoose = way.reason && group.state === 'queued' && !this.barOn(group);
    const proof = mayChoose ? this.#searchFor(group).wayOn(way.site, 'offered') : undefined;
    const isProved = proof?.reason && (isOverdue || !costsMore(proof, way));
    if (!isProved && !isOverdue) return;
    this.#endGathering(earmark);
    this.#isRoundDue = true;
    if (isProved) {
      preemptions.start(group, instance, proof);
      this.#needs.reconcileDirty();
    } else for (const from of [agent, group.job]) this.#withheldUntilMs.set(from, nowMs + WITHHELD_MS);
  }

  #endGathering(earmark: Earmark): void {
    const { earmarks } = this.#needs.placement;
    this.#gatherings.delete(earmark);
    if (earmarks.all.has(earmark)) earmarks.end(earmark);
  }
}
