// An agent reports the outcome of an operation that has an id, again and again until that is acknowledged.
import type { v1 } from '@paceline/mesos/codec';
import { OperationState } from '../wire/messages.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import { finishDrainIfIdle } from './drains.js';
import type { Framework } from './framework.js';
import { rescindAllOn } from './offers.js';
import type { OpenOperation } from './operation.js';
import { closeOperation, sendOperationStatus, statusOf } from './operation-status.js';

const MAX_RESEND_FACTOR = 60;

export function openOperation(
  cluster: Cluster,
  framework: Framework,
  agent: Agent,
  id: string,
  state: OperationState,
): void {
  const operation: OpenOperation = {
    id,
    framework,
    agent,
    masterId: cluster.masterId,
    outcome: agent.isLinked ? { state, uuid: cluster.random.uuidBytes() } : undefined,
    dueMs: cluster.clock.wallMs() + cluster.operationDelayMs,
    isReported: false,
    cancelSend: undefined,
  };
  cluster.operations.add(operation);
  cluster.loadOn(agent).operations.add(operation);
  // As in Mesos, an id that is used again hides the first operation, which then cannot be acknowledged.
  cluster.loadOf(framework).operationsById.set(id, operation);
  sendAfter(cluster, operation, cluster.operationDelayMs, cluster.timing.resendIntervalMs);
}

function sendAfter(cluster: Cluster, operation: OpenOperation, delayMs: number, nextDelayMs: number): void {
  const { agent, framework, outcome } = operation;
  operation.cancelSend?.();
  operation.cancelSend = cluster.clock.setTimer(delayMs, () => {
    if (!outcome || !agent.isLinked) return;
    // The master acknowledges in place of a framework that has been removed.
    if (framework.standing === 'removed') {
      retire(cluster, operation);
      return;
    }
    operation.isReported = true;
    sendOperationStatus(cluster, framework, { ...statusOf(operation, outcome.state), uuid: { value: outcome.uuid } });
    const longestMs = cluster.timing.resendIntervalMs * MAX_RESEND_FACTOR;
    sendAfter(cluster, operation, nextDelayMs, Math.min(nextDelayMs * 2, longestMs));
  });
}

function retire(cluster: Cluster, operation: OpenOperation): void {
  closeOperation(cluster, operation);
  finishDrainIfIdle(cluster, operation.agent);
}

export function acknowledgeOperation(
  cluster: Cluster,
  framework: Framework,
  { agent_id, operation_id, uuid }: v1.scheduler.Call.AcknowledgeOperationStatus.$Properties,
): void {
  const operation = cluster.loadOf(framework).operationsById.get(operation_id.value);
  if (!operation?.agent.isLinked || operation.agent.id !== agent_id?.value) return;
  if (operation.outcome?.uuid.equals(uuid)) retire(cluster, operation);
}

/** An agent has registered again. The master takes its word for its resources, and drops what never reached it. */
export function resumeOperations(cluster: Cluster, agent: Agent): void {
  const load = cluster.loadOn(agent);
  if (!agent.total.equals(agent.checkpointed)) {
    rescindAllOn(cluster, agent);
    agent.total = agent.checkpointed.copy();
    load.releaseUnarrivedExecutors();
  }
  for (const operation of load.operations) {
    const { id, framework, outcome, dueMs, masterId } = operation;
    if (outcome) {
      cluster.loadOf(framework).operationsById.set(id, operation);
      sendAfter(cluster, operation, Math.max(0, dueMs - cluster.clock.wallMs()), cluster.timing.resendIntervalMs);
      continue;
    }
    closeOperation(cluster, operation);
    if (masterId !== cluster.masterId) continue;
    sendOperationStatus(cluster, framework, statusOf(operation, OperationState.OPERATION_DROPPED));
  }
}
