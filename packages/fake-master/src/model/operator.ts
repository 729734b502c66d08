// The operator API.
import { v1 } from '@paceline/mesos/codec';
import { MESOS_VERSION, sent, type OperatorCall, type OperatorResponse } from '../wire/messages.js';
import type { Agent } from './agent.js';
import { removeAgent } from './agent-removal.js';
import { markChanged } from './allocation-timer.js';
import { badRequest, OK, type Answer } from './answer.js';
import type { Cluster } from './cluster.js';
import { deactivate, startDrain } from './drains.js';
import { machineName, maintenanceStatus, startMaintenance, stopMaintenance, updateSchedule } from './maintenance.js';
import { convertFree } from './operations.js';
import { removeFramework } from './subscriptions.js';
import { agentsView, frameworksView, masterInfo, tasksView } from './views.js';

const OperatorCallType = v1.master.Call.Type;
const { RESERVE, UNRESERVE, CREATE } = v1.Offer.Operation.Type;

export interface OperatorContext {
  readonly principal?: string | undefined;
  /** Only the JSON answer to GET_TASKS has the tasks of removed frameworks. */
  readonly wantsJson?: boolean | undefined;
}

type Payloads = Omit<OperatorCall, 'type' | '$unknowns'>;
type Change<Payload> = (cluster: Cluster, payload: Payload, context: OperatorContext) => Answer;

const READS: Record<string, ((cluster: Cluster, context: OperatorContext) => OperatorResponse) | undefined> = {
  GET_HEALTH: () => ({ get_health: { healthy: true } }),
  GET_VERSION: () => ({ get_version: { version_info: { version: MESOS_VERSION } } }),
  GET_AGENTS: (cluster) => ({ get_agents: agentsView(cluster) }),
  GET_FRAMEWORKS: (cluster) => ({ get_frameworks: frameworksView(cluster) }),
  GET_TASKS: (cluster, { wantsJson = false }) => ({ get_tasks: tasksView(cluster, wantsJson) }),
  GET_MASTER(cluster) {
    const seconds = cluster.electedMs / 1000;
    return { get_master: { master_info: masterInfo(cluster), start_time: seconds, elected_time: seconds } };
  },
  GET_MAINTENANCE_STATUS: (cluster) => ({ get_maintenance_status: { status: maintenanceStatus(cluster) } }),
  GET_MAINTENANCE_SCHEDULE: ({ schedule }) => ({ get_maintenance_schedule: { schedule } }),
};

const CHANGES: { [Name in keyof Payloads]-?: Change<NonNullable<Payloads[Name]>> } = {
  reserve_resources: (cluster, { agent_id, resources, source }, context) =>
    convertFree(cluster, agent_id.value, { type: RESERVE, reserve: { resources, source } }, context),
  unreserve_resources: (cluster, { agent_id, resources }, context) =>
    convertFree(cluster, agent_id.value, { type: UNRESERVE, unreserve: { resources } }, context),
  create_volumes: (cluster, { agent_id, volumes }, context) =>
    convertFree(cluster, agent_id.value, { type: CREATE, create: { volumes } }, context),
  update_maintenance_schedule: (cluster, { schedule }) => updateSchedule(cluster, schedule),
  start_maintenance: (cluster, { machines }) => startMaintenance(cluster, machines ?? []),
  stop_maintenance: (cluster, { machines }) => stopMaintenance(cluster, machines ?? []),
  teardown(cluster, { framework_id }) {
    const framework = cluster.frameworks.get(framework_id.value);
    if (!framework || framework.standing === 'forgotten') return badRequest('No framework found with specified ID');
    removeFramework(cluster, framework);
    return OK;
  },
  mark_agent_gone(cluster, { agent_id: { value } }) {
    const agent = cluster.agents.get(value);
    if (agent) removeAgent(cluster, agent, 'gone');
    return cluster.goneAgentIds.has(value) ? OK : { status: 404, text: `Agent '${value}' not found` };
  },
  drain_agent: onAgent(
    (cluster, agent, { max_grace_period: grace, mark_gone }: v1.master.Call.DrainAgent.$Properties) => {
      if (agent.unavailability) {
        return badRequest(`Agent ${agent.id} is part of a maintenance schedule under Machine ${machineName(agent)}`);
      }
      const maxGraceMs = grace ? (grace.seconds?.toNumber() ?? 0) * 1000 + (grace.nanos ?? 0) / 1e6 : undefined;
      startDrain(cluster, agent, {
        startedMs: cluster.clock.wallMs(),
        maxGraceMs,
        marksGone: mark_gone ?? false,
        isDone: false,
      });
      return OK;
    },
  ),
  deactivate_agent: onAgent((cluster, agent) => {
    deactivate(cluster, agent);
    return OK;
  }),
  reactivate_agent: onAgent((cluster, agent) => {
    if (agent.drain?.isDone === false) return badRequest('Agent is still in the DRAINING state');
    if (!agent.isDeactivated) return badRequest('Agent is not deactivated');
    agent.isDeactivated = false;
    agent.drain = undefined;
    markChanged(cluster, agent);
    return OK;
  }),
};

export function handleOperatorCall(cluster: Cluster, call: OperatorCall, context: OperatorContext): Answer {
  const invalid = (what: string): Answer =>
    badRequest(`Failed to validate master::Call: Expecting '${what}' to be present`);
  const type = sent(call, 'type');
  if (type === undefined) return invalid('type');
  const name = OperatorCallType[type];
  const read = READS[name];
  if (read) {
    const responseType = v1.master.Response.Type[name as keyof typeof v1.master.Response.Type];
    return { status: 200, body: v1.master.Response.encode({ type: responseType, ...read(cluster, context) }).finish() };
  }
  const field = name.toLowerCase() as keyof Payloads;
  if (!Object.hasOwn(CHANGES, field)) return { status: 501, text: `The fake master does not implement ${name}` };
  const payload = call[field];
  return payload ? (CHANGES[field] as Change<object>)(cluster, payload, context) : invalid(field);
}

function onAgent<Payload extends { agent_id: v1.AgentID.$Properties }>(
  change: (cluster: Cluster, agent: Agent, payload: Payload) => Answer,
): Change<Payload> {
  return (cluster, payload) => {
    const agent = cluster.agents.get(payload.agent_id.value);
    return agent ? change(cluster, agent, payload) : badRequest('Unknown agent');
  };
}
