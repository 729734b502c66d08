import { MesosError } from '../errors.js';
import { CallConnection, type ConnectionListener, type PendingCall } from './call-connection.js';
import type { Connector } from './connector.js';
import { endsSubscription, MAX_ERROR_BODY_BYTES, refusal, type Answer } from './failures.js';
import type { SchedulerTuning } from './tuning.js';

/** An answer can trail the end of the stream, as TEARDOWN's does, and is worth a short wait. */
const LAST_ANSWERS_MS = 500;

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
  readonly #connections = new Set<CallConnection>();
  /** The one that was used last is at the end. */
  #idle: CallConnection[] = [];
  /** Oldest first, from `#firstUnsent` on. Shifting a long array would cost as much as walking it. */
  #unsent: PendingCall[] = [];
  #firstUnsent = 0;
  /** Set once the channel is closing. */
  #onLastEnd: (() => void) | undefined;

  readonly #listener: ConnectionListener = {
    onAnswer: (call, answer) => this.#settle(call, answer),
    onFree: (connection) => {
      if (this.#onLastEnd) connection.end();
      else this.#idle.push(connection);
      this.#sendUnsent();
    },
    onEnd: (connection) => {
      this.#connections.delete(connection);
      this.#idle = this.#idle.filter((other) => other !== connection);
      if (this.#connections.size === 0) this.#onLastEnd?.();
      this.#sendUnsent();
    },
  };

  constructor(context: StreamContext) {
    this.#context = context;
  }

  send(body: Uint8Array): Promise<void> {
    const pending = this.#connections.size - this.#idle.length + this.#unsent.length - this.#firstUnsent;
    if (pending >= this.#context.tuning.maxPendingCalls) return Promise.reject(queueFull(this.#context));
    return new Promise((resolve, reject) => {
      this.#unsent.push({ body, resolve, reject });
      this.#sendUnsent();
    });
  }

  /** Fails the calls that have not left at once, and those in flight unless their answer comes soon. */
  async close(): Promise<void> {
    const error = notSubscribed();
    const lastEnd = new Promise<void>((resolve) => (this.#onLastEnd = resolve));
    for (let call = this.#takeUnsent(); call; call = this.#takeUnsent()) call.reject(error);
    for (const connection of this.#connections) if (!connection.hasCallInFlight) connection.end(error);
    if (this.#connections.size === 0) return;
    const timer = setTimeout(() => {
      for (const connection of this.#connections) connection.end();
    }, LAST_ANSWERS_MS);
    await lastEnd;
    clearTimeout(timer);
  }

  #sendUnsent(): void {
    while (this.#idle.length > 0 || this.#connections.size < this.#context.tuning.callConnections) {
      if (this.#firstUnsent === this.#unsent.length) return;
      const idle = this.#idle.pop();
      const call = idle?.isStale ? undefined : this.#takeUnsent();
      if (!call) idle?.end();
      else if (idle) idle.send(call);
      else this.#connections.add(new CallConnection(this.#context, call, this.#listener));
    }
  }

  #takeUnsent(): PendingCall | undefined {
    const call = this.#unsent[this.#firstUnsent++];
    if (2 * this.#firstUnsent >= this.#unsent.length) {
      this.#unsent = this.#unsent.slice(this.#firstUnsent);
      this.#firstUnsent = 0;
    }
    return call;
  }

  #settle({ resolve, reject }: PendingCall, answer: Answer): void {
    // UPDATE_FRAMEWORK alone is answered 200.
    if (answer.status === 202 || (answer.status === 200 && answer.body.length <= MAX_ERROR_BODY_BYTES)) {
      resolve();
      return;
    }
    const error = refusal(this.#context.url, answer);
    if (endsSubscription(error)) this.#context.onSubscriptionGone(error);
    reject(error);
  }
}
