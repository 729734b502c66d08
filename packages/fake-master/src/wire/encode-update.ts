// Updates are most of what a master sends, so the usual ones are written straight into bytes.
import { v1 } from '@paceline/mesos/codec';
import { tags } from '@paceline/mesos/wire';
import type { Details } from '../tasks/task-executor.js';
import { EventType, Source, type State, type TaskStatus } from './messages.js';
import { copyTo, lengthOf, spanOf, viewOf, type Span } from './spans.js';
import { UUID_BYTES, type UpdateIds } from './update-ids.js';

/** Enough for two task ids of the 255 bytes that Mesos allows, a short message and the rest. */
const SCRATCH_BYTES = 1024;
/** A character takes up to three bytes, and a short message has a length of one. */
const MAX_SHORT_MESSAGE_LENGTH = 42;
const STATUS_AT = 8;
const NUMBER_DIGITS = 12;
const HEX_DIGITS = Buffer.from('0123456789abcdef');
const STATUS = tags.TaskStatus;
const EVENT = tags.scheduler.Event;
const { SOURCE_EXECUTOR, SOURCE_MASTER } = Source;
const { UPDATE } = EventType;

export interface UpdatedTask {
  readonly id: string;
  readonly encodedId: Span;
  readonly number: number;
  readonly agent: { readonly id: string; readonly encodedId: Span; readonly ip: string };
  /** `builtIn` is set for a default executor, whose container is the parent of its tasks'. */
  readonly executor: { readonly id: string; readonly number: number; readonly builtIn: object | undefined } | undefined;
}

export interface Report {
  /** Nothing where the master repeats what it last heard of a task that has a container. */
  readonly serial: number | undefined;
  readonly state: State;
  readonly details: Details;
  readonly wallMs: number;
}

export class UpdateEncoder {
  readonly #ids: UpdateIds;
  readonly #containerPrefix: string;
  /** An encoded ContainerStatus for each agent address. It ends with the task's number. */
  readonly #containers = new Map<string, Span>();
  readonly #scratch = new Uint8Array(SCRATCH_BYTES);
  readonly #view = viewOf(this.#scratch);
  /** The start of the scratch memory, by length. */
  readonly #records = new Array<Uint8Array | undefined>(SCRATCH_BYTES).fill(undefined);
  #lastMessage = { text: '', encoded: spanOf(Buffer.alloc(0)) };

  constructor(ids: UpdateIds, uuid: string) {
    this.#ids = ids;
    this.#containerPrefix = uuid.slice(0, -NUMBER_DIGITS);
  }

  containerId({ number, executor }: Pick<UpdatedTask, 'number' | 'executor'>): v1.ContainerID.$Properties {
    const idOf = (count: number, filler: string): string =>
      this.#containerPrefix + (count >>> 0).toString(16).padStart(8, '0').padStart(NUMBER_DIGITS, filler);
    return { value: idOf(number, '0'), parent: executor?.builtIn && { value: idOf(executor.number, 'e') } };
  }

  #containerStatus(ip: string, task: Pick<UpdatedTask, 'number' | 'executor'>): v1.ContainerStatus.$Properties {
    return { network_infos: [{ ip_addresses: [{ ip_address: ip }] }], container_id: this.containerId(task) };
  }

  /** The plain way. */
  status(task: UpdatedTask, { serial, state, details, wallMs }: Report): TaskStatus {
    const { source = SOURCE_EXECUTOR, reason, message, healthy, checkStatus } = details;
    const isFromAgent = serial !== undefined;
    const executorId = task.executor?.id ?? (isFromAgent ? task.id : undefined);
    return {
      task_id: { value: task.id },
      state,
      message,
      agent_id: { value: task.agent.id },
      timestamp: wallMs / 1000,
      executor_id: executorId === undefined ? undefined : { value: executorId },
      healthy,
      source: isFromAgent ? source : SOURCE_MASTER,
      reason,
      uuid: isFromAgent ? this.#ids.bytes(serial) : undefined,
      container_status: source === SOURCE_EXECUTOR ? this.#containerStatus(task.agent.ip, task) : undefined,
      check_status: checkStatus,
    };
  }

  /** An UPDATE event that holds `status(task, report)`. The next call may overwrite it. */
  event(task: UpdatedTask, report: Report): Uint8Array {
    const { serial, details } = report;
    const { source, reason, message = '', healthy, checkStatus } = details;
    if (source !== undefined || checkStatus || task.executor || message.length > MAX_SHORT_MESSAGE_LENGTH) {
      return v1.scheduler.Event.encode({ type: UPDATE, update: { status: this.status(task, report) } }).finish();
    }
    const view = this.#view;
    let at = writeId(view, STATUS_AT, STATUS.task_id, task.encodedId);
    at = writeSmall(view, at, STATUS.state, report.state);
    if (message !== '') at = writeShort(view, at, STATUS.message, this.#encodeMessage(message));
    at = writeId(view, at, STATUS.agent_id, task.agent.encodedId);
    view.setUint8(at, STATUS.timestamp);
    view.setFloat64(at + 1, report.wallMs / 1000, true);
    at += 9;
    if (serial !== undefined) at = writeId(view, at, STATUS.executor_id, task.encodedId);
    if (healthy !== undefined) at = writeSmall(view, at, STATUS.healthy, Number(healthy));
    at = writeSmall(view, at, STATUS.source, serial === undefined ? SOURCE_MASTER : SOURCE_EXECUTOR);
    if (reason !== undefined) at = writeSmall(view, at, STATUS.reason, reason);
    if (serial !== undefined) {
      this.#ids.write(serial, view, writeSmall(view, at, STATUS.uuid, UUID_BYTES));
      at += 2 + UUID_BYTES;
    }
    at = writeShort(view, at, STATUS.container_status, this.#encodeContainer(task.agent.ip));
    for (let rest = task.number >>> 0, digitAt = at - 1; rest > 0; rest >>>= 4) {
      view.setUint8(digitAt--, HEX_DIGITS[rest & 15] as number);
    }

    // With a uuid or a master's message, a status has 128 to 16,383 bytes, so both lengths in front of it take two.
    writeSmall(view, 0, EVENT.type, UPDATE);
    writeLength(view, 2, EVENT.update, at - 5);
    writeLength(view, 5, EVENT.Update.status, at - STATUS_AT);
    return (this.#records[at] ??= this.#scratch.subarray(0, at));
  }

  #encodeMessage(text: string): Span {
    if (this.#lastMessage.text !== text) this.#lastMessage = { text, encoded: spanOf(Buffer.from(text)) };
    return this.#lastMessage.encoded;
  }

  #encodeContainer(ip: string): Span {
    let encoded = this.#containers.get(ip);
    if (!encoded) {
      encoded = spanOf(
        v1.ContainerStatus.encode(this.#containerStatus(ip, { number: 0, executor: undefined })).finish(),
      );
      this.#containers.set(ip, encoded);
    }
    return encoded;
  }
}

function writeSmall(into: DataView, at: number, tag: number, value: number): number {
  into.setUint16(at, (tag << 8) | value);
  return at + 2;
}

function writeLength(into: DataView, at: number, tag: number, length: number): void {
  into.setUint8(writeSmall(into, at, tag, (length & 0x7f) | 0x80), length >> 7);
}

function writeShort(into: DataView, at: number, tag: number, contents: Span): number {
  return copyTo(into, writeSmall(into, at, tag, lengthOf(contents)), contents);
}

function writeId(into: DataView, at: number, tag: number, encodedId: Span): number {
  into.setUint8(at, tag);
  return copyTo(into, at + 1, encodedId);
}
