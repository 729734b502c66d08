import type { Agent } from '../cluster/agent.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Offers } from '../cluster/offers.js';
import type { Controls } from '../controls/controls.js';
import type { JobTable } from '../jobs/job-table.js';
import type { Context } from '../records/context.js';
import type { TaskTable } from '../tasks/task-table.js';
import { couldComeFree } from './earmark.js';
import { couldHost, couldTake } from './fit.js';
import { mayUseGpuAgentsAtMs } from './offer-filters.js';
import { hasNoCpus, OfferIndex, type AgentOffers } from './offer-index.js';
import { Pass, type Allowance, type Placements } from './pass.js';
import type { PendingGroup } from './pending-group.js';
import { PendingWork } from './pending-work.js';
import { Queue } from './queue.js';
import { STACK } from './stack.js';
import type { Earmark, Surroundings } from './stages.js';

/** Looks at agents in one pass: about ten milliseconds. */
const VISITS_PER_PASS = 100_000;
const BUSY_HOLD_FACTOR = 5;
const STARVING_AFTER_MS = 60_000;
const ANY_SIZE = [Infinity, Infinity, Infinity, Infinity];

interface Needs extends Omit<Surroundings, 'earmark'> {
  readonly offers: Offers;
  readonly jobs: JobTable;
}

/** Matches waiting work with held offers, and says what becomes of either that is left over. */
export class Placement implements Surroundings {
  readonly context: Context;
  readonly controls: Controls;
  readonly cluster: Cluster;
  readonly tasks: TaskTable;
  earmark: Earmark | undefined = undefined;
  readonly queue: Queue = new Queue(this);
  readonly work: PendingWork;
  readonly index: OfferIndex;
  readonly #offers: Offers;
  readonly #jobs: JobTable;
  readonly #changedAgents = new Set<Agent>();
  /** No waiting work could use these, and they are not worth holding. */
  readonly #leftovers: AgentOffers[] = [];

  constructor({ context, controls, cluster, tasks, offers, jobs }: Needs) {
    this.context = context;
    this.controls = controls;
    this.cluster = cluster;
    this.tasks = tasks;
    this.#offers = offers;
    this.#jobs = jobs;
    this.work = new PendingWork(context, this.queue);
    this.index = new OfferIndex(cluster, tasks);
  }

  /** Offers that only wait their turn are held for longer, since declining them would just bring them back. */
  get extraHoldMs(): number {
    if (this.#isNewsArriving) return Infinity;
    return this.#hasUntriedWork ? (BUSY_HOLD_FACTOR - 1) * this.context.settings.offerHoldMs : 0;
  }

  /** The rest of an allocation, or of the list of agents, may change where a task belongs. */
  get #isNewsArriving(): boolean {
    return this.#offers.areArriving || this.cluster.isListArriving;
  }

