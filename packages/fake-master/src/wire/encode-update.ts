// Updates are most of what a master sends, so those from agents are written straight into bytes.
import { v1 } from '@paceline/mesos/codec';
import { tags } from '@paceline/mesos/wire';
import type { Details } from '../tasks/task-executor.js';
import { EventType, Source, type State, type TaskStatus } from './messages.js';
import { UUID_BYTES, type UpdateIds } from './update-ids.js';

const SLAB_BYTES = 128 * 1024;
const NUMBER_DIGITS = 12;
const HEX_DIGITS = Buffer.from('0123456789abcdef');
const STATUS = tags.TaskStatus;
const EVENT = tags.scheduler.Event;
/** Every kind of id has the same one field. */
const ID_VALUE = tags.TaskID.value;
const { SOURCE_EXECUTOR } = Source;
const { UPDATE } = EventType;

export interface UpdatedTask {
  readonly id: string;
  readonly number: number;
  readonly agent: { readonly id: string; readonly idBytes: Buffer; readonly ip: string };
  readonly executor: { readonly id: string } | undefined;
}

export interface AgentUpdate {
  readonly serial: number;
  readonly state: State;
  readonly details: Details;
  readonly wallMs: number;
}

export class UpdateEncoder {
  readonly #ids: UpdateIds;
  readonly #containerPrefix: string;
  /** An encoded ContainerStatus for each agent address. It ends with the task's number. */
  readonly #containers = new Map<string, Uint8Array>();
  #slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
  #slabMemory = this.#slab.buffer;
  #used = 0;

  constructor(ids: UpdateIds, uuid: string) {
    this.#ids = ids;
    this.#containerPrefix = uuid.slice(0, -NUMBER_DIGITS);
  }

  containerStatus(ip: string, taskNumber: number): v1.ContainerStatus.$Properties {
    const value = this.#containerPrefix + (taskNumber >>> 0).toString(16).padStart(NUMBER_DIGITS, '0');
    return { network_infos: [{ ip_addresses: [{ ip_address: ip }] }], container_id: { value } };
  }

  /** The plain way. */
  status(task: UpdatedTask, { serial, state, details, wallMs }: AgentUpdate): TaskStatus {
    const { source = SOURCE_EXECUTOR, reason, message, healthy, checkStatus } = details;
    return {
      task_id: { value: task.id },
      state,
      message,
      agent_id: { value: task.agent.id },
      timestamp: wallMs / 1000,
      executor_id: { value: task.executor?.id ?? task.id },
      healthy,
      source,
      reason,
      uuid: this.#ids.bytes(serial),
      container_status: source === SOURCE_EXECUTOR ? this.containerStatus(task.agent.ip, task.number) : undefined,
      check_status: checkStatus,
    };
  }

  /** An UPDATE event that holds `status(task, update)`. */
  event(task: UpdatedTask, update: AgentUpdate): Uint8Array {
    const { source, reason, message = '', healthy, checkStatus } = update.details;
    const { id, agent } = task;
    if (source !== undefined || checkStatus || task.executor || !isShortAscii(id) || !isShortAscii(message)) {
      return v1.scheduler.Event.encode({ type: UPDATE, update: { status: this.status(task, update) } }).finish();
    }
    const container = this.#containerBytes(agent.ip);
    if (this.#used + 1024 > SLAB_BYTES) {
      this.#slab = Buffer.allocUnsafeSlow(SLAB_BYTES);
      this.#slabMemory = this.#slab.buffer;
      this.#used = 0;
    }
    const slab = this.#slab;
    const start = this.#used;

    // Such a status is always between 128 and 16,383 bytes, so both lengths in front of it take two.
    let at = writeId(slab, start + 8, STATUS.task_id, id);
    at = writeSmall(slab, at, STATUS.state, update.state);
    if (message) at = writeText(slab, writeSmall(slab, at, STATUS.message, message.length), message);
    at = writeSmall(
      slab,
      writeSmall(slab, at, STATUS.agent_id, agent.idBytes.length + 2),
      ID_VALUE,
      agent.idBytes.length,
    );
    slab.set(agent.idBytes, at);
    at += agent.idBytes.length;
    slab[at] = STATUS.timestamp;
    at = writeId(slab, slab.writeDoubleLE(update.wallMs / 1000, at + 1), STATUS.executor_id, id);
    if (healthy !== undefined) at = writeSmall(slab, at, STATUS.healthy, Number(healthy));
    at = writeSmall(slab, at, STATUS.source, SOURCE_EXECUTOR);
    if (reason !== undefined) at = writeSmall(slab, at, STATUS.reason, reason);
    at = writeSmall(slab, at, STATUS.uuid, UUID_BYTES);
    this.#ids.write(update.serial, slab, at);
    at = writeSmall(slab, at + UUID_BYTES, STATUS.container_status, container.length);
    slab.set(container, at);
    at += container.length;
    for (let rest = task.number >>> 0, digitAt = at - 1; rest > 0; rest >>>= 4) {
      slab[digitAt--] = HEX_DIGITS[rest & 15] as number;
    }

    writeSmall(slab, start, EVENT.type, UPDATE);
    writeLength(slab, start + 2, EVENT.update, at - start - 5);
    writeLength(slab, start + 5, EVENT.Update.status, at - start - 8);
    this.#used = at;
    return new Uint8Array(this.#slabMemory, start, at - start);
  }

  #containerBytes(ip: string): Uint8Array {
    let bytes = this.#containers.get(ip);
    if (!bytes) this.#containers.set(ip, (bytes = v1.ContainerStatus.encode(this.containerStatus(ip, 0)).finish()));
    return bytes;
  }
}

/** Whether it and its wrapper have lengths of one byte, and it has one byte a character. */
function isShortAscii(text: string): boolean {
  let bits = text.length + 2;
  for (let index = 0; index < text.length; index++) bits |= text.charCodeAt(index);
  return bits < 0x80;
}

function writeSmall(into: Buffer, at: number, tag: number, value: number): number {
  into[at] = tag;
  into[at + 1] = value;
  return at + 2;
}

function writeLength(into: Buffer, at: number, tag: number, length: number): void {
  into[writeSmall(into, at, tag, (length & 0x7f) | 0x80)] = length >> 7;
}

function writeText(into: Buffer, at: number, text: string): number {
  for (let index = 0; index < text.length; index++) into[at + index] = text.charCodeAt(index);
  return at + text.length;
}

function writeId(into: Buffer, at: number, tag: number, id: string): number {
  return writeText(into, writeSmall(into, writeSmall(into, at, tag, id.length + 2), ID_VALUE, id.length), id);
}
