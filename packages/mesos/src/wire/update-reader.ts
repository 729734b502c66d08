// Updates are most of the stream, so they skip the generated decoder, which would build labels, container
// statuses and other objects that nobody reads, and would throw on a state that a newer Mesos added.
import type { StatusReport } from './events.js';
import { FieldReader, type Span } from './field-reader.js';
import { tags, v1 } from './messages.js';
import { copyBytes } from './packed-ids.js';
import { UpdateBatch } from './update-batch.js';

const { TaskStatus, TaskID, AgentID } = tags;
const { Event } = tags.scheduler;
const UPDATE_TYPE: number = v1.scheduler.Event.Type.UPDATE;

const STATES = namesByNumber(v1.TaskState);
const SOURCES = namesByNumber(v1.TaskStatus.Source);
const REASONS = namesByNumber(v1.TaskStatus.Reason);
/** Stands for a field that is absent. No name has this number. */
const ABSENT = 2 ** 16;
const FIRST_ROOM_BYTES = 64 * 1024;
const EMPTY: Span = { bytes: new Uint8Array(), start: 0, end: 0 };

/** Gathers UPDATE records into batches. It keeps nothing of the bytes that it is given. */
export class UpdateReader {
  #ids = new Uint8Array(FIRST_ROOM_BYTES);
  #idsEnd = 0;
  #bounds = [0];
  #reports: StatusReport[] = [];
  #timestampsSeconds: (number | undefined)[] = [];
  /** The last report of each state, which the next update of that state most likely repeats. */
  readonly #latest = new Map<StatusReport['state'], { readonly report: StatusReport; readonly message: Uint8Array }>();

  get length(): number {
    return this.#reports.length;
  }

  /** False, and nothing is added, unless the record is a readable update that names a task. */
  add(bytes: Buffer, start: number, end: number): boolean {
    try {
      const field = new FieldReader(bytes, start, end);
      let type, update, status;
      while (field.next()) {
        if (field.tag === Event.type) type = field.value;
        else if (field.tag === Event.update) update = field.nested();
      }
      if (type !== UPDATE_TYPE) return false;
      while (update?.find(Event.Update.status)) status = update.nested();
      return status !== undefined && this.#addStatus(status);
    } catch {
      return false;
    }
  }

  take(): UpdateBatch {
    const ids = { bytes: Buffer.from(this.#ids.slice(0, this.#idsEnd).buffer), bounds: new Uint32Array(this.#bounds) };
    const batch = new UpdateBatch(ids, this.#reports, this.#timestampsSeconds);
    [this.#idsEnd, this.#bounds, this.#reports, this.#timestampsSeconds] = [0, [0], [], []];
    if (this.#ids.length > FIRST_ROOM_BYTES) this.#ids = new Uint8Array(FIRST_ROOM_BYTES);
    return batch;
  }

  #addStatus(field: FieldReader): boolean {
    let taskId, agentId, uuid, message, healthy, timestampSeconds;
    let state = ABSENT;
    let source = ABSENT;
    let reason = ABSENT;
    while (field.next()) {
      const { tag } = field;
      if (tag === TaskStatus.task_id) taskId = idIn(field, TaskID.value);
      else if (tag === TaskStatus.state) state = field.value;
      else if (tag === TaskStatus.message) message = field.span();
      else if (tag === TaskStatus.agent_id) agentId = idIn(field, AgentID.value);
      else if (tag === TaskStatus.timestamp) timestampSeconds = field.double();
      else if (tag === TaskStatus.healthy) healthy = field.value !== 0;
      else if (tag === TaskStatus.source) source = field.value;
      else if (tag === TaskStatus.reason) reason = field.value;
      else if (tag === TaskStatus.uuid) uuid = field.span();
    }
    if (!taskId) return false;
    this.#addId(agentId ?? EMPTY);
    this.#addId(taskId);
    this.#addId(uuid ?? EMPTY);
    this.#timestampsSeconds.push(timestampSeconds);
    const needsAck = uuid !== undefined && uuid.end > uuid.start;
    this.#reports.push(this.#reportOf(STATES[state], SOURCES[source], REASONS[reason], message, healthy, needsAck));
    return true;
  }

  #addId({ bytes, start, end }: Span): void {
    const neededBytes = this.#idsEnd + end - start;
    if (neededBytes > this.#ids.length) {
      const larger = new Uint8Array(2 * neededBytes);
      larger.set(this.#ids);
      this.#ids = larger;
    }
    this.#bounds.push((this.#idsEnd = copyBytes(bytes, start, end, this.#ids, this.#idsEnd)));
  }

  #reportOf(
    state: StatusReport['state'],
    source: StatusReport['source'],
    reason: StatusReport['reason'],
    message: Span | undefined,
    healthy: boolean | undefined,
    needsAck: boolean,
  ): StatusReport {
    const latest = this.#latest.get(state);
    if (latest) {
      const { report } = latest;
      const isAlike =
        report.source === source &&
        report.reason === reason &&
        report.healthy === healthy &&
        report.needsAck === needsAck &&
        (report.message === undefined ? !message : !!message && holds(message, latest.message));
      if (isAlike) return report;
    }
    const bytes = message && Buffer.from(message.bytes.subarray(message.start, message.end));
    const report = { state, source, reason, message: bytes?.toString(), healthy, needsAck };
    this.#latest.set(state, { report, message: bytes ?? EMPTY.bytes });
    return report;
  }
}

function idIn(field: FieldReader, valueTag: number): Span | undefined {
  const id = field.nested();
  let value: Span | undefined;
  while (id.find(valueTag)) value = id.span();
  return value;
}

function holds({ bytes, start, end }: Span, wanted: Uint8Array): boolean {
  if (end - start !== wanted.length) return false;
  for (let index = 0; index < wanted.length; index++) if (bytes[start + index] !== wanted[index]) return false;
  return true;
}

function namesByNumber<Values extends object>(values: Values): readonly (keyof Values | undefined)[] {
  const names: (keyof Values)[] = [];
  for (const [name, value] of Object.entries(values)) {
    if (typeof value === 'number') names[value] = name as keyof Values;
  }
  return names;
}
