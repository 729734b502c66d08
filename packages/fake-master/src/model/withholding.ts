// Room that does not come straight back: a rival framework takes it, or it returns in parts.
import type { Pool } from '../resources/pool.js';
import type { Agent } from './agent.js';
import { markChanged } from './allocation-timer.js';
import type { Cluster } from './cluster.js';

/** Call once a framework has declined these resources, or an ACCEPT has left them. */
export function noteRefused(cluster: Cluster, agent: Agent, resources: Pool): void {
  if (cluster.rival) giveToRival(cluster, agent, resources);
}

/** Call once a task has freed these resources. */
export function noteFreed(cluster: Cluster, agent: Agent, resources: Pool): void {
  const isTaken = cluster.rival?.takes === 'freed' && giveToRival(cluster, agent, resources);
  if (isTaken || cluster.partGapMs === 0) return;
  // Mesos makes no offer that has neither cpus nor memory, so disk and ports return with the memory.
  const rest = resources.copy(({ name }) => name !== 'cpus');
  withhold(cluster, agent, rest, cluster.partGapMs);
}

function giveToRival(cluster: Cluster, agent: Agent, resources: Pool): boolean {
  const { rival } = cluster;
  if (!rival || (rival.agent ?? agent) !== agent) return false;
  const unreserved = resources.copy(({ reservations }) => reservations.length === 0);
  withhold(cluster, agent, unreserved, rival.holdMs);
  return true;
}

function withhold(cluster: Cluster, agent: Agent, resources: Pool, forMs: number): void {
  const { withheld } = cluster.loadOn(agent);
  const share = { role: '*', resources };
  agent.free.take(resources);
  withheld.add(share);
  cluster.clock.setTimer(forMs, () => {
    withheld.delete(share);
    agent.free.giveBack(resources);
    markChanged(cluster, agent);
  });
}
