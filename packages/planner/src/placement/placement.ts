import { parseTaskId } from '@paceline/taskbuilder';
import type { Agent } from '../cluster/agent.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Offers } from '../cluster/offers.js';
import type { Rests } from '../cluster/rests.js';
import type { Controls } from '../controls/controls.js';
import type { JobTable } from '../jobs/job-table.js';
import type { PoolTree } from '../pools/pool-tree.js';
import type { Context } from '../records/context.js';
import type { SecretTable } from '../secrets/secret-table.js';
import type { TaskTable } from '../tasks/task-table.js';
import type { Task } from '../tasks/task.js';
import type { VolumeTable } from '../volumes/volume-table.js';
import { ValuesWithRoom } from './constraints/values-with-room.js';
import { Earmarks } from './earmarks/earmarks.js';
import { EarmarkGrants, type FreedRoom } from './earmarks/grants.js';
import { Failures, LONG_MEMORY_MS } from './failures/failures.js';
import { couldHost, couldTake, countAdmitted } from './fit.js';
import { Gangs } from './gangs/gangs.js';
import { Homes } from './homes/homes.js';
import { NamedPorts } from './named-ports.js';
import { mayUseGpuAgentsAtMs } from './offer-filters.js';
import { hasNoCpus, OfferIndex, type AgentOffers } from './offer-index.js';
import { isMeantFor } from './own-agents.js';
import { Pass, type Allowance, type Placements } from './pass.js';
import type { PendingGroup } from './pending-group.js';
import { PendingWork } from './pending-work.js';
import { Borrowing } from './pools/borrowing.js';
import { HeadroomGrants } from './pools/headroom-grants.js';
import { Headroom } from './pools/headroom.js';
import { Precedence } from './pools/precedence.js';
import { Queue } from './queue.js';
import type { Surroundings } from './stages.js';

/** Looks at agents in one pass: about ten milliseconds. */
const VISITS_PER_PASS = 100_000;
const BUSY_HOLD_FACTOR = 5;

interface Needs extends Omit<Surroundings, 'namedPorts' | 'precedence' | 'headroom' | 'borrowing'> {
  readonly offers: Offers;
  readonly rests: Rests;
  readonly jobs: JobTable;
}

/** Matches waiting work with held offers, and says what becomes of either that is left over. */
export class Placement implements Surroundings {
  readonly context: Context;
  readonly controls: Controls;
  readonly cluster: Cluster;
  readonly offers: Offers;
  readonly rests: Rests;
  readonly pools: PoolTree;
  readonly jobs: JobTable;
  readonly tasks: TaskTable;
  readonly secrets: SecretTable;
  readonly volumes: VolumeTable;
  readonly namedPorts: NamedPorts;
  readonly precedence: Precedence = new Precedence(this);
  readonly headroom: Headroom = new Headroom(this);
  readonly borrowing: Borrowing = new Borrowing(this);
  readonly queue: Queue = new Queue(this);
  readonly work: PendingWork;
  readonly index: OfferIndex = new OfferIndex(this);
  readonly failures: Failures = new Failures(this);
  readonly earmarks: Earmarks = new Earmarks(this);
  readonly grants: EarmarkGrants = new EarmarkGrants(this);
  readonly gangs: Gangs = new Gangs(this);
  readonly homes: Homes = new Homes(this);
  readonly #headroomGrants: HeadroomGrants = new HeadroomGrants(this);
  readonly #valuesWithRoom: ValuesWithRoom = new ValuesWithRoom(this);
  readonly #changedAgents = new Set<Agent>();
  /** No waiting work could use these, and they are not worth holding. */
  readonly #leftovers: AgentOffers[] = [];
  /** The work that could borrow no more at the last review. */
  #unableToBorrow: PendingGroup[] = [];
  #isFirstPass = true;
  #isReviewDue = false;

  constructor({ context, controls, cluster, offers, rests, pools, jobs, tasks, secrets, volumes }: Needs) {
    this.context = context;
    this.controls = controls;
    this.cluster = cluster;
    this.offers = offers;
    this.rests = rests;
    this.pools = pools;
    this.jobs = jobs;
    this.tasks = tasks;
    this.secrets = secrets;
    this.volumes = volumes;
    this.namedPorts = new NamedPorts(jobs, tasks);
    this.work = new PendingWork(context, this.queue, this.namedPorts);
  }

  get wantsOffers(): boolean {
    return this.earmarks.all.size > 0 || this.gangs.size > 0 || this.queue.wantsOffers || this.homes.wantsOffers;
  }

