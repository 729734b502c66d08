import { fractionOf } from '../pools/standing.js';
import { required } from '../records/assert.js';
import { launchedStatus, Task } from '../tasks/task.js';
import { nextInstanceOf, serveEarmarks, type Earmark } from './earmarks/earmark.js';
import { noteProbe } from './failures/avoidance.js';
import { isBefore, type FitTree } from './fit-tree.js';
import { countAdmitted, countFits } from './fit.js';
import type { Seat } from './gangs/seating.js';
import type { AgentOffers, OfferIndex } from './offer-index.js';
import type { PendingGroup } from './pending-group.js';
import type { Queue } from './queue.js';
import { STACK } from './stack.js';
import type { Surroundings } from './stages.js';

/** How many agents are compared for one placement, once one that fits is known. */
const MAX_CANDIDATES = 32;
/** While jobs compete, one placement takes at most this part of the cluster. */
const PLACEMENTS_PER_CLUSTER = 1000;
/** And at most this part of a limit. */
const PLACEMENTS_PER_LIMIT = 100;

/** The tasks that room was reserved for, in the order of their runs. */
export type Placements = Map<AgentOffers, Task[]>;

/** How many tasks a turn may place. It stops at `share`, but passes that up to `limit` so as to fill an agent. */
export interface Allowance {
  readonly share: number;
  readonly limit: number;
}

/** Gives one instance its volumes on the agent, in place of a task. Returns whether that spent the offers. */
type Settle = (group: PendingGroup, offers: AgentOffers, maySpend: boolean) => boolean;

/** One turn's matching of waiting work with held offers. */
export class Pass {
  readonly placements: Placements = new Map();
  readonly #around: Surroundings;
  readonly #queue: Queue;
  readonly #index: OfferIndex;
  readonly #settle: Settle;
  readonly #beyondShare: number;
  #tasksLeft: number;

  constructor(around: Surroundings, queue: Queue, index: OfferIndex, { share, limit }: Allowance, settle: Settle) {
    this.#settle = settle;
    this.#around = around;
    this.#queue = queue;
    this.#index = index;
    this.#tasksLeft = share;
    this.#beyondShare = limit - share;
  }

  get isSpent(): boolean {
    return this.#tasksLeft <= 0;
  }

  spend(tasks: number): void {
    this.#tasksLeft -= tasks;
  }

  /** A gang cannot be cut to fit the allowance, so it may pass it. Its ACCEPTs hold no other work. */
  reserveGang(seats: readonly Seat<AgentOffers>[]): void {
    // The members that have preempted go first, since they keep to their own room.
    const left = seats.filter(({ group, place }) => {
      const isOwn = (earmark: Earmark): boolean =>
        earmark.isOfPreemption && earmark.group === group && group.pending.has(earmark.instance ?? -1);
      const earmark = place.earmarks.find(isOwn);
      if (earmark) this.#seat(group, place, [earmark]);
      return !earmark;
    });
    for (const { group, place } of left) this.#seat(group, place, []);
    for (const group of new Set(seats.map((seat) => seat.group))) this.#queue.update(group);
    this.#tasksLeft -= seats.length;
  }

