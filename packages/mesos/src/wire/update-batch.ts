import type { StatusReport, StatusUpdate } from './events.js';
import type { Span } from './field-reader.js';
import { IDS_PER_UPDATE, packIds, unpackIds, type PackedIds } from './packed-ids.js';

/**
 * Status updates that arrived together, in order. Making three strings and an object for each update costs more than
 * all that a scheduler then does with it, so the ids stay bytes, and updates that say the same share one report.
 */
export class UpdateBatch implements PackedIds, Iterable<StatusUpdate> {
  readonly bytes: Uint8Array;
  readonly bounds: Uint32Array;
  /** What each update says. */
  readonly reports: readonly StatusReport[];
  /** NaN where an update has none. */
  readonly timestampsSeconds: Float64Array;

  constructor(ids: PackedIds, reports: readonly StatusReport[], timestampsSeconds: Float64Array) {
    this.bytes = ids.bytes;
    this.bounds = ids.bounds;
    this.reports = reports;
    this.timestampsSeconds = timestampsSeconds;
  }

  static from(updates: readonly StatusUpdate[]): UpdateBatch {
    const timestampsSeconds = Float64Array.from(updates, ({ timestampSeconds }) => timestampSeconds ?? NaN);
    return new UpdateBatch(packIds(updates), updates.map(reportOf), timestampsSeconds);
  }

  get length(): number {
    return this.reports.length;
  }

  /** The bytes of one update's task id, for finding its task without making a string. */
  taskIdAt(index: number): Span {
    return this.#idAt(IDS_PER_UPDATE * index + 1);
  }

  agentIdAt(index: number): Span {
    return this.#idAt(IDS_PER_UPDATE * index);
  }

  /** One update in full. */
  at(index: number): StatusUpdate {
    const report = this.reports[index];
    if (!report) throw new RangeError(`A batch of ${this.length} updates has none at ${index}.`);
    const { state, source, reason, message, healthy, check } = report;
    const { taskId, agentId, uuid } = unpackIds(this, index);
    const timestampSeconds = this.timestampsSeconds[index] as number;
    return {
      taskId,
      agentId: agentId || undefined,
      state,
      source,
      reason,
      message,
      healthy,
      check,
      timestampSeconds: Number.isNaN(timestampSeconds) ? undefined : timestampSeconds,
      uuid: uuid || undefined,
    };
  }

  *[Symbol.iterator](): Generator<StatusUpdate> {
    for (let index = 0; index < this.length; index++) yield this.at(index);
  }

  #idAt(at: number): Span {
    return { bytes: this.bytes, start: this.bounds[at] as number, end: this.bounds[at + 1] as number };
  }
}

export function reportOf({ state, source, reason, message, healthy, check, uuid }: StatusUpdate): StatusReport {
  return { state, source, reason, message, healthy, check, needsAck: uuid !== undefined };
}
