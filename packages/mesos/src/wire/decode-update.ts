// Updates are most of the stream, so they skip the generated decoder, which would build labels, container
// statuses and other objects that nobody reads, and would throw on a state that a newer Mesos added.
import type { StatusUpdate } from './events.js';
import { DELIMITED, FIXED_64, tagOf, VARINT, type FieldReader } from './field-reader.js';
import { v1 } from './messages.js';

const UPDATE_STATUS = tagOf(1, DELIMITED);
const ID_VALUE = tagOf(1, DELIMITED);
const TASK_ID = tagOf(1, DELIMITED);
const STATE = tagOf(2, VARINT);
const MESSAGE = tagOf(4, DELIMITED);
const AGENT_ID = tagOf(5, DELIMITED);
const TIMESTAMP = tagOf(6, FIXED_64);
const HEALTHY = tagOf(8, VARINT);
const SOURCE = tagOf(9, VARINT);
const REASON = tagOf(10, VARINT);
const UUID = tagOf(11, DELIMITED);

const STATES = namesByNumber(v1.TaskState);
const SOURCES = namesByNumber(v1.TaskStatus.Source);
const REASONS = namesByNumber(v1.TaskStatus.Reason);

/** Reads an `Event.Update`. Undefined if it names no task. */
export function decodeUpdate(update: FieldReader): StatusUpdate | undefined {
  let status: StatusUpdate | undefined;
  while (update.next()) if (update.tag === UPDATE_STATUS) status = decodeStatus(update.nested());
  return status;
}

function decodeStatus(field: FieldReader): StatusUpdate | undefined {
  let taskId, agentId, state, source, reason, message, healthy, timestampSeconds, uuid;
  while (field.next()) {
    switch (field.tag) {
      case TASK_ID:
        taskId = decodeId(field.nested());
        break;
      case STATE:
        state = STATES[field.value];
        break;
      case MESSAGE:
        message = field.text();
        break;
      case AGENT_ID:
        agentId = decodeId(field.nested());
        break;
      case TIMESTAMP:
        timestampSeconds = field.double();
        break;
      case HEALTHY:
        healthy = field.value !== 0;
        break;
      case SOURCE:
        source = SOURCES[field.value];
        break;
      case REASON:
        reason = REASONS[field.value];
        break;
      case UUID:
        uuid = field.hex() || undefined;
        break;
    }
  }
  if (taskId === undefined) return undefined;
  return { taskId, agentId, state, source, reason, message, healthy, timestampSeconds, uuid };
}

function decodeId(field: FieldReader): string | undefined {
  let id: string | undefined;
  while (field.next()) if (field.tag === ID_VALUE) id = field.text();
  return id;
}

function namesByNumber<Values extends object>(values: Values): readonly (keyof Values | undefined)[] {
  const names: (keyof Values)[] = [];
  for (const [name, value] of Object.entries(values)) {
    if (typeof value === 'number') names[value] = name as keyof Values;
  }
  return names;
}
