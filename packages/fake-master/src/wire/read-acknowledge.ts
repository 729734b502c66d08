// Most calls are acknowledgements, so those in the usual layout are read in place, with no message objects.
import { tags } from '@paceline/mesos/wire';
import { CallType } from './messages.js';
import { UUID_BYTES } from './update-ids.js';

const { Call } = tags.scheduler;
const { Acknowledge } = Call;
/** Every kind of id has the same one field. */
const ID_VALUE = tags.TaskID.value;
const TYPE_AND_TAG = Buffer.of(Call.type, CallType.ACKNOWLEDGE, Call.acknowledge);

export interface AcknowledgeFields {
  readonly agentIdAt: number;
  readonly agentIdLength: number;
  readonly taskIdAt: number;
  readonly taskIdLength: number;
  readonly uuidAt: number;
}

/** Nothing unless it is an ACKNOWLEDGE of this framework with its fields in order and ids under 126 bytes. */
export function readAcknowledge(call: Buffer, frameworkId: Buffer): AcknowledgeFields | undefined {
  if (idLength(call, 0, Call.framework_id) !== frameworkId.length) return undefined;
  let at = 4 + frameworkId.length;
  if (!holdsAt(call, at, TYPE_AND_TAG) || !holdsAt(call, 4, frameworkId)) return undefined;
  at += TYPE_AND_TAG.length;

  let length = call[at++] ?? 0;
  if (length >= 0x80) length = (length & 0x7f) | ((call[at++] ?? 0) << 7);
  if (at + length !== call.length) return undefined;

  const agentIdLength = idLength(call, at, Acknowledge.agent_id);
  const agentIdAt = at + 4;
  const taskIdLength = idLength(call, agentIdAt + agentIdLength, Acknowledge.task_id);
  const taskIdAt = agentIdAt + agentIdLength + 4;
  const uuidAt = taskIdAt + taskIdLength + 2;
  if (agentIdLength < 0 || taskIdLength < 0 || uuidAt + UUID_BYTES !== call.length) return undefined;
  if (call[uuidAt - 2] !== Acknowledge.uuid || call[uuidAt - 1] !== UUID_BYTES) return undefined;
  return { agentIdAt, agentIdLength, taskIdAt, taskIdLength, uuidAt };
}

/** Only ever true for a task id in ASCII. */
export function namesTask(call: Buffer, fields: AcknowledgeFields, agentId: Buffer, taskId: string): boolean {
  if (fields.agentIdLength !== agentId.length || fields.taskIdLength !== taskId.length) return false;
  for (let index = 0; index < taskId.length; index++) {
    const code = taskId.charCodeAt(index);
    if (code >= 0x80 || call[fields.taskIdAt + index] !== code) return false;
  }
  return holdsAt(call, fields.agentIdAt, agentId);
}

/** The length of the id in the field that starts here, or -1. */
function idLength(call: Buffer, at: number, tag: number): number {
  const outer = call[at + 1] ?? 0x80;
  const isId = call[at] === tag && outer < 0x80 && call[at + 2] === ID_VALUE && call[at + 3] === outer - 2;
  return isId ? outer - 2 : -1;
}

/** For a few dozen bytes, a loop is faster than a call into Node. */
function holdsAt(bytes: Buffer, at: number, part: Buffer): boolean {
  for (let index = part.length - 1; index >= 0; index--) if (bytes[at + index] !== part[index]) return false;
  return true;
}
