import { Client, type Dispatcher } from 'undici';
import { throwUncaught, type MesosError } from '../errors.js';
import { queueFull, type StreamContext } from './call-channel.js';
import { corkedConnector } from './corked-connector.js';
import { endsSubscription, MAX_ERROR_BODY_BYTES, networkFailure, refusal } from './failures.js';
import { connectOptions } from './http.js';

export type AckCallback = (error?: Error) => void;

/** What the requests of one connection share. */
interface Lane {
  readonly client: Client;
  readonly context: StreamContext;
  pending: number;
}

/** The acks of one stream. Repeating an ack is harmless, so unlike other calls they can be pipelined. */
export class AckChannel {
  readonly #context: StreamContext;
  readonly #lanes: Lane[];
  readonly #path: string;

  constructor(context: StreamContext) {
    const { url, connection, tuning } = context;
    const options: Client.Options = {
      connect: corkedConnector(connectOptions(connection)),
      pipelining: tuning.ackPipelining,
      headersTimeout: tuning.callTimeoutMs,
      bodyTimeout: tuning.callTimeoutMs,
    };
    this.#context = context;
    this.#path = url.pathname;
    this.#lanes = Array.from({ length: tuning.ackConnections }, () => ({
      client: new Client(url.origin, options),
      context,
      pending: 0,
    }));
  }

  send(body: Uint8Array, done: AckCallback): void {
    let idlest = this.#lanes[0] as Lane;
    let pending = 0;
    for (const lane of this.#lanes) {
      pending += lane.pending;
      if (lane.pending < idlest.pending) idlest = lane;
    }
    if (pending >= this.#context.tuning.maxPendingCalls) {
      done(queueFull(this.#context));
      return;
    }
    idlest.pending++;
    idlest.client.dispatch(
      { path: this.#path, method: 'POST', headers: this.#context.headers, body, idempotent: true, blocking: false },
      new AckRequest(idlest, done),
    );
  }

  /** Fails every ack that is not yet answered. */
  async close(): Promise<void> {
    // This may be one of undici's own callbacks, under which its client must not be destroyed.
    await Promise.resolve();
    await Promise.all(this.#lanes.map(({ client }) => client.destroy()));
  }
}

/** Uses undici's lower-level callbacks, which leave the headers of an answer unparsed. */
class AckRequest implements Dispatcher.DispatchHandler {
  readonly #lane: Lane;
  readonly #done: AckCallback;
  #wasSent = false;
  #refused: { status: number; location: string | undefined; body: Buffer } | undefined;

  constructor(lane: Lane, done: AckCallback) {
    this.#lane = lane;
    this.#done = done;
  }

  onConnect(): void {
    this.#wasSent = true;
  }

  onHeaders(status: number, headers: Buffer[]): boolean {
    if (status === 202 || status < 200) return true;
    const at = headers.findIndex((name, index) => index % 2 === 0 && name.toString().toLowerCase() === 'location');
    this.#refused = { status, location: at < 0 ? undefined : headers[at + 1]?.toString(), body: Buffer.alloc(0) };
    return true;
  }

  onData(chunk: Buffer): boolean {
    if (this.#refused && this.#refused.body.length < MAX_ERROR_BODY_BYTES) {
      this.#refused.body = Buffer.concat([this.#refused.body, chunk]);
    }
    return true;
  }

  onComplete(): void {
    const { url, onSubscriptionGone } = this.#lane.context;
    const error = this.#refused && refusal(url, this.#refused);
    if (error && endsSubscription(error)) onSubscriptionGone(error);
    this.#end(error);
  }

  onError(error: Error): void {
    this.#end(networkFailure(this.#lane.context.url, error, this.#wasSent));
  }

  #end(error: MesosError | undefined): void {
    this.#lane.pending--;
    try {
      this.#done(error);
    } catch (thrown) {
      throwUncaught(thrown);
    }
  }
}
