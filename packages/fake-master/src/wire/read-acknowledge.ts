// Most calls are acknowledgements, so those in the usual layout are read in place, with no message objects.
import { UUID_BYTES } from './update-ids.js';

const FIRST_FIELD = 0x0a;
const TASK_ID = 0x12;
const UUID = 0x1a;
/** `type: ACKNOWLEDGE`, and the tag of `acknowledge`. */
const TYPE_AND_TAG = Buffer.of(0x10, 0x08, 0x42);

export interface AcknowledgeFields {
  readonly agentIdAt: number;
  readonly agentIdLength: number;
  readonly taskIdAt: number;
  readonly taskIdLength: number;
  readonly uuidAt: number;
}

/** Nothing unless it is an ACKNOWLEDGE of this framework with its fields in order and ids under 126 bytes. */
export function readAcknowledge(call: Buffer, frameworkId: Buffer): AcknowledgeFields | undefined {
  if (idLength(call, 0, FIRST_FIELD) !== frameworkId.length) return undefined;
  let at = 4 + frameworkId.length;
  if (!holdsAt(call, at, TYPE_AND_TAG) || !holdsAt(call, 4, frameworkId)) return undefined;
  at += TYPE_AND_TAG.length;

  let length = call[at++] ?? 0;
  if (length >= 0x80) length = (length & 0x7f) | ((call[at++] ?? 0) << 7);
  if (at + length !== call.length) return undefined;

  const agentIdLength = idLength(call, at, FIRST_FIELD);
  const agentIdAt = at + 4;
  const taskIdLength = idLength(call, agentIdAt + agentIdLength, TASK_ID);
  const taskIdAt = agentIdAt + agentIdLength + 4;
  const uuidAt = taskIdAt + taskIdLength + 2;
  if (agentIdLength < 0 || taskIdLength < 0 || uuidAt + UUID_BYTES !== call.length) return undefined;
  if (call[uuidAt - 2] !== UUID || call[uuidAt - 1] !== UUID_BYTES) return undefined;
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
  const isId = call[at] === tag && outer < 0x80 && call[at + 2] === FIRST_FIELD && call[at + 3] === outer - 2;
  return isId ? outer - 2 : -1;
}

/** For a few dozen bytes, a loop is faster than a call into Node. */
function holdsAt(bytes: Buffer, at: number, part: Buffer): boolean {
  for (let index = part.length - 1; index >= 0; index--) if (bytes[at + index] !== part[index]) return false;
  return true;
}
