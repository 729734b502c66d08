// Updates are most of the stream, so they skip the generated decoder, which would build labels, container
// statuses and other objects that nobody reads, and would throw on a state that a newer Mesos added.
import { isDeepStrictEqual } from 'node:util';
import { readCheckResult } from './check-result.js';
import type { StatusReport } from './events.js';
import { FieldReader } from './field-reader.js';
import { tags, v1 } from './messages.js';
import { viewOf } from './packed-ids.js';
import type { UpdateBatch } from './update-batch.js';
import { UpdateColumns } from './update-columns.js';

const { TaskStatus, TaskID, AgentID } = tags;
const { Event } = tags.scheduler;
const UPDATE_TYPE: number = v1.scheduler.Event.Type.UPDATE;

const STATES = namesByNumber(v1.TaskState);
const SOURCES = namesByNumber(v1.TaskStatus.Source);
const REASONS = namesByNumber(v1.TaskStatus.Reason);
const NO_BYTES: Buffer = Buffer.alloc(0);

/** Where a field's contents lie in the record. `start` is -1 if the field is absent. */
class Place {
  start = -1;
  end = -1;

  set({ start, end }: Pick<Place, 'start' | 'end'>): void {
    this.start = start;
    this.end = end;
  }
}

const ABSENT = new Place();

/** Gathers UPDATE records into batches. It reuses its readers and places, so an update leaves no garbage. */
export class UpdateReader {
  readonly #columns = new UpdateColumns();
  readonly #field = new FieldReader(NO_BYTES);
  readonly #inner = new FieldReader(NO_BYTES);
  readonly #update = new Place();
  readonly #status = new Place();
  readonly #taskId = new Place();
  readonly #agentId = new Place();
  readonly #uuid = new Place();
  readonly #message = new Place();
  #bytes = NO_BYTES;
  #view = viewOf(NO_BYTES);
  /** The last report of each state, which the next update of that state most likely repeats. */
  readonly #latest = new Map<StatusReport['state'], { readonly report: StatusReport; readonly message: Buffer }>();

  get length(): number {
    return this.#columns.length;
  }

  /** False, and nothing is added, unless the record is a readable update that names a task. */
  add(bytes: Buffer, start: number, end: number): boolean {
    if (bytes !== this.#bytes) this.#view = viewOf((this.#bytes = bytes));
    try {
      return this.#findStatus(start, end) && this.#addStatus();
    } catch {
      return false;
    }
  }

  take(): UpdateBatch {
    return this.#columns.take();
  }

  #findStatus(start: number, end: number): boolean {
    const field = this.#field.restart(this.#bytes, start, end);
    let type = 0;
    this.#update.set(ABSENT);
    while (field.next()) {
      if (field.tag === Event.type) type = field.value;
      else if (field.tag === Event.update) this.#update.set(field);
    }
    if (type === UPDATE_TYPE) this.#findIn(this.#update, Event.Update.status, this.#status);
    return type === UPDATE_TYPE && this.#status.start >= 0;
  }

  #addStatus(): boolean {
    const field = this.#field.restart(this.#bytes, this.#status.start, this.#status.end);
    const taskId = this.#taskId;
    const agentId = this.#agentId;
    const uuid = this.#uuid;
    const message = this.#message;
    taskId.set(ABSENT);
    agentId.set(ABSENT);
    uuid.set(ABSENT);
    message.set(ABSENT);
    let state, source, reason, healthy, check;
    let timestampSeconds = NaN;
    while (field.next()) {
      const { tag } = field;
      if (tag === TaskStatus.task_id) this.#findIn(field, TaskID.value, taskId);
      else if (tag === TaskStatus.state) state = STATES[field.value];
      else if (tag === TaskStatus.message) message.set(field);
      else if (tag === TaskStatus.agent_id) this.#findIn(field, AgentID.value, agentId);
      else if (tag === TaskStatus.timestamp) timestampSeconds = this.#view.getFloat64(field.start, true);
      else if (tag === TaskStatus.healthy) healthy = field.value !== 0;
      else if (tag === TaskStatus.source) source = SOURCES[field.value];
      else if (tag === TaskStatus.reason) reason = REASONS[field.value];
      else if (tag === TaskStatus.uuid) uuid.set(field);
      else if (tag === TaskStatus.check_status) check = readCheckResult(field);
    }
    if (taskId.start < 0) return false;
    this.#columns.addId(this.#view, agentId.start, agentId.end);
    this.#columns.addId(this.#view, taskId.start, taskId.end);
    this.#columns.addId(this.#view, uuid.start, uuid.end);
    this.#columns.addReport(this.#reportOf(state, source, reason, healthy, check), timestampSeconds);
    return true;
  }

  /** Of several fields with one tag, the last counts. */
  #findIn({ start, end }: Pick<Place, 'start' | 'end'>, tag: number, found: Place): void {
    const field = this.#inner.restart(this.#bytes, start, end);
    found.set(ABSENT);
    while (field.find(tag)) found.set(field);
  }

  #reportOf(
    state: StatusReport['state'],
    source: StatusReport['source'],
    reason: StatusReport['reason'],
    healthy: boolean | undefined,
    check: StatusReport['check'],
  ): StatusReport {
    const needsAck = this.#uuid.end > this.#uuid.start;
    const { start, end } = this.#message;
    const latest = this.#latest.get(state);
    const isRepeat =
      latest !== undefined &&
      latest.report.source === source &&
      latest.report.reason === reason &&
      latest.report.healthy === healthy &&
      (latest.report.check === check || isDeepStrictEqual(latest.report.check, check)) &&
      latest.report.needsAck === needsAck &&
      (latest.report.message === undefined ? start < 0 : start >= 0 && this.#messageIs(latest.message));
    if (isRepeat) return latest.report;
    const message = start < 0 ? undefined : Buffer.from(this.#bytes.subarray(start, end));
    const report = { state, source, reason, message: message?.toString(), healthy, check, needsAck };
    this.#latest.set(state, { report, message: message ?? NO_BYTES });
    return report;
  }

  #messageIs(wanted: Buffer): boolean {
    const { start, end } = this.#message;
    const bytes = this.#bytes;
    if (end - start !== wanted.length) return false;
    for (let at = 0; at < wanted.length; at++) if (bytes[start + at] !== wanted[at]) return false;
    return true;
  }
}

function namesByNumber<Values extends object>(values: Values): readonly (keyof Values | undefined)[] {
  const names: (keyof Values)[] = [];
  for (const [name, value] of Object.entries(values)) {
    if (typeof value === 'number') names[value] = name as keyof Values;
  }
  return names;
}
