// When the allocator runs next, and which agents it then looks at.
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';

/** Has the next allocation look at the agent. */
export function markChanged(cluster: Cluster, agent: Agent): void {
  cluster.changedAgents.add(agent);
  if (cluster.allocation) return;
  const { allocationIntervalMs } = cluster.timing;
  schedule(cluster, allocationIntervalMs - ((cluster.clock.wallMs() - cluster.electedMs) % allocationIntervalMs));
}

/** Looks at every agent, without waiting for the interval. */
export function allocateSoon(cluster: Cluster): void {
  for (const agent of cluster.agents.values()) cluster.changedAgents.add(agent);
  schedule(cluster, 0);
}

function schedule(cluster: Cluster, delayMs: number): void {
  const atMs = cluster.clock.wallMs() + delayMs;
  if (cluster.allocation && cluster.allocation.atMs <= atMs) return;
  cluster.allocation?.cancel();
  cluster.allocation = { atMs, cancel: cluster.clock.setTimer(delayMs, cluster.allocate) };
}
