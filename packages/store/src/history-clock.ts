// History and the log age by the store's own clock, which runs while a scheduler leads and is carried on by the next.
// The wall clock will not do: it can step, and between two leaders a step looks the same as time that has passed.
import type { Batch } from './batch.js';
import type { Reader } from './database.js';
import { noteRow, readNote } from './notes.js';

/**
 * Where the clock starts, far beyond any wall time. History from format 1 or from a backup has wall times, so it
 * keeps its order and sorts first. Its age is counted from here.
 */
const START_MS = 2 ** 46;

export class HistoryClock {
  #offsetMs = START_MS - performance.now();

  /** For a new leader. */
  async resume(reader: Reader): Promise<void> {
    const { nowMs = START_MS } = (await readNote(reader, 'clock')) ?? {};
    this.#offsetMs = nowMs - performance.now();
  }

  nowMs(): number {
    return Math.floor(this.#offsetMs + performance.now());
  }

  /** History stamped before the returned time is at least this old. */
  cutoffMs(ageMs: number): number {
    const atMs = this.nowMs() - ageMs;
    return atMs < START_MS ? -Infinity : atMs + 1;
  }

  /** Adds the clock's time to the batch, so that the next leader's clock starts no earlier than any stored stamp. */
  saveWith(batch: Batch): Batch {
    batch.records.push(noteRow('clock', { nowMs: this.nowMs() }));
    return batch;
  }
}
