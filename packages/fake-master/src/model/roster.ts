// Adding, removing and listing agents and their tasks, with or without a server.
import { FakeMasterError } from '../errors.js';
import { isTerminal, State } from '../wire/messages.js';
import type { Agent, AgentConfig, AgentStanding } from './agent.js';
import { addAgent } from './agent-link.js';
import { removeAgent } from './agent-removal.js';
import { Cluster } from './cluster.js';
import { findAgent } from './faults.js';
import type { TaskStateName } from './ledger.js';
import { machineName } from './maintenance.js';

export interface AgentSummary {
  readonly id: string;
  readonly hostname: string;
  readonly ip: string;
  /** What the master makes of it. */
  readonly standing: AgentStanding;
  readonly isPartitioned: boolean;
}

/** A task as it really is, whatever the master has heard. */
export interface TaskSummary {
  readonly taskId: string;
  readonly frameworkId: string;
  readonly agentId: string;
  readonly hostname: string;
  readonly state: TaskStateName;
  readonly isLive: boolean;
}

export function admitAgent(cluster: Cluster, config: AgentConfig): AgentSummary {
  if (cluster.downMachines.has(machineName(config))) {
    throw new FakeMasterError('bad-option', `The machine ${machineName(config)} is down. Send STOP_MAINTENANCE first.`);
  }
  return summarize(addAgent(cluster, config));
}

export function shutDownAgent(cluster: Cluster, agent: string): void {
  removeAgent(cluster, findAgent(cluster, agent), 'the agent unregistered');
}

function summarize({ id, hostname, ip, standing, isPartitioned }: Agent): AgentSummary {
  return { id, hostname, ip, standing, isPartitioned };
}

export function agentsOf(cluster: Cluster): AgentSummary[] {
  return Array.from(cluster.agents.values(), summarize);
}

export function tasksOf(cluster: Cluster): TaskSummary[] {
  const tasks = [...cluster.agents.values()].flatMap((agent) =>
    [...cluster.loadOn(agent).tasks].filter((task) => task.hasArrived && !agent.isReplaced),
  );
  return tasks.map(({ id, framework, agent, state }) => ({
    taskId: id,
    frameworkId: framework.id,
    agentId: agent.id,
    hostname: agent.hostname,
    state: State[state] as TaskStateName,
    isLive: !isTerminal(state),
  }));
}