  #seat(group: PendingGroup, offers: AgentOffers, earmarks: readonly Earmark[]): void {
    const tasks = this.placements.get(offers) ?? [];
    this.placements.set(offers, tasks);
    this.#addTasks(group, { agent: offers.agent, earmarks }, 1, tasks);
    offers.room.take(group.template.need, 1);
    this.#index.drop(offers);
    if (offers.twin) this.#index.drop(offers.twin);
  }

  /** Places work until none fits the offers. False if the pass ran out first. */
  fill(offers: AgentOffers): boolean {
    const hasOnePool = this.#queue.leaves.size === 1;
    let group = this.#firstGroupFor(offers);
    while (group) {
      if (this.#tasksLeft <= 0) return false;
      const { rank } = group;
      const chosen = this.#choose(group, offers) ?? offers;
      if (chosen === offers) this.#reserve(group, offers);
      else this.#placeInOrder(group, chosen);
      // The groups further ahead did not fit these offers. A task here cannot change that, but one elsewhere can.
      const fromRank = hasOnePool && chosen === offers && !isBefore(group.rank, rank) ? rank : undefined;
      group = offers.isDropped ? undefined : this.#firstGroupFor(offers, fromRank);
    }
    return true;
  }

  /** Places the group's instances until they fit nowhere. False if the pass ran out first. */
  serve(group: PendingGroup): boolean {
    while (group.state === 'queued' && countAdmitted(group, this.#around) > 0) {
      const offers = this.#choose(group, undefined);
      if (!offers) break;
      if (this.#tasksLeft <= 0) return false;
      this.#placeInOrder(group, offers);
    }
    return true;
  }

  /** Work that is further ahead in the queue, and fits the same offers, goes first. */
  #placeInOrder(group: PendingGroup, offers: AgentOffers): void {
    const first = this.#queue.queuedCount > 1 ? (this.#firstGroupFor(offers) ?? group) : group;
    if (first === group) this.#reserve(group, offers);
    else this.#placeInOrder(first, this.#choose(first, offers) ?? offers);
  }

  #firstGroupFor(offers: AgentOffers, fromRank?: readonly number[]): PendingGroup | undefined {
    return this.#queue.first(offers.sizes, (group) => countFits(group, offers, this.#around) > 0, fromRank);
  }

  /** The best offers for the group. With `known` ones that fit, the search is kept short. */
  #choose(group: PendingGroup, known: AgentOffers | undefined): AgentOffers | undefined {
    // A daemon wants every agent, so there is nothing to compare.
    if (known && group.job.roster) return known;
    const { plain, withGpus } = this.#index;
    if (known && !known.isOnGpuAgent) return this.#wouldFill(group, known) ? known : this.#bestIn(plain, group, true);
    return this.#bestIn(plain, group, false) ?? this.#bestIn(withGpus, group, known !== undefined);
  }

  /** True if the job will use all of this agent's room, so comparing agents gains nothing. */
  #wouldFill(group: PendingGroup, { agent, room }: AgentOffers): boolean {
    const { job, template, avoidance } = group;
    const admitted = countAdmitted(group, this.#around);
    const prefersOthers = job.policy.placement === 'spread' || avoidance?.setbacks.has(agent);
    const share = prefersOthers ? admitted / this.#index.size : admitted;
    return share >= room.countFits(template.need);
  }

  /** Packing looks at the fullest agents first and spreading at the emptiest. The first with the best score wins. */
  #bestIn(tree: FitTree<AgentOffers>, group: PendingGroup, hasFallback: boolean): AgentOffers | undefined {
    let best: AgentOffers | undefined;
    let bestScore = Infinity;
    let looked = 0;
    const isEnough = (offers: AgentOffers): boolean => {
      if (countFits(group, offers, this.#around) > 0) {
        const score = STACK.scorers.reduce((sum, scorer) => sum + scorer(group, offers), 0);
        if (score < bestScore) [best, bestScore] = [offers, score];
        if (score === 0) return true;
      }
      return (hasFallback || best !== undefined) && ++looked >= MAX_CANDIDATES;
    };
    tree.find(group.sizes, isEnough, group.job.policy.placement === 'spread');
    return best;
  }

  /** How many of the group's tasks one placement may take before spreading, or another job, gets a say. */
  #fairCount(group: PendingGroup): number {
    const isSpread = group.job.policy.placement === 'spread';
    const spread = isSpread ? countAdmitted(group, this.#around) / this.#index.size : Infinity;
    const shared = this.#queue.queuedCount > 1 ? this.#sliceFor(group) : Infinity;
    return Math.max(1, Math.floor(Math.min(spread, shared)));
  }

  /** A small part of what the group competes for. Jobs are compared by their cpus, and pools by every resource. */
  #sliceFor({ job, template: { need, usage } }: PendingGroup): number {
    const { capacityMilli } = this.#around.cluster;
    let tasks = (capacityMilli.get('cpus') ?? 0) / Math.max(1, usage.cpusMilli) / PLACEMENTS_PER_CLUSTER;
    if (this.#queue.leaves.size > 1)
      tasks = Math.min(tasks, 1 / fractionOf(need, PLACEMENTS_PER_CLUSTER, capacityMilli));
    for (const pool of job.pool.lineage)
      tasks = Math.min(
        tasks,
        pool.countWithinOwnLimit(need, ({ limitMilli }) => limitMilli / PLACEMENTS_PER_LIMIT),
      );
    return tasks;
  }

  #reserve(group: PendingGroup, offers: AgentOffers): void {
    const { template, pending } = group;
    if (template.volumes.length > 0) {
      this.#tasksLeft--;
      group.servedAtMs = this.#around.context.nowMs;
      if (!this.#settle(group, offers, !this.placements.has(offers))) this.#index.resize(offers);
      this.#queue.update(group);
      return;
    }
    const wanted = Math.min(countFits(group, offers, this.#around), pending.size, this.#fairCount(group));
    const count = Math.min(wanted, this.#tasksLeft + this.#beyondShare);
    if (count < wanted && this.placements.size > 0) {
      // What an ACCEPT leaves of an offer comes back only with the next allocation, so the next turn tries it whole.
      this.#tasksLeft = 0;
      return;
    }
    const tasks = this.placements.get(offers) ?? [];
    this.placements.set(offers, tasks);
    if (offers.twin) this.#index.drop(offers.twin);
    this.#addTasks(group, offers, count, tasks);
    this.#tasksLeft -= count;
    group.servedAtMs = this.#queue.servedAtMs = this.#around.context.nowMs;
    this.#around.precedence.noteServed(group);
    noteProbe(group, offers.agent, group.servedAtMs);
    offers.room.take(template.need, count);
    this.#index.resize(offers);
    this.#queue.update(group);
  }

  #addTasks(
    group: PendingGroup,
    { agent, earmarks }: Pick<AgentOffers, 'agent' | 'earmarks'>,
    count: number,
    placed: Task[],
  ): void {
    const { job, template, pending } = group;
    const earmarked = earmarks.length > 0 ? serveEarmarks(earmarks, group, count) : undefined;
    const { context, tasks } = this.#around;
    const { id: jobId, name, execution } = job.record;
    const assignment = { job, version: job.versionOf(template), template };
    const { version } = assignment.version.record;
    const [hostname, launchedAtMs, firstRun] = [agent.info.hostname, context.nowMs, context.runs.next(count)];
    const origin = { jobId, job: name, version, execution, agent, hostname, launchedAtMs, firstRun };
    const status = tasks.writes.shared(launchedStatus(launchedAtMs));
    for (let made = 0; made < count; made++) {
      const instance = required(
        job.roster?.numberOn(agent.info.id) ?? earmarked?.[made] ?? nextInstanceOf(group),
        'a pending instance',
      );
      pending.delete(instance);
      const task = new Task(origin, firstRun + made, instance, status, assignment);
      tasks.add(task, job.kind === 'batch');
      placed.push(task);
    }
  }
}
