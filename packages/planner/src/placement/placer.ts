import { reviewInstance } from '../jobs/instances.js';
import type { Node } from '../model/node.js';
import { launchedStatus, NO_PORTS, Task } from '../model/task.js';
import type { State } from '../state.js';
import { admitTask } from '../tasks/bookkeeping.js';
import { isKeptFrom } from './earmark.js';
import type { FitTree } from './fit-tree.js';
import type { Lane } from './lane.js';
import { isScraps, type Opening } from './supply.js';
import { awaitOffers, mayUseGpuAgentsAtMs, noteClusterChanges, VISITS_PER_PASS } from './waiting.js';

/** How many agents are compared for one placement, once one that fits is known. */
const MAX_CANDIDATES = 32;
/** While jobs compete, one turn takes at most this part of the cluster. */
const TURNS_PER_CLUSTER = 1000;

/** The tasks that room was reserved for, in the order of their runs. */
export type Placements = Map<Opening, Task[]>;

/**
 * Matches waiting work with held offers until about `maxTasks` are placed. It looks only at what is
 * new: new offers against all waiting work, and new work against all held offers.
 */
export function place(state: State, maxTasks: number): Placements {
  const { queue, supply } = state;
  const pass = new Pass(state, maxTasks);
  noteClusterChanges(state);
  supply.catchUp(state.cluster.offers);
  if (supply.isFilling) return pass.placements;
  for (const opening of supply.fresh) {
    if (!pass.fill(opening)) return pass.placements;
    supply.fresh.delete(opening);
    if (isScraps(opening) && !pass.placements.has(opening)) supply.scraps.push(opening);
  }
  let visits = 0;
  for (const lane of queue.fresh) {
    if (!pass.serve(lane)) break;
    queue.fresh.delete(lane);
    if (lane.state === 'queued') visits += awaitOffers(state, lane);
    if (visits < VISITS_PER_PASS) continue;
    // The rest waits for the next turn, so that events and users are served in between.
    state.timers.add(state.nowMs, () => undefined);
    break;
  }
  return pass.placements;
}

class Pass {
  readonly placements: Placements = new Map();
  readonly #state: State;
  #tasksLeft: number;

  constructor(state: State, maxTasks: number) {
    this.#state = state;
    this.#tasksLeft = maxTasks;
  }

  /** Places work until none fits the opening. False if the pass ran out first. */
  fill(opening: Opening): boolean {
    for (let lane = this.#firstLaneFor(opening); lane; lane = this.#firstLaneFor(opening)) {
      if (this.#tasksLeft <= 0) return false;
      this.#placeInTurn(lane, this.#choose(lane, opening) ?? opening);
    }
    return true;
  }

  /** Places the lane's instances until they fit nowhere. False if the pass ran out first. */
  serve(lane: Lane): boolean {
    while (lane.state === 'queued') {
      const opening = this.#choose(lane, undefined);
      if (!opening) break;
      if (this.#tasksLeft <= 0) return false;
      this.#placeInTurn(lane, opening);
    }
    return true;
  }

  /** Work that is further ahead in the queue, and fits the same opening, goes first. */
  #placeInTurn(lane: Lane, opening: Opening): void {
    const first = this.#state.queue.queuedCount > 1 ? (this.#firstLaneFor(opening) ?? lane) : lane;
    if (first === lane) this.#reserve(lane, opening);
    else this.#placeInTurn(first, this.#choose(first, opening) ?? opening);
  }

  #firstLaneFor(opening: Opening): Lane | undefined {
    return this.#state.queue.first(opening.sizes, (lane) => this.#countFits(lane, opening) > 0);
  }

