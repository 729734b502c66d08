import type { Acknowledgement } from './calls.js';

/**
 * The ids of some updates as Mesos sent them, end to end: the first update's agent id, task id and uuid, then the
 * second's, and so on. It is plain data, so another thread can take it, and `@paceline/acker` takes it as it is.
 */
export interface PackedIds {
  readonly bytes: Uint8Array;
  /** Where each id starts in `bytes`, and where the last one ends. An absent id is empty. */
  readonly bounds: Uint32Array;
}

export const IDS_PER_UPDATE = 3;

export function countPacked({ bounds }: PackedIds): number {
  return (bounds.length - 1) / IDS_PER_UPDATE;
}

/** The same error for each of them, by its index. */
export function failingAll<Failure>(acks: PackedIds, error: Failure): Map<number, Failure> {
  return new Map(Array.from({ length: countPacked(acks) }, (_, index) => [index, error]));
}

export function packIds(updates: readonly Partial<Record<keyof Acknowledgement, string | undefined>>[]): PackedIds {
  const ids = updates.flatMap(({ agentId = '', taskId = '', uuid = '' }) => [
    Buffer.from(agentId),
    Buffer.from(taskId),
    uuidBytes(uuid),
  ]);
  let end = 0;
  return { bytes: Buffer.concat(ids), bounds: Uint32Array.from([0, ...ids.map(({ length }) => (end += length))]) };
}

export function unpackIds({ bytes, bounds }: PackedIds, index: number): Acknowledgement {
  const buffer = Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const at = IDS_PER_UPDATE * index;
  return {
    agentId: buffer.toString(undefined, bounds[at], bounds[at + 1]),
    taskId: buffer.toString(undefined, bounds[at + 1], bounds[at + 2]),
    uuid: buffer.toString('hex', bounds[at + 2], bounds[at + 3]),
  };
}

export function uuidBytes(uuid: string): Buffer {
  const bytes = Buffer.from(uuid, 'hex');
  if (bytes.length * 2 !== uuid.length) throw new RangeError("An ack's uuid must be in hex.");
  return bytes;
}

export function viewOf({ buffer, byteOffset, length }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, length);
}

/** For a few dozen bytes, a loop is quicker than making a subarray to pass to `set`. Returns where the copy ends. */
export function copyBytes(from: DataView, start: number, end: number, to: DataView, toStart: number): number {
  let at = toStart;
  let index = start;
  for (; index + 4 <= end; index += 4, at += 4) to.setInt32(at, from.getInt32(index, true), true);
  while (index < end) to.setUint8(at++, from.getUint8(index++));
  return at;
}
