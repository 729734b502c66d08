export interface Ack {
  readonly agentId: string;
  readonly taskId: string;
  /** In hex. */
  readonly uuid: string;
}

/**
 * The ids of some updates as bytes, end to end: the first update's agent id, task id and uuid, then the second's, and
 * so on. An `UpdateBatch` of `@paceline/mesos` is one.
 */
export interface PackedAcks {
  readonly bytes: Uint8Array;
  /** Where each id starts in `bytes`, and where the last one ends. An absent id is empty. */
  readonly bounds: Uint32Array;
}

/** One ack that was given as text keeps that form too, so that `send` gets exactly what was given. */
export interface Source extends PackedAcks {
  readonly only?: Ack;
}

const IDS_PER_ACK = 3;
const HEX = /^(?:[\da-f]{2})+$/i;

export const countOf = ({ bounds }: PackedAcks): number => (bounds.length - 1) / IDS_PER_ACK;

export function pack(ack: Ack): Source {
  const { agentId, taskId, uuid } = ack;
  const ids = [Buffer.from(agentId), Buffer.from(taskId), Buffer.from(uuid, HEX.test(uuid) ? 'hex' : 'utf8')];
  let end = 0;
  return {
    bytes: Buffer.concat(ids),
    bounds: Uint32Array.of(0, ...ids.map(({ length }) => (end += length))),
    only: ack,
  };
}

export function unpack(source: Source, index: number): Ack {
  const text = (id: number, encoding?: 'hex'): string => idAt(source, IDS_PER_ACK * index + id).toString(encoding);
  return source.only ?? { agentId: text(0), taskId: text(1), uuid: text(2, 'hex') };
}

export function slice({ bytes, bounds }: PackedAcks, index: number, count: number): PackedAcks {
  return { bytes, bounds: bounds.subarray(IDS_PER_ACK * index, IDS_PER_ACK * (index + count) + 1) };
}

/** Only an update with an agent id and a uuid is acknowledged. */
export function needsAck({ bounds }: PackedAcks, index: number): boolean {
  const at = IDS_PER_ACK * index;
  return bounds[at] !== bounds[at + 1] && bounds[at + 2] !== bounds[at + 3];
}

export function uuidAt(acks: PackedAcks, index: number): Buffer {
  return idAt(acks, IDS_PER_ACK * index + 2);
}

/** FNV-1a, cut to the 30 bits that V8 keeps without allocating. */
export function hashOfUuid({ bytes, bounds }: PackedAcks, index: number): number {
  const end = bounds[IDS_PER_ACK * index + 3] as number;
  let hash = 0x811c9dc5 | 0;
  for (let at = bounds[IDS_PER_ACK * index + 2] as number; at < end; at++) {
    hash = Math.imul(hash ^ (bytes[at] as number), 0x01000193);
  }
  return hash >>> 2;
}

function idAt({ bytes, bounds }: PackedAcks, id: number): Buffer {
  const start = bounds[id] as number;
  return Buffer.from(bytes.buffer, bytes.byteOffset + start, (bounds[id + 1] as number) - start);
}
