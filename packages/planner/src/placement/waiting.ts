// What becomes of work that the held offers cannot take.
import type { State } from '../state.js';
import type { Lane } from './lane.js';

/** Work without GPUs waits this long, more than one allocation interval, for an agent without them. */
const GPU_PATIENCE_MS = 1500;
/** Looks at agents in one pass: about ten milliseconds. */
export const VISITS_PER_PASS = 100_000;

export function mayUseGpuAgentsAtMs({ cluster }: State, lane: Lane): number {
  const hasChoice = lane.template.usage.gpusMilli === 0 && cluster.gpuAgentCount < cluster.agentCount;
  return hasChoice ? lane.waitingSinceMs + GPU_PATIENCE_MS : -Infinity;
}

/** Asks for other offers, or parks the lane if no agent could ever do. Returns how many agents it looked at. */
export function awaitOffers(state: State, lane: Lane): number {
  const { cluster, nowMs } = state;
  const { rules } = lane.job;
  rules.survey(cluster.nodes, cluster.revision);
  let visits = rules.dependOnCluster ? cluster.nodes.size : 0;
  for (const node of cluster.nodes.values()) {
    visits++;
    if (!rules.couldTake(node, lane.template)) continue;
    state.demand.noteNewWork(nowMs);
    const gpusAtMs = cluster.gpuAgentCount > 0 ? mayUseGpuAgentsAtMs(state, lane) : -Infinity;
    if (gpusAtMs > nowMs) state.timers.add(gpusAtMs, () => state.queue.refresh(lane));
    return visits;
  }
  state.queue.park(lane);
  state.touch(lane.job);
  return visits;
}

export function noteClusterChanges({ cluster, queue }: State): void {
  if (cluster.changedForPlacement.size === 0) return;
  const takers = [...cluster.changedForPlacement].filter((node) => node.takesTasks);
  cluster.changedForPlacement.clear();
  // Too many to compare now are all tried again, which is spread over several passes.
  const isLargeChange = takers.length * queue.waiting.size > VISITS_PER_PASS;
  for (const lane of queue.waiting) {
    const { rules, instances } = lane.job;
    const mayBeHelped = (): boolean => isLargeChange || takers.some((node) => rules.couldHost(node, lane.template));
    if ((rules.dependOnCluster && instances.size > 0) || (lane.state === 'parked' && mayBeHelped()))
      queue.refresh(lane);
  }
}
