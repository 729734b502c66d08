// Most calls are acknowledgements, so those in the usual layout are read in place, with no message objects.
import { tags } from '@paceline/mesos/wire';
import { CallType } from './messages.js';
import { holdsAt, lengthOf, type Span } from './spans.js';
import { UUID_BYTES } from './update-ids.js';

const { Call } = tags.scheduler;
const { Acknowledge } = Call;
const TYPE_FIELD = (Call.type << 8) | CallType.ACKNOWLEDGE;
const UUID_HEAD = (Acknowledge.uuid << 8) | UUID_BYTES;

/** Whether it is an ACKNOWLEDGE with these encoded ids and its fields in order. Its last bytes are then the uuid. */
export function isAcknowledge({ view, start, end }: Span, frameworkId: Span, agentId: Span, taskId: Span): boolean {
  const payloadBytes = 1 + lengthOf(agentId) + 1 + lengthOf(taskId) + 2 + UUID_BYTES;
  const typeAt = start + 1 + lengthOf(frameworkId);
  const agentAt = typeAt + (payloadBytes < 0x80 ? 4 : 5);
  if (agentAt + payloadBytes !== end) return false;
  const taskAt = agentAt + 1 + lengthOf(agentId);
  const hasLength =
    payloadBytes < 0x80
      ? view.getUint8(typeAt + 3) === payloadBytes
      : view.getUint8(typeAt + 3) === ((payloadBytes & 0x7f) | 0x80) && view.getInt8(typeAt + 4) === payloadBytes >> 7;
  return (
    hasLength &&
    view.getUint8(start) === Call.framework_id &&
    view.getUint16(typeAt) === TYPE_FIELD &&
    view.getUint8(typeAt + 2) === Call.acknowledge &&
    view.getUint8(agentAt) === Acknowledge.agent_id &&
    view.getUint8(taskAt) === Acknowledge.task_id &&
    view.getUint16(end - UUID_BYTES - 2) === UUID_HEAD &&
    holdsAt(view, start + 1, frameworkId) &&
    holdsAt(view, agentAt + 1, agentId) &&
    holdsAt(view, taskAt + 1, taskId)
  );
}
