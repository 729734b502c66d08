// DEACTIVATE_AGENT and DRAIN_AGENT.
import { isTerminal } from '../wire/messages.js';
import type { Agent, Drain } from './agent.js';
import { removeAgent } from './agent-removal.js';
import type { Cluster } from './cluster.js';
import { rescindAllOn } from './offers.js';
import { killOnAgent } from './reconcile.js';

export function deactivate(cluster: Cluster, agent: Agent): void {
  agent.isDeactivated = true;
  rescindAllOn(cluster, agent);
}

export function startDrain(cluster: Cluster, agent: Agent, drain: Drain): void {
  agent.drain = drain;
  deactivate(cluster, agent);
  continueDrain(cluster, agent);
}

export function continueDrain(cluster: Cluster, agent: Agent): void {
  if (!agent.drain || !agent.isLinked) return;
  for (const task of cluster.loadOn(agent).tasks) if (!isTerminal(task.state)) killOnAgent(task);
  finishDrainIfIdle(cluster, agent);
}

export function finishDrainIfIdle(cluster: Cluster, agent: Agent): void {
  const { drain } = agent;
  const { tasks, operations } = cluster.loadOn(agent);
  if (!drain || drain.isDone || tasks.size + operations.size > 0 || !agent.isLinked) return;
  drain.isDone = true;
  if (drain.marksGone) removeAgent(cluster, agent, 'gone');
}
