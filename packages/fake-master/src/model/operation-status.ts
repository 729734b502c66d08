// What the master itself says of operations. None of it has a uuid, or is sent again.
import type { v1 } from '@paceline/mesos/codec';
import { EventType, OperationState } from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import type { Framework } from './framework.js';
import type { OpenOperation } from './operation.js';

type Status = v1.OperationStatus.$Properties;

export function sendOperationStatus(cluster: Cluster, framework: Framework, status: Status): void {
  cluster.send(framework, { type: EventType.UPDATE_OPERATION_STATUS, update_operation_status: { status } });
}

export function statusOf({ id, agent }: OpenOperation, state: OperationState): Status {
  return { operation_id: { value: id }, agent_id: { value: agent.id }, state };
}

export function closeOperation(cluster: Cluster, operation: OpenOperation): void {
  operation.cancelSend?.();
  cluster.operations.delete(operation);
  cluster.loadOn(operation.agent).operations.delete(operation);
  const byId = cluster.loadOf(operation.framework).operationsById;
  if (byId.get(operation.id) === operation) byId.delete(operation.id);
}

/** Call just before the master marks an agent unreachable. Only what the agent has received can come back. */
export function suspendOperations(cluster: Cluster, agent: Agent): void {
  tellOfAll(cluster, agent, OperationState.OPERATION_UNREACHABLE, 'Agent was marked unreachable');
  for (const operation of cluster.loadOn(agent).operations) if (!operation.outcome) closeOperation(cluster, operation);
}

/** Call just before the master removes an agent. It tells frameworks only if an operator marked the agent gone. */
export function abandonOperations(cluster: Cluster, agent: Agent, isGone: boolean): void {
  if (isGone) tellOfAll(cluster, agent, OperationState.OPERATION_GONE_BY_OPERATOR, 'Agent has been marked gone');
  for (const operation of cluster.loadOn(agent).operations) closeOperation(cluster, operation);
}

function tellOfAll(cluster: Cluster, agent: Agent, state: OperationState, message: string): void {
  if (!agent.isRegistered) return;
  for (const operation of cluster.loadOn(agent).operations) {
    sendOperationStatus(cluster, operation.framework, { ...statusOf(operation, state), message });
  }
}

export function reconcileOperations(
  cluster: Cluster,
  framework: Framework,
  { operations }: v1.scheduler.Call.ReconcileOperations.$Properties,
): void {
  if (!operations?.length) {
    for (const operation of cluster.operations) {
      if (operation.framework !== framework || !operation.agent.isRegistered) continue;
      sendOperationStatus(cluster, framework, knownStatus(operation));
    }
  }
  for (const { operation_id, agent_id, resource_provider_id } of operations ?? []) {
    const operation = cluster.loadOf(framework).operationsById.get(operation_id.value);
    const status = operation?.agent.isRegistered
      ? knownStatus(operation)
      : { operation_id, agent_id, resource_provider_id, ...unknownStatus(cluster, agent_id?.value) };
    sendOperationStatus(cluster, framework, status);
  }
}

function knownStatus(operation: OpenOperation): Status {
  const { isReported, outcome } = operation;
  return statusOf(operation, isReported && outcome ? outcome.state : OperationState.OPERATION_PENDING);
}

function unknownStatus(cluster: Cluster, agentId: string | undefined): Status {
  const answer = (state: OperationState, why: string): Status => ({ state, message: `Reconciliation: ${why}` });
  const { OPERATION_UNKNOWN, OPERATION_RECOVERING, OPERATION_UNREACHABLE, OPERATION_GONE_BY_OPERATOR } = OperationState;
  if (agentId === undefined) return answer(OPERATION_UNKNOWN, "Operation is unknown and no 'agent_id' was provided");
  if (cluster.goneAgentIds.has(agentId)) return answer(OPERATION_GONE_BY_OPERATOR, 'Agent marked gone by operator');
  const standing = cluster.agents.get(agentId)?.standing;
  if (standing === 'recovered') return answer(OPERATION_RECOVERING, 'Agent is recovered but has not re-registered');
  if (standing === 'unreachable') return answer(OPERATION_UNREACHABLE, 'Agent is unreachable');
  return answer(OPERATION_UNKNOWN, standing ? 'Operation is unknown' : 'Both operation and agent are unknown');
}
