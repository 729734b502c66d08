import { reviewInstance } from '../jobs/instances.js';
import type { Node } from '../model/node.js';
import { launchedStatus, NO_PORTS, Task } from '../model/task.js';
import type { State } from '../state.js';
import { admitTask } from '../tasks/bookkeeping.js';
import type { FitTree } from './fit-tree.js';
import type { Lane } from './lane.js';
import type { Opening } from './supply.js';

/** Work without GPUs waits this long, more than one allocation interval, for an agent without them. */
const GPU_PATIENCE_MS = 1500;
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
  for (const lane of queue.fresh) lane.job.rules.survey(state.cluster.nodes, state.cluster.revision);
  for (const opening of supply.fresh) {
    if (!pass.fill(opening)) return pass.placements;
    supply.fresh.delete(opening);
  }
  for (const lane of queue.fresh) {
    if (!pass.serve(lane)) break;
    queue.fresh.delete(lane);
    if (lane.state === 'queued') awaitOffers(state, lane);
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
    const fits = opening.room.countFits(lane.template.need);
    return fits === 0 ? 0 : Math.min(fits, rules.allowance(opening.node));
  }

  /** The best opening for the lane. With a `known` one that fits, the search is kept short. */
  #choose(lane: Lane, known: Opening | undefined): Opening | undefined {
    const { plain, withGpus } = this.#state.supply;
    if (known && !known.isOnGpuAgent) return this.#bestIn(plain, lane, true);
    return this.#bestIn(plain, lane, false) ?? this.#bestIn(withGpus, lane, known !== undefined);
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
  instance.isPending = false;
  const launch = {
    run: state.nextRun(),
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

function mayUseGpuAgentsAtMs({ cluster }: State, lane: Lane): number {
  const hasChoice = lane.template.usage.gpusMilli === 0 && cluster.gpuAgentCount < cluster.agentCount;
  return hasChoice ? lane.waitingSinceMs + GPU_PATIENCE_MS : -Infinity;
}

function couldTake(node: Node, { job, template }: Lane): boolean {
  return job.rules.couldHost(node, template) && job.rules.allowance(node) > 0;
}

/** The held offers are of no use to the lane: ask for others, unless no agent could ever do. */
function awaitOffers(state: State, lane: Lane): void {
  for (const node of state.cluster.nodes.values()) {
    if (!couldTake(node, lane)) continue;
    state.demand.noteNewWork(state.nowMs);
    const gpusAtMs = state.cluster.gpuAgentCount > 0 ? mayUseGpuAgentsAtMs(state, lane) : -Infinity;
    if (gpusAtMs > state.nowMs) state.timers.add(gpusAtMs, () => state.queue.refresh(lane));
    return;
  }
  state.queue.park(lane);
  state.touch(lane.job);
}

function noteClusterChanges({ cluster, queue, demand, nowMs }: State): void {
  if (cluster.changedForPlacement.size === 0) return;
  const changed = [...cluster.changedForPlacement];
  cluster.changedForPlacement.clear();
  for (const lane of queue.waiting) {
    const isHelped = (node: Node): boolean => couldTake(node, lane);
    if (lane.job.rules.dependOnCluster || (lane.state === 'parked' && changed.some(isHelped))) queue.refresh(lane);
  }
  // An agent that takes tasks again may have been declined while it did not.
  if (queue.queuedCount > 0 && changed.some((node) => node.takesTasks)) demand.noteNewWork(nowMs);
}
