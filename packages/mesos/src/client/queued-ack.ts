import { throwUncaught, type MesosError } from '../errors.js';
import { countPacked, type PackedIds } from '../wire/packed-ids.js';
import type { PackedAck } from './ack-requests.js';
import type { AcksCallback } from './ack-sender.js';

/** What the acks that were handed in together share. */
interface Batch {
  readonly done: AcksCallback;
  readonly deadlineMs: number;
  readonly errors: Map<number, MesosError>;
  unended: number;
}

export interface QueuedAck extends PackedAck {
  readonly batch: Batch;
  /** By the watchdog of its connection, which is cheaper to read than a clock. */
  sentAtTick: number;
}

export function enqueue(queue: QueuedAck[], ids: PackedIds, done: AcksCallback, deadlineMs: number): void {
  const count = countPacked(ids);
  const batch = { done, deadlineMs, errors: new Map<number, MesosError>(), unended: count };
  for (let index = 0; index < count; index++) queue.push({ ids, index, batch, sentAtTick: 0 });
  if (count === 0) done(batch.errors);
}

export function endAck({ batch, index }: QueuedAck, error: MesosError | undefined): void {
  if (error) batch.errors.set(index, error);
  if (--batch.unended > 0) return;
  try {
    batch.done(batch.errors);
  } catch (thrown) {
    throwUncaught(thrown);
  }
}

export function failAcks(acks: readonly QueuedAck[], error: MesosError): void {
  for (const ack of acks) endAck(ack, error);
}