  #countFits(lane: Lane, opening: Opening): number {
    const { policy, rules } = lane.job;
    if (policy.role !== undefined && policy.role !== opening.role) return 0;
    if (opening.isOnGpuAgent && this.#state.nowMs < mayUseGpuAgentsAtMs(this.#state, lane)) return 0;
    const fits = isKeptFrom(this.#state, lane, opening.node) ? 0 : opening.room.countFits(lane.template.need);
    if (fits === 0) return 0;
    rules.survey(this.#state.cluster.nodes, this.#state.cluster.revision);
    return Math.min(fits, rules.allowance(opening.node, lane.template));
  }

  /** The best opening for the lane. With a `known` one that fits, the search is kept short. */
  #choose(lane: Lane, known: Opening | undefined): Opening | undefined {
    const { plain, withGpus } = this.#state.supply;
    if (known && !known.isOnGpuAgent) return this.#wouldFill(lane, known) ? known : this.#bestIn(plain, lane, true);
    return this.#bestIn(plain, lane, false) ?? this.#bestIn(withGpus, lane, known !== undefined);
  }

  /** Then no other choice packs or spreads better, and taking offers in order lets those behind grow meanwhile. */
  #wouldFill(lane: Lane, opening: Opening): boolean {
    const share =
      lane.job.policy.placement === 'spread' ? lane.pending.size / this.#state.supply.size : lane.pending.size;
    return share >= opening.room.countFits(lane.template.need);
  }

  /** Packing takes the fullest agent. Spreading takes the one with the fewest of the job's tasks, then the emptiest. */
  #bestIn(tree: FitTree<Opening>, lane: Lane, hasFallback: boolean): Opening | undefined {
    const { policy, rules } = lane.job;
    let best: Opening | undefined;
    let looked = 0;
    const isEnough = (opening: Opening): boolean => {
      if (this.#countFits(lane, opening) > 0) {
        const tasksThere = rules.tasksOn(opening.node);
        if (!best || tasksThere < rules.tasksOn(best.node)) best = opening;
        if (tasksThere === 0) return true;
      }
      return (hasFallback || best !== undefined) && ++looked >= MAX_CANDIDATES;
    };
    tree.find(lane.sizes, isEnough, policy.placement === 'spread');
    return best;
  }

  #turnSize(lane: Lane): number {
    const { queue, supply, cluster } = this.#state;
    const spread = lane.job.policy.placement === 'spread' ? lane.pending.size / supply.size : Infinity;
    const clusterTasks = cluster.capacity.cpusMilli / Math.max(1, lane.template.usage.cpusMilli);
    const fair = queue.queuedCount > 1 ? clusterTasks / TURNS_PER_CLUSTER : Infinity;
    return Math.max(1, Math.floor(Math.min(spread, fair)));
  }

  #reserve(lane: Lane, opening: Opening): void {
    const state = this.#state;
    const count = Math.min(this.#countFits(lane, opening), lane.pending.size, this.#turnSize(lane));
    const tasks = this.placements.get(opening) ?? [];
    this.placements.set(opening, tasks);
    for (let made = 0; made < count; made++) tasks.push(reserveTask(state, lane, opening.node));
    this.#tasksLeft -= count;
    lane.servedAtMs = state.queue.servedAtMs = state.nowMs;
    opening.room.take(lane.template.need, count);
    state.supply.resize(opening);
    state.queue.update(lane, true, state.nowMs);
  }
}

function reserveTask(state: State, lane: Lane, node: Node): Task {
  const { job, template } = lane;
  const number = lane.pending.lowest as number;
  lane.pending.delete(number);
  const instance = job.instanceAt(number);
  instance.pendingAs = undefined;
  const launch = {
    run: state.runs.next(),
    jobId: job.record.id,
    job: job.name,
    instance: number,
    version: job.record.version,
    execution: job.record.execution,
    agentId: node.agent.id,
    hostname: node.agent.hostname,
    ports: NO_PORTS,
    launchedAtMs: state.nowMs,
  };
  const task = new Task(launch, state.outbox.shared(launchedStatus(state.nowMs)), node);
  admitTask(state, task, { instance, version: job.target, template });
  reviewInstance(state, instance);
  return task;
}
