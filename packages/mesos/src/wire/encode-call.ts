import type { OperationAddress, SchedulerCall, TaskAddress } from './calls.js';
import { v1 } from './messages.js';
import { uuidBytes } from './packed-ids.js';

const { Call } = v1.scheduler;

/** The body of the POST that makes a call. */
export function encodeCall(frameworkId: string, call: SchedulerCall): Uint8Array {
  if (call.type === 'encoded') return call.bytes;
  return Call.encode({ framework_id: { value: frameworkId }, ...toMessage(call) }).finish();
}

function toMessage(call: Exclude<SchedulerCall, { type: 'encoded' }>): v1.scheduler.Call.$Properties {
  switch (call.type) {
    case 'decline':
      return {
        type: Call.Type.DECLINE,
        decline: { offer_ids: call.offerIds.map(toId), filters: { refuse_seconds: call.refuseSeconds } },
      };
    case 'accept-inverse-offers':
      return {
        type: Call.Type.ACCEPT_INVERSE_OFFERS,
        accept_inverse_offers: {
          inverse_offer_ids: call.offerIds.map(toId),
          filters: { refuse_seconds: call.refuseSeconds },
        },
      };
    case 'kill':
      return { type: Call.Type.KILL, kill: toTask(call) };
    case 'reconcile':
      return { type: Call.Type.RECONCILE, reconcile: { tasks: call.tasks.map(toTask) } };
    case 'acknowledge':
      return {
        type: Call.Type.ACKNOWLEDGE,
        acknowledge: { agent_id: toId(call.agentId), task_id: toId(call.taskId), uuid: uuidBytes(call.uuid) },
      };
    case 'acknowledge-operation':
      return {
        type: Call.Type.ACKNOWLEDGE_OPERATION_STATUS,
        acknowledge_operation_status: { ...toOperation(call), uuid: uuidBytes(call.uuid) },
      };
    case 'reconcile-operations':
      return {
        type: Call.Type.RECONCILE_OPERATIONS,
        reconcile_operations: { operations: call.operations.map(toOperation) },
      };
    case 'revive':
      return { type: Call.Type.REVIVE };
    case 'suppress':
      return { type: Call.Type.SUPPRESS };
    case 'teardown':
      return { type: Call.Type.TEARDOWN };
  }
}

function toId(value: string): { value: string } {
  return { value };
}

function toOperation(address: OperationAddress): v1.scheduler.Call.ReconcileOperations.Operation.$Properties {
  const { operationId, agentId, resourceProviderId } = address;
  return {
    operation_id: toId(operationId),
    agent_id: agentId === undefined ? null : toId(agentId),
    resource_provider_id: resourceProviderId === undefined ? null : toId(resourceProviderId),
  };
}

function toTask({ taskId, agentId }: TaskAddress): v1.scheduler.Call.Reconcile.Task.$Properties {
  return { task_id: toId(taskId), agent_id: agentId === undefined ? null : toId(agentId) };
}
