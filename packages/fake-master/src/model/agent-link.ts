// Agents that join, lose touch with the master, and come back.
import type { Pool } from '../resources/pool.js';
import { isTerminal, Reason, Source, State, timeInfo } from '../wire/messages.js';
import { Agent, type AgentConfig } from './agent.js';
import { announceDeparture, removeAgent, tellOf } from './agent-removal.js';
import { markChanged } from './allocation-timer.js';
import type { Cluster } from './cluster.js';
import { continueDrain } from './drains.js';
import { unavailabilityOf } from './maintenance.js';
import { rescindAllOn } from './offers.js';
import { resumeOperations } from './operation-feedback.js';
import { abandonOperations, suspendOperations } from './operation-status.js';
import { killOnAgent } from './reconcile.js';
import { retire } from './retirement.js';
import { eraseVolumes } from './storage.js';
import type { Task } from './task.js';
import { abandon, release } from './task-removal.js';
import { report, sendHead, sendLatestState } from './updates.js';

export function addAgent(cluster: Cluster, config: AgentConfig, checkpointed?: Pool): Agent {
  const agent = new Agent(`${cluster.masterId}-S${cluster.next.agent++}`, config, cluster.clock.wallMs(), checkpointed);
  agent.unavailability = unavailabilityOf(cluster, agent);
  cluster.agents.set(agent.id, agent);
  markChanged(cluster, agent);
  return agent;
}

/** The host loses its tasks and its agent's id, and registers anew. Only a registered agent makes way for that. */
export function replaceAgent(cluster: Cluster, agent: Agent, wipesDisks: boolean): void {
  if (agent.isRegistered) {
    removeAgent(cluster, agent, 'a new agent registered at the same address');
  } else {
    agent.isReplaced = agent.isPartitioned = true;
    for (const task of cluster.loadOn(agent).tasks) abandon(cluster, task, State.TASK_GONE);
    abandonOperations(cluster, agent, false);
  }
  if (wipesDisks) eraseVolumes(cluster, agent, agent.checkpointed);
  addAgent(cluster, agent.config, wipesDisks ? undefined : agent.checkpointed);
}

/** Marks it unreachable unless it registers again in time. */
export function expectBack(cluster: Cluster, agent: Agent, withinMs: number): void {
  agent.cancelTimeout?.();
  agent.cancelTimeout = undefined;
  if (withinMs === 0) markUnreachable(cluster, agent);
  else agent.cancelTimeout = cluster.clock.setTimer(withinMs, () => markUnreachable(cluster, agent));
}

/** Messages are lost in both directions, and the master goes on as before until it notices. */
export function partition(cluster: Cluster, agent: Agent, noticeAfterMs: number): void {
  agent.isPartitioned = true;
  if (agent.isRegistered) expectBack(cluster, agent, noticeAfterMs);
}

/** The connection breaks, which the master notices at once. */
export function disconnect(cluster: Cluster, agent: Agent): void {
  agent.isPartitioned = true;
  if (agent.standing !== 'registered') return;
  agent.standing = 'disconnected';
  for (const task of cluster.loadOn(agent).tasks) {
    if (task.framework.info.checkpoint) continue;
    const message = `Agent ${agent.hostname} disconnected`;
    tellOf(cluster, task, { state: State.TASK_LOST, reason: Reason.REASON_AGENT_DISCONNECTED, message });
    retire(cluster, task);
  }
  rescindAllOn(cluster, agent);
  expectBack(cluster, agent, cluster.timing.agentReturnTimeoutMs);
}

function markUnreachable(cluster: Cluster, agent: Agent): void {
  suspendOperations(cluster, agent);
  agent.standing = 'unreachable';
  agent.unreachableMs = cluster.clock.wallMs();
  for (const task of cluster.loadOn(agent).tasks) {
    if (!cluster.holds(task)) continue;
    const { framework } = task;
    const state = framework.orLost(State.TASK_UNREACHABLE);
    const unreachable_time = timeInfo(agent.unreachableMs);
    tellOf(cluster, task, {
      state,
      reason: Reason.REASON_AGENT_REMOVED,
      message: 'health check timed out',
      unreachable_time,
    });
    release(cluster, task);
    task.knownState = state;
    task.isKillPending = false;
    cluster.loadOf(framework).rememberUnreachable(task);
  }
  announceDeparture(cluster, agent);
}

export function reregister(cluster: Cluster, agent: Agent): void {
  if (agent.isPartitioned || cluster.cancelElection) return;
  const nowMs = cluster.clock.wallMs();
  const wasUnreachable = agent.standing === 'unreachable';
  agent.cancelTimeout?.();
  agent.standing = 'registered';
  agent.reregisteredMs = nowMs;
  resumeOperations(cluster, agent);
  cluster.loadOn(agent).recount();
  markChanged(cluster, agent);
  for (const task of cluster.loadOn(agent).tasks) rejoin(cluster, task, wasUnreachable, nowMs);
  continueDrain(cluster, agent);
}

function rejoin(cluster: Cluster, task: Task, wasUnreachable: boolean, nowMs: number): void {
  const { framework } = task;
  const { tasks, unreachableTasks } = cluster.loadOf(framework);
  unreachableTasks.delete(task.id);
  if (framework.standing === 'removed') {
    retire(cluster, task, State.TASK_KILLED);
  } else if (task.hasArrived) {
    if (framework.standing === 'forgotten') framework.standing = 'recovered';
    if (!tasks.has(task.id)) tasks.set(task.id, task);
    task.knownState = task.state;
    if (wasUnreachable) {
      task.forwarded = task.head ?? task.forwarded;
      sendLatestState(cluster, task, Reason.REASON_AGENT_REREGISTERED, 'Unreachable agent re-reregistered');
    }
    sendHead(cluster, task, nowMs);
    if (task.isKillPending) killOnAgent(task);
    task.isKillPending = false;
  } else if (cluster.holds(task) && !isTerminal(task.state)) {
    task.hasArrived = true;
    report(cluster, task, framework.orLost(State.TASK_DROPPED), {
      source: Source.SOURCE_AGENT,
      reason: Reason.REASON_RECONCILIATION,
      message: 'Reconciliation: task unknown to the agent',
    });
  } else {
    retire(cluster, task, State.TASK_DROPPED);
  }
}
