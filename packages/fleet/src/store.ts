import { FleetError } from './errors.js';
import { statusAfterRequest, toFleetStatus } from './status.js';
import type { FleetRecord, FleetRequest, FleetStatus } from './status.js';

export interface FleetStore {
  /** Sees every update that has completed. Undefined when there is no record. */
  read(): Promise<FleetRecord | undefined>;
  /** Sets the status and its time, only if the status is still `expected`. False: lost the race. */
  update(expected: FleetStatus, next: FleetStatus, at: Date): Promise<boolean>;
}

/** Each lost race means that another writer got through, so only a broken store reaches this. */
const MAX_REQUEST_ATTEMPTS = 50;

/** Reads the record, and throws if it is missing or its status is unknown. */
export async function readFleetRecord(store: FleetStore): Promise<FleetRecord> {
  const record = await store.read();
  if (record === undefined) {
    throw new FleetError(
      'record-missing',
      'The store holds no fleet record. Check that it is the right store, or create the record as RUNNING.',
    );
  }
  return { ...record, status: toFleetStatus(record.status) };
}

/** Asks for a stop or a start, and answers with the record as the request left it. */
export async function requestFleetStatus(store: FleetStore, request: FleetRequest): Promise<FleetRecord> {
  for (let attempt = 0; attempt < MAX_REQUEST_ATTEMPTS; attempt++) {
    const record = await readFleetRecord(store);
    const status = statusAfterRequest(record.status, request);
    if (status === record.status) return record;
    const at = new Date();
    if (await store.update(record.status, status, at)) {
      return { ...record, status, lastStatusUpdatedTime: at.toISOString() };
    }
  }
  throw new FleetError(
    'contended',
    `The fleet status changed under this request ${MAX_REQUEST_ATTEMPTS} times in a row. Send it again.`,
  );
}
