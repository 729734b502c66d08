// The leader dies. Its successor knows only the registry: agents, maintenance and draining.
import { expectBack, reregister } from './agent-link.js';
import type { Cluster } from './cluster.js';
import { clearFilters } from './offers.js';
import { closeStream } from './subscriptions.js';

export function failOver(cluster: Cluster, downMs: number, agentsReturnAfterMs: number): void {
  cluster.cancelElection?.();
  cluster.removedFrameworks.length = 0;
  for (const framework of cluster.frameworks.values()) {
    closeStream(cluster, framework, 'broken');
    framework.cancelFailoverTimer?.();
    framework.standing = 'forgotten';
    cluster.loadOf(framework).forgetTasks();
  }
  for (const agent of cluster.agents.values()) {
    agent.cancelTimeout?.();
    if (agent.isRegistered) agent.standing = 'recovered';
    agent.inverseOfferAnswers = [];
    clearFilters(cluster, agent, () => true);
    for (const task of cluster.loadOn(agent).tasks) task.isKillPending = false;
  }
  if (downMs === 0) elect(cluster, agentsReturnAfterMs);
  else cluster.cancelElection = cluster.clock.setTimer(downMs, () => elect(cluster, agentsReturnAfterMs));
}

function elect(cluster: Cluster, agentsReturnAfterMs: number): void {
  const masterId = cluster.random.uuid();
  cluster.cancelElection = undefined;
  cluster.masterId = masterId;
  cluster.leaderIndex = (cluster.leaderIndex + 1) % cluster.masters.length;
  cluster.electedMs = cluster.clock.wallMs();
  Object.assign(cluster.next, { framework: 0, agent: 0, offer: 0 });
  for (const agent of cluster.agents.values()) {
    if (agent.standing === 'recovered') expectBack(cluster, agent, cluster.timing.agentReturnTimeoutMs);
  }
  const bringBack = (): void => {
    if (cluster.masterId !== masterId) return;
    for (const agent of cluster.agents.values()) if (!agent.isRegistered) reregister(cluster, agent);
  };
  if (agentsReturnAfterMs === 0) bringBack();
  else cluster.clock.setTimer(agentsReturnAfterMs, bringBack);
}
