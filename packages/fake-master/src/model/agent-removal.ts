// Agents that leave for good.
import { EventType, Reason, State, type TaskStatus } from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import { clearFilters, rescindAllOn } from './offers.js';
import { abandonOperations } from './operation-status.js';
import type { Task } from './task.js';
import { removeTask } from './task-removal.js';
import { sendMasterUpdate } from './updates.js';

const MAX_GONE_AGENTS = 102_400;

export function tellOf(cluster: Cluster, task: Task, status: Omit<TaskStatus, 'task_id'>): void {
  const executor_id = task.executor && { value: task.executor.id };
  const ids = { task_id: { value: task.id }, agent_id: { value: task.agent.id }, executor_id };
  sendMasterUpdate(cluster, task.framework, { ...status, ...ids });
}

export function announceDeparture(cluster: Cluster, agent: Agent): void {
  rescindAllOn(cluster, agent);
  clearFilters(cluster, agent, () => true);
  for (const framework of cluster.frameworksByStream.values()) {
    cluster.send(framework, { type: EventType.FAILURE, failure: { agent_id: { value: agent.id } } });
  }
}

/** `gone` is an operator's MARK_AGENT_GONE. Anything else is why it shut down. */
export function removeAgent(cluster: Cluster, agent: Agent, cause: string): void {
  const wasRegistered = agent.isRegistered;
  const isGone = cause === 'gone';
  abandonOperations(cluster, agent, isGone);
  agent.standing = 'removed';
  agent.drain = undefined;
  agent.cancelTimeout?.();
  cluster.agents.delete(agent.id);
  if (isGone) cluster.goneAgentIds.add(agent.id);
  if (cluster.goneAgentIds.size > MAX_GONE_AGENTS) {
    cluster.goneAgentIds.delete(cluster.goneAgentIds.values().next().value as string);
  }

  const message = isGone ? 'Agent has been marked gone' : `Agent ${agent.hostname} removed: ${cause}`;
  for (const task of cluster.loadOn(agent).tasks) {
    const { framework } = task;
    const state = isGone ? framework.orLost(State.TASK_GONE_BY_OPERATOR) : State.TASK_LOST;
    const reason = state === State.TASK_LOST ? Reason.REASON_AGENT_REMOVED : Reason.REASON_AGENT_REMOVED_BY_OPERATOR;
    if (cluster.holds(task) || (isGone && cluster.loadOf(framework).unreachableTasks.has(task.id)))
      tellOf(cluster, task, { state, reason, message });
    cluster.loadOf(framework).unreachableTasks.delete(task.id);
    removeTask(cluster, task, state);
  }
  if (wasRegistered) announceDeparture(cluster, agent);
}
