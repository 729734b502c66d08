import type { StatusReport } from './events.js';
import { copyBytes, IDS_PER_UPDATE, viewOf } from './packed-ids.js';
import { UpdateBatch } from './update-batch.js';

/** Enough for what one turn reads of the stream. The columns grow for more. */
const USUAL_UPDATES = 2048;
const USUAL_ID_BYTES = 256 * 1024;

/** The batch that is being gathered. Give it each update's three ids, and then its report. */
export class UpdateColumns {
  #ids = new Uint8Array(USUAL_ID_BYTES);
  #idsView = viewOf(this.#ids);
  #bounds = new Uint32Array(IDS_PER_UPDATE * USUAL_UPDATES + 1);
  #idCount = 0;
  #timestampsSeconds = new Float64Array(USUAL_UPDATES);
  #reports: StatusReport[] = [];

  get length(): number {
    return this.#reports.length;
  }

  addId(from: DataView, start: number, end: number): void {
    const at = this.#bounds[this.#idCount] as number;
    if (at + end - start > this.#ids.length) {
      this.#ids = filled(new Uint8Array(2 * (at + end - start)), this.#ids);
      this.#idsView = viewOf(this.#ids);
    }
    this.#bounds[++this.#idCount] = copyBytes(from, start, end, this.#idsView, at);
  }

  addReport(report: StatusReport, timestampSeconds: number): void {
    this.#timestampsSeconds[this.length] = timestampSeconds;
    if (this.#reports.push(report) < this.#timestampsSeconds.length) return;
    this.#timestampsSeconds = filled(new Float64Array(2 * this.length), this.#timestampsSeconds);
    this.#bounds = filled(new Uint32Array(2 * IDS_PER_UPDATE * this.length + 1), this.#bounds);
  }

  /** The batch owns its bytes, so a copy for another thread takes nothing else along. */
  take(): UpdateBatch {
    const bounds = this.#bounds.slice(0, this.#idCount + 1);
    const bytes = Buffer.from(this.#ids.buffer.slice(0, bounds[this.#idCount]));
    const batch = new UpdateBatch({ bytes, bounds }, this.#reports, this.#timestampsSeconds.slice(0, this.length));
    this.#idCount = 0;
    this.#reports = [];
    return batch;
  }
}

function filled<Column extends Uint8Array | Uint32Array | Float64Array>(larger: Column, from: Column): Column {
  larger.set(from);
  return larger;
}