  /** Backpressure has kept waiting work from some of the held offers. */
  get #hasUntriedWork(): boolean {
    return this.queue.queuedCount > 0 && this.index.fresh.size + this.queue.fresh.size > 0;
  }

  noteChangedAgent(agent: Agent): void {
    this.#changedAgents.add(agent);
  }

  /**
   * Reserves room for tasks. It looks only at what is new: new offers against all waiting work, and new work against
   * all held offers.
   */
  place(allowance: Allowance): Placements {
    const { queue, index } = this;
    const pass = new Pass(this, queue, index, allowance);
    this.#unparkForChangedAgents();
    index.catchUp();
    if (this.#isNewsArriving) return pass.placements;
    for (const offers of index.fresh) {
      if (!pass.fill(offers)) return pass.placements;
      index.fresh.delete(offers);
      if (!hasNoCpus(offers) || pass.placements.has(offers)) continue;
      // A full cluster offers thousands of these at once, and a search would first sort them all.
      index.drop(offers);
      this.#leftovers.push(offers);
    }
    let visits = 0;
    for (const group of queue.fresh) {
      if (!pass.serve(group)) break;
      queue.fresh.delete(group);
      if (group.state === 'queued') visits += this.#awaitOffers(group);
      if (visits < VISITS_PER_PASS) continue;
      // The rest waits for the next turn, so that events and users are served in between.
      this.context.timers.set({ kind: 'next-turn' }, this.context.nowMs);
      break;
    }
    return pass.placements;
  }

  /** Whether work still waits, and what is left of these offers is too small for all of it. */
  isTooSmallForQueue({ sizes }: AgentOffers): boolean {
    return this.queue.queuedCount > 0 && !this.queue.first(sizes, () => true);
  }

  declineUnusedOffers(): void {
    if (this.#isNewsArriving) return;
    const { pool } = this.cluster;
    const { nowMs, settings } = this.context;
    const leftovers = this.#leftovers.splice(0).flatMap(({ agent, role }) => pool.expireOn(agent.info.id, role));
    this.#offers.decline(leftovers, settings.offerRefusalMs);
    this.#offers.decline(pool.expire(nowMs - this.extraHoldMs), this.#hasUntriedWork ? 0 : settings.offerRefusalMs);
  }

  /** Ends an earmark that has served or can no longer, and makes one for the first work that is starving. */
  reviewEarmark(): void {
    const { earmark, queue, cluster } = this;
    const { nowMs } = this.context;
    if (earmark) {
      const { group, agent, sinceMs } = earmark;
      if (group.job.isSweeping) return;
      const isWaiting = group.state === 'queued' && group.servedAtMs < sinceMs;
      if (isWaiting && couldTake(group, agent, this) && couldComeFree(group, agent, this)) return;
      group.servedAtMs = nowMs;
      this.earmark = undefined;
      cluster.markOffersChanged(agent);
      this.#offers.revive();
    }
    const group = queue.first(ANY_SIZE, ({ servedAtMs }) => queue.servedAtMs > servedAtMs + STARVING_AFTER_MS);
    if (!group) return;
    const takers = [...cluster.agents.values()].filter((one) => couldTake(group, one, this));
    const agent = STACK.postFilter(group, takers, this);
    if (agent) this.earmark = { group, agent, sinceMs: nowMs };
    else group.servedAtMs = nowMs;
  }

  /** Asks for other offers, or parks the group if no agent could ever do. Returns how many agents it looked at. */
  #awaitOffers(group: PendingGroup): number {
    const { cluster, context } = this;
    let visits = group.constraints.dependOnCluster ? cluster.agents.size : 0;
    for (const agent of cluster.agents.values()) {
      visits++;
      if (!couldTake(group, agent, this)) continue;
      this.#offers.revive();
      const gpusAtMs = cluster.gpuAgentCount > 0 ? mayUseGpuAgentsAtMs(group, cluster) : -Infinity;
      if (gpusAtMs > context.nowMs) context.timers.setNoLaterThan({ kind: 'gpu-wait', jobId: group.job.id }, gpusAtMs);
      return visits;
    }
    this.queue.park(group);
    this.#jobs.markDirty(group.job);
    return visits;
  }

  #unparkForChangedAgents(): void {
    if (this.#changedAgents.size === 0) return;
    const takers = [...this.#changedAgents].filter((agent) => agent.takesTasks);
    this.#changedAgents.clear();
    // With too many to compare now, every group is tried again, which is spread over several passes.
    const isLargeChange = takers.length * this.queue.waiting.size > VISITS_PER_PASS;
    for (const group of this.queue.waiting) {
      const isRebalanced = group.constraints.dependOnCluster && this.tasks.of(group.job).instances.size > 0;
      const mayBeHelped = (): boolean => isLargeChange || takers.some((agent) => couldHost(group, agent, this));
      if (isRebalanced || (group.state === 'parked' && mayBeHelped())) this.queue.refresh(group);
    }
  }
}
