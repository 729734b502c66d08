import { MesosError } from '../errors.js';

export interface SchedulerTuning {
  /** The longest wait for SUBSCRIBED. Default 10 s. */
  readonly subscribeTimeoutMs: number;
  /** After this many announced heartbeat intervals of silence, the stream is dead. Default 3. */
  readonly missedHeartbeats: number;
  /** The longest wait before the first retry; it doubles with each failure. Default 100 ms. */
  readonly minBackoffMs: number;
  /** Default 5 s. */
  readonly maxBackoffMs: number;
  /** The longest wait for the answer to a call or an ack. Default 30 s. */
  readonly callTimeoutMs: number;
  /** More offers than this come as several events, one in each turn of the event loop. Default 128. */
  readonly offersPerEvent: number;
  /** Default 64. */
  readonly callConnections: number;
  /** Default 2. */
  readonly ackConnections: number;
  /** Acks in flight on each of their connections. Default 256. */
  readonly ackPipelining: number;
  /** Unanswered calls, and separately acks, beyond which more fail with 'queue-full'. Default 100,000. */
  readonly maxPendingCalls: number;
  /** For how long a SUBSCRIBE that got no answer is thought able to land. Default 2 min. */
  readonly unansweredSubscribeMs: number;
}

const DEFAULTS: SchedulerTuning = {
  subscribeTimeoutMs: 10_000,
  missedHeartbeats: 3,
  minBackoffMs: 100,
  maxBackoffMs: 5000,
  callTimeoutMs: 30_000,
  offersPerEvent: 128,
  callConnections: 64,
  ackConnections: 2,
  ackPipelining: 256,
  maxPendingCalls: 100_000,
  unansweredSubscribeMs: 120_000,
};

export function resolveTuning(options: Partial<SchedulerTuning>): SchedulerTuning {
  const tuning = { ...DEFAULTS };
  for (const name of Object.keys(DEFAULTS) as (keyof SchedulerTuning)[]) {
    tuning[name] = positiveInteger(name, options[name] ?? DEFAULTS[name]);
  }
  return tuning;
}

export function positiveInteger(name: string, value: number): number {
  if (Number.isInteger(value) && value > 0) return value;
  throw new MesosError('bad-option', `${name} must be a whole number above 0, not ${value}.`);
}

/** Between half and all of the doubled delay, so that schedulers cut off together do not return together. */
export function backoffMs({ minBackoffMs, maxBackoffMs }: SchedulerTuning, earlierFailures: number): number {
  return Math.ceil((Math.min(maxBackoffMs, minBackoffMs * 2 ** earlierFailures) * (1 + Math.random())) / 2);
}
