import { Client, type Dispatcher } from 'undici';
import { MesosError, messageOf } from '../errors.js';
import { RecordIoDecoder } from '../wire/recordio.js';
import type { Connector } from './connector.js';
import { EventPacer, type StreamEvent } from './event-pacer.js';
import { MAX_ERROR_BODY_BYTES, networkFailure, refusal } from './failures.js';
import { firstValue, PROTOBUF, requestHeaders, type ConnectionOptions } from './http.js';
import type { SchedulerTuning } from './tuning.js';
import { Watchdog } from './watchdog.js';

const DEFAULT_HEARTBEAT_MS = 15_000;
/** This much of a long record shows that the stream lives. A mere trickle does not, since it may never end. */
const PROGRESS_BYTES = 256 * 1024;
/** About 2,000 updates. Left alone, Node reads 2 MiB in one turn, and a flood of updates would hold the event loop. */
const BYTES_PER_TURN = 256 * 1024;

export interface EventStreamOptions {
  readonly url: URL;
  readonly subscribeCall: Uint8Array;
  readonly connection: ConnectionOptions;
  readonly connector: Connector;
  readonly tuning: SchedulerTuning;
  /** Must not throw. The first event is 'subscribed' or 'error'. */
  readonly onEvent: (event: StreamEvent) => void;
  /** Called the moment that the stream is over, so that no call slips out before `ended` is seen. */
  readonly onEnd: () => void;
}

/** One SUBSCRIBE on a connection of its own, from the request to the end of its stream. */
export class EventStream {
  /** Resolves with the reason once the stream is over. No event is delivered after that. */
  readonly ended: Promise<MesosError>;
  readonly url: URL;
  streamId = '';
  readonly #options: EventStreamOptions;
  readonly #client: Client;
  readonly #records = new RecordIoDecoder();
  readonly #pacer: EventPacer;
  #phase: 'connecting' | 'sent' | 'refused' | 'subscribed' = 'connecting';
  #refused: { status: number; location: string | undefined; body: Buffer } | undefined;
  #watchdog: Watchdog;
  #bytesSinceProgress = 0;
  #bytesSincePause = 0;
  #onEnded: ((cause: MesosError) => void) | undefined;

  constructor(options: EventStreamOptions) {
    const { url, subscribeCall, connection, connector, tuning } = options;
    this.url = url;
    this.#options = options;
    this.#pacer = new EventPacer(tuning.offersPerEvent, (event) => this.#handle(event));
    this.ended = new Promise((resolve) => (this.#onEnded = resolve));
    this.#watchdog = this.#watch(tuning.subscribeTimeoutMs, 'did not answer SUBSCRIBE');
    this.#client = new Client(url.origin, { connect: connector, headersTimeout: 0, bodyTimeout: 0 });
    this.#client.dispatch(
      { path: url.pathname, method: 'POST', headers: requestHeaders(connection, PROTOBUF), body: subscribeCall },
      this.#handler(),
    );
  }

  /** The SUBSCRIBE left, and nothing has shown that it was refused or took effect. */
  get isUnanswered(): boolean {
    return this.#phase === 'sent';
  }

  get hasEnded(): boolean {
    return !this.#onEnded;
  }

  end(cause: MesosError): void {
    if (!this.#onEnded) return;
    this.#onEnded(cause);
    this.#onEnded = undefined;
    this.#watchdog.stop();
    this.#options.onEnd();
    // This may be one of undici's own callbacks, under which its client must not be destroyed.
    queueMicrotask(() => void this.#client.destroy());
  }

  #handler(): Dispatcher.DispatchHandler {
    return {
      onRequestStart: () => void (this.#phase = 'sent'),
      onResponseStart: (_controller, status, headers) => {
        if (status < 200) return;
        this.streamId = firstValue(headers['mesos-stream-id']) ?? '';
        if (status !== 200) this.#refused = { status, location: firstValue(headers.location), body: Buffer.alloc(0) };
        else if (!this.streamId) this.#endOnProtocolError('its answer has no Mesos-Stream-Id');
      },
      onResponseData: (controller, chunk) => {
        if (!this.#refused) {
          this.#read(chunk);
          this.#pace(controller, chunk.length);
          return;
        }
        this.#refused.body = Buffer.concat([this.#refused.body, chunk]);
        if (this.#refused.body.length >= MAX_ERROR_BODY_BYTES) this.#endOfBody();
      },
      onResponseEnd: () => this.#endOfBody(),
      onResponseError: (_controller, error) => {
        this.#pacer.flush();
        this.end(networkFailure(this.url, error, this.#phase !== 'connecting'));
      },
    };
  }

  #read(chunk: Buffer): void {
    let hasRecord = false as boolean;
    try {
      this.#records.pushSpans(chunk, (bytes, start, end) => {
        hasRecord = true;
        this.#pacer.push(bytes, start, end);
      });
    } catch (error) {
      this.#pacer.flush();
      this.#endOnProtocolError(messageOf(error));
    }
    this.#bytesSinceProgress += chunk.length;
    if (!hasRecord && this.#bytesSinceProgress < PROGRESS_BYTES) return;
    this.#bytesSinceProgress = 0;
    if (this.#phase === 'subscribed') this.#watchdog.feed();
  }

  #pace(controller: Dispatcher.DispatchController, byteCount: number): void {
    this.#bytesSincePause += byteCount;
    if (this.#bytesSincePause < BYTES_PER_TURN) return;
    this.#bytesSincePause = 0;
    controller.pause();
    setImmediate(() => controller.resume());
  }

  #handle(event: StreamEvent): void {
    if (!this.#onEnded) return;
    if (event.type === 'subscribed') {
      if (this.#phase === 'subscribed') {
        this.#endOnProtocolError('a second SUBSCRIBED came on one stream');
        return;
      }
      this.#phase = 'subscribed';
      this.#watchdog.stop();
      const limitMs = (event.heartbeatMs ?? DEFAULT_HEARTBEAT_MS) * this.#options.tuning.missedHeartbeats;
      this.#watchdog = this.#watch(limitMs, 'sent no heartbeat');
    } else if (this.#phase !== 'subscribed') {
      if (event.type !== 'error') {
        this.#endOnProtocolError(`an event of type '${event.type}' came before SUBSCRIBED`);
        return;
      }
      this.#phase = 'refused';
    }
    this.#options.onEvent(event);
  }

  #endOfBody(): void {
    this.#pacer.flush();
    if (!this.#refused) {
      const message = `The master at ${this.url.origin} ended the event stream.`;
      this.end(new MesosError('connection-lost', message, { mayHaveLanded: true }));
      return;
    }
    const error = refusal(this.url, this.#refused);
    if (!error.mayHaveLanded) this.#phase = 'refused';
    this.end(error);
  }

  #endOnProtocolError(fault: string): void {
    const message = `${this.url.origin} does not speak the scheduler API (${fault}). Check that it is a Mesos master.`;
    this.end(new MesosError('protocol', message, { mayHaveLanded: true }));
  }

  #watch(limitMs: number, fault: string): Watchdog {
    return new Watchdog(limitMs, () => {
      const message = `The master at ${this.url.origin} ${fault} for ${limitMs / 1000} s. Check its load and the network.`;
      this.end(new MesosError('timeout', message, { mayHaveLanded: this.#phase !== 'connecting' }));
    });
  }
}
