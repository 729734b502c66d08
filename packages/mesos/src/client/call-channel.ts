import { Pool } from 'undici';
import { MesosError } from '../errors.js';
import type { Connector } from './connector.js';
import { endsSubscription, MAX_ERROR_BODY_BYTES, refusal } from './failures.js';
import { post } from './post.js';
import type { SchedulerTuning } from './tuning.js';

/** An answer can trail the end of the stream, as TEARDOWN's does, and is worth a short wait. */
const LAST_ANSWERS_MS = 500;
/** Connecting is slowest when the master is busiest, so connections outlast a lull. Proxies often allow 60 s. */
const IDLE_CONNECTION_MS = 50_000;

/** What calls need to know of the stream that they belong to. */
export interface StreamContext {
  readonly url: URL;
  readonly frameworkId: string;
  /** With the stream id. */
  readonly headers: string[];
  readonly connector: Connector;
  readonly tuning: SchedulerTuning;
  readonly onSubscriptionGone: (cause: MesosError) => void;
}

export function notSubscribed(): MesosError {
  return new MesosError('not-subscribed', 'The call was not sent: there is no subscription, or its stream has ended.');
}

export function queueFull({ url, tuning }: StreamContext): MesosError {
  const message = `${tuning.maxPendingCalls} calls already wait for ${url.origin}. Await some before making more.`;
  return new MesosError('queue-full', message);
}

/** The calls of one stream. Each is sent at most once, and has a connection to itself until it is answered. */
export class CallChannel {
  readonly #context: StreamContext;
  readonly #pool: Pool;
  /** How to fail each call that has not left yet. */
  readonly #unsent = new Set<(error: MesosError) => void>();
  #pending = 0;

  constructor(context: StreamContext) {
    this.#context = context;
    this.#pool = new Pool(context.url.origin, {
      connect: context.connector,
      connections: context.tuning.callConnections,
      pipelining: 1,
      keepAliveTimeout: IDLE_CONNECTION_MS,
      // Each call has a deadline for its whole answer.
      headersTimeout: 0,
      bodyTimeout: 0,
    });
  }

  send(body: Uint8Array): Promise<void> {
    const { url, headers, tuning, onSubscriptionGone } = this.#context;
    if (this.#pending >= tuning.maxPendingCalls) return Promise.reject(queueFull(this.#context));
    this.#pending++;
    return new Promise((resolve, reject) => {
      this.#unsent.add(reject);
      post(this.#pool, {
        url,
        headers,
        body,
        deadlineMs: tuning.callTimeoutMs,
        maxBodyBytes: MAX_ERROR_BODY_BYTES,
        mayLeave: () => this.#unsent.delete(reject),
      })
        .then((answer) => {
          // UPDATE_FRAMEWORK alone is answered 200.
          if (answer.status === 202 || answer.status === 200) return;
          const error = refusal(url, answer);
          if (endsSubscription(error)) onSubscriptionGone(error);
          throw error;
        })
        .finally(() => {
          this.#pending--;
          this.#unsent.delete(reject);
        })
        .then(resolve, reject);
    });
  }

  /** Fails the calls that have not left at once, and those in flight unless their answer comes soon. */
  async close(): Promise<void> {
    const error = notSubscribed();
    for (const reject of this.#unsent) reject(error);
    const hasCallsInFlight = this.#pending > this.#unsent.size;
    this.#unsent.clear();
    if (hasCallsInFlight) {
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, LAST_ANSWERS_MS);
        this.#pool.close(() => {
          clearTimeout(timer);
          resolve();
        });
      });
    }
    await this.#pool.destroy();
  }
}
