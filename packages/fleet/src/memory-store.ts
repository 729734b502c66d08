import type { FleetRecord, FleetStatus } from './status.js';
import type { FleetStore } from './store.js';

export class MemoryFleetStore implements FleetStore {
  #record: FleetRecord;

  /** A new fleet is RUNNING. */
  constructor(initial: Partial<FleetRecord> = {}) {
    const lastStatusUpdatedTime = new Date().toISOString();
    this.#record = { status: 'RUNNING', lastStatusUpdatedTime, ...structuredClone(initial) };
  }

  read(): Promise<FleetRecord> {
    return Promise.resolve(structuredClone(this.#record));
  }

  update(expected: FleetStatus, next: FleetStatus, at: Date): Promise<boolean> {
    if (this.#record.status !== expected) return Promise.resolve(false);
    this.#record = { ...this.#record, status: next, lastStatusUpdatedTime: at.toISOString() };
    return Promise.resolve(true);
  }
}