  /** Offers that only wait their turn are held for longer, since declining them would just bring them back. */
  get extraHoldMs(): number {
    if (this.#isNewsArriving) return Infinity;
    return this.#hasUntriedWork ? (BUSY_HOLD_FACTOR - 1) * this.context.settings.offerHoldMs : 0;
  }

  /** The rest of an allocation, or of the list of agents, may change where a task belongs. */
  get #isNewsArriving(): boolean {
    return this.offers.areArriving || this.cluster.isListArriving;
  }

  /** Backpressure has kept waiting work from some of the held offers. */
  get #hasUntriedWork(): boolean {
    const { queue, index } = this;
    return queue.queuedCount > 0 && (index.fresh.size + queue.fresh.size > 0 || queue.byPool.hasWokenWork);
  }

  noteChangedAgent(agent: Agent): void {
    this.#changedAgents.add(agent);
    this.homes.noteChangedAgent(agent);
  }

  /** Call while the task is still in its job. */
  noteEnd(task: Task): void {
    const { assignment, status, instance, agent } = task;
    this.earmarks.noteEnd(task);
    this.homes.noteReached(task);
    if (status.state === 'succeeded') this.failures.noteSuccess(task);
    if (assignment?.job.isService && status.reached === 'running' && status.stop?.cause !== 'preempted')
      this.#noteFreed({ job: assignment.job, template: assignment.template, instance, agent });
  }

  /** Has the next pass look at what only time changes. It waits for that, since the queue is up to date only then. */
  askForReview(): void {
    this.#isReviewDue = true;
  }

  /** Reserves room for tasks, and gathers it for those that find none. */
  place(allowance: Allowance): Placements {
    const pass = new Pass(this, this.queue, this.index, allowance, (...choice) => this.homes.settle(...choice));
    this.#unparkForChangedAgents();
    const isReview = this.#isReviewDue;
    this.#prepare();
    if (this.#isNewsArriving) return pass.placements;
    this.homes.place(pass, isReview);
    this.gangs.place(pass, isReview);
    const hasTriedOffers = this.#fillNewOffers(pass) && this.#fillForWokenWork(pass);
    const hasNewWork = hasTriedOffers && this.#serveNewWork(pass);
    if (isReview) this.#reviewPools(hasTriedOffers);
    this.grants.notePlaced(pass.placements);
    this.gangs.gather();
    this.grants.grant(hasNewWork);
    return pass.placements;
  }

  /** Whether work still waits, and what is left of these offers is too small for all of it. */
  isTooSmallForQueue({ sizes }: AgentOffers): boolean {
    return this.queue.byPool.hasAdmittedWork && !this.queue.first(sizes, () => true);
  }

  declineUnusedOffers(): void {
    if (this.#isNewsArriving) return;
    const { pool } = this.cluster;
    const { nowMs, settings } = this.context;
    const leftovers = this.#leftovers.splice(0).flatMap(({ agent, role }) => pool.expireOn(agent.info.id, role));
    this.offers.decline(leftovers, settings.offerRefusalMs);
    this.offers.decline(pool.expire(nowMs - this.extraHoldMs), this.#hasUntriedWork ? 0 : settings.offerRefusalMs);
  }

  #prepare(): void {
    const { queue, index, failures, earmarks, namedPorts } = this;
    if (this.#isFirstPass && !this.cluster.isListArriving) this.#recallFailures();
    if (this.#isReviewDue) for (const part of [failures, this.#valuesWithRoom, this.grants, namedPorts]) part.review();
    failures.prepare();
    this.grants.keepFreedRoom();
    earmarks.catchUp();
    if (this.#isReviewDue) earmarks.review();
    if (this.#isReviewDue) this.#reviewBorrowing();
    this.#isReviewDue = false;
    this.#headroomGrants.keep();
    queue.byPool.wake();
    if ((queue.waiting.size + this.gangs.size > 0 || this.homes.wantsOffers) && namedPorts.catchUp()) {
      index.markAllChanged();
      this.offers.revive();
    }
    this.#valuesWithRoom.prepare(index.catchUp());
  }

  /** No event tells that work may borrow again. */
  #reviewBorrowing(): void {
    const isUnable = (group: PendingGroup): boolean => this.borrowing.countFor(group) === 0;
    for (const group of this.#unableToBorrow) if (!isUnable(group)) this.queue.refresh(group);
    this.#unableToBorrow = this.borrowing.isRestricted ? [...this.queue.waiting].filter(isUnable) : [];
  }

  #noteFreed(freed: FreedRoom): void {
    // Only the first gang in the queue has room kept for it, and an instance with volumes has its own.
    if (freed.job.policy.gang || freed.template.volumes.length > 0) return;
    this.grants.noteFreed(freed);
    this.#headroomGrants.noteFreed(freed);
  }

  /** While offers wait their turn, it is not room that any pool lacks. */
  #reviewPools(hasTriedOffers: boolean): void {
    const leaves = hasTriedOffers ? [...this.queue.leaves] : [];
    this.precedence.review(leaves.flatMap(({ groups }) => groups.find([], () => true) ?? []));
    this.#headroomGrants.review();
  }

  /** Of all that the last leader knew of failures, each job's latest is stored. */
  #recallFailures(): void {
    this.#isFirstPass = false;
    for (const job of this.jobs.byId.values()) {
      const { lastFailure } = job.record;
      if (!lastFailure || job.isFinished || this.context.nowMs >= lastFailure.atMs + LONG_MEMORY_MS) continue;
      const agent = this.cluster.hosts.agentsOn(lastFailure.hostname).find(({ takesTasks }) => takesTasks);
      const instance = parseTaskId(lastFailure.taskId)?.instance;
      if (!agent || instance === undefined) continue;
      this.failures.recall(job, agent, lastFailure.atMs);
      if (job.isService) this.#noteFreed({ job, template: job.target.templateFor(instance), instance, agent });
    }
  }

  /** Tries new offers against all waiting work. False if the pass ran out first. */
  #fillNewOffers(pass: Pass): boolean {
    const { index } = this;
    for (const offers of index.fresh) {
      if (!pass.fill(offers)) return false;
      index.fresh.delete(offers);
      if (!hasNoCpus(offers) || offers.access !== 'open' || pass.placements.has(offers)) continue;
      // A full cluster offers thousands of these at once, and a search would first sort them all.
      index.drop(offers);
      this.#leftovers.push(offers);
    }
    return true;
  }

  /** Tries the held offers again for work that a limit had stopped, and asks for others. False if the pass ran out first. */
  #fillForWokenWork(pass: Pass): boolean {
    const { byPool } = this.queue;
    for (const offers of this.index.all()) {
      if (!byPool.hasWokenWork) break;
      if (!pass.fill(offers)) return false;
    }
    if (byPool.hasWokenWork) this.offers.revive();
    byPool.noteWokenTried();
    return true;
  }

  /** Tries new work against all held offers. Returns whether any is left waiting. */
  #serveNewWork(pass: Pass): boolean {
    const { context, queue } = this;
    let visits = 0;
    for (const group of queue.fresh) {
      if (!(group.job.roster ? this.#serveDaemon(pass, group) : pass.serve(group))) break;
      queue.fresh.delete(group);
      if (group.state === 'queued' || group.avoidance) this.#valuesWithRoom.watch(group);
      if (group.state !== 'queued') continue;
      visits += this.#awaitOffers(group);
      if (visits < VISITS_PER_PASS) continue;
      // The rest waits for the next turn, so that events and users are served in between.
      context.timers.set({ kind: 'next-turn' }, context.nowMs);
      break;
    }
    return visits > 0;
  }

  /** A search for the best agent would pass over all the others again for each instance. */
  #serveDaemon(pass: Pass, group: PendingGroup): boolean {
    for (const offers of this.index.all()) if (isMeantFor(group, offers.agent) && !pass.fill(offers)) return false;
    return true;
  }

  /** Asks for other offers, or parks the group if no agent could ever do. Returns how many agents it looked at. */
  #awaitOffers(group: PendingGroup): number {
    const { cluster, context } = this;
    let visits = group.constraints.dependOnCluster ? cluster.agents.size : 0;
    for (const agent of cluster.agents.values()) {
      visits++;
      if (!couldTake(group, agent, this)) continue;
      if (countAdmitted(group, this) > 0) this.offers.revive();
      const gpusAtMs = cluster.gpuAgentCount > 0 ? mayUseGpuAgentsAtMs(group, cluster) : -Infinity;
      if (gpusAtMs > context.nowMs) context.timers.setNoLaterThan({ kind: 'gpu-wait', jobId: group.job.id }, gpusAtMs);
      return visits;
    }
    this.queue.park(group);
    this.jobs.markDirty(group.job);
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
