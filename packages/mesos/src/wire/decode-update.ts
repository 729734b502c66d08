// Updates are most of the stream, so they skip the generated decoder, which would build labels, container
// statuses and other objects that nobody reads, and would throw on a state that a newer Mesos added.
import type { StatusUpdate } from './events.js';
import type { FieldReader } from './field-reader.js';
import { tags, v1 } from './messages.js';

const { TaskStatus, TaskID, AgentID } = tags;
const { Update } = tags.scheduler.Event;

const STATES = namesByNumber(v1.TaskState);
const SOURCES = namesByNumber(v1.TaskStatus.Source);
const REASONS = namesByNumber(v1.TaskStatus.Reason);

/** Reads an `Event.Update`. Undefined if it names no task. */
export function decodeUpdate(update: FieldReader): StatusUpdate | undefined {
  let status: StatusUpdate | undefined;
  while (update.find(Update.status)) status = decodeStatus(update.nested());
  return status;
}

function decodeStatus(field: FieldReader): StatusUpdate | undefined {
  let taskId, agentId, state, source, reason, message, healthy, timestampSeconds, uuid;
  while (field.next()) {
    switch (field.tag) {
      case TaskStatus.task_id:
        taskId = decodeId(field.nested(), TaskID.value);
        break;
      case TaskStatus.state:
        state = STATES[field.value];
        break;
      case TaskStatus.message:
        message = field.text();
        break;
      case TaskStatus.agent_id:
        agentId = decodeId(field.nested(), AgentID.value);
        break;
      case TaskStatus.timestamp:
        timestampSeconds = field.double();
        break;
      case TaskStatus.healthy:
        healthy = field.value !== 0;
        break;
      case TaskStatus.source:
        source = SOURCES[field.value];
        break;
      case TaskStatus.reason:
        reason = REASONS[field.value];
        break;
      case TaskStatus.uuid:
        uuid = field.text('hex') || undefined;
        break;
    }
  }
  if (taskId === undefined) return undefined;
  return { taskId, agentId, state, source, reason, message, healthy, timestampSeconds, uuid };
}

function decodeId(field: FieldReader, valueTag: number): string | undefined {
  let id: string | undefined;
  while (field.find(valueTag)) id = field.text();
  return id;
}

function namesByNumber<Values extends object>(values: Values): readonly (keyof Values | undefined)[] {
  const names: (keyof Values)[] = [];
  for (const [name, value] of Object.entries(values)) {
    if (typeof value === 'number') names[value] = name as keyof Values;
  }
  return names;
}
