// What the client asks of whatever sends its acks. All of it is plain data, so the sender may be on another thread.
import type { MesosError } from '../errors.js';
import type { PackedIds } from '../wire/packed-ids.js';
import type { ConnectionOptions } from './http.js';
import type { SchedulerTuning } from './tuning.js';

/** Where and how one stream's acks go. */
export interface AckRoute extends Pick<ConnectionOptions, 'ca' | 'clientCertificate'> {
  readonly url: string;
  /** The master's address, in case its name does not resolve. */
  readonly ip: string | undefined;
  readonly frameworkId: string;
  /** Names and values in turn, with the stream's id and any credentials. */
  readonly headers: string[];
  readonly tuning: SchedulerTuning;
}

/** Called once, when every ack of a batch has ended. It gets the errors of those that failed, by their index. */
export type AcksCallback = (errors: ReadonlyMap<number, MesosError>) => void;

export interface AckSender {
  /** An ack that is still waiting its turn at `deadlineMs`, by `processClockMs`, fails without being sent. */
  send(acks: PackedIds, done: AcksCallback, deadlineMs: number): void;
  /** Fails every ack that is not yet answered. */
  close(): Promise<void>;
}

/** `onSubscriptionGone` is for an answer which shows that the master has dropped the stream. */
export type OpenAckSender = (route: AckRoute, onSubscriptionGone: (cause: MesosError) => void) => AckSender;

/** A monotonic clock that reads the same on every thread. */
export function processClockMs(): number {
  return Number(process.hrtime.bigint()) / 1e6;
}
