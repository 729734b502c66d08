import { MesosError } from '../errors.js';
import { borrowLocator } from '../locate/locate-master.js';
import type { MasterLocator } from '../locate/locator.js';
import type { Acknowledgement, SchedulerCall } from '../wire/calls.js';
import { encodeCall } from '../wire/encode-call.js';
import { failingAll, packIds, type PackedIds } from '../wire/packed-ids.js';
import { AckChannel } from './ack-channel.js';
import { processClockMs, type AcksCallback, type AckSender, type OpenAckSender } from './ack-sender.js';
import { CallChannel, notSubscribed, type StreamContext } from './call-channel.js';
import { createConnector, type Connector } from './connector.js';
import type { EventStream } from './event-stream.js';
import type { FrameworkOptions } from './framework.js';
import { PROTOBUF, requestHeaders, type ConnectionOptions } from './http.js';
import { Subscription, type SubscriptionListener } from './subscription.js';
import { resolveTuning, type SchedulerTuning } from './tuning.js';

export interface SchedulerClientOptions extends ConnectionOptions, Partial<SchedulerTuning> {
  /** An address for `locateMaster`, or a locator, which stays the caller's to close. */
  readonly master: MasterLocator | string;
  readonly framework: FrameworkOptions;
  /** Called for each stream, to send its acks in another way than through an `AckChannel` on this thread. */
  readonly openAckSender?: OpenAckSender | undefined;
}

/** The ways to call on one stream. They end with it, so no call is ever sent under a later stream's id. */
interface Channels {
  readonly context: StreamContext;
  readonly calls: CallChannel;
  readonly acks: AckSender;
}

/** A framework's connection to the leading master. */
export class SchedulerClient {
  readonly #options: SchedulerClientOptions;
  readonly #tuning: SchedulerTuning;
  readonly #locator: MasterLocator;
  readonly #connector: Connector;
  /** Shared by every refused ack, since a whole backlog can be refused at once and stack traces are slow. */
  readonly #ackRefusal = notSubscribed();
  #subscription: Subscription | undefined;
  #channels: Channels | undefined;
  #channelsClosed: Promise<unknown> = Promise.resolve();
  #unansweredUntilMs = -Infinity;
  #isClosed = false;

  constructor(options: SchedulerClientOptions) {
    this.#options = options;
    this.#tuning = resolveTuning(options);
    this.#locator = borrowLocator(options.master);
    this.#connector = createConnector(options, this.#locator);
  }

  /** One of our recent SUBSCRIBEs got no answer. If it lands late, Mesos ends our stream with "Framework failed over". */
  get hasUnansweredSubscribe(): boolean {
    return performance.now() < this.#unansweredUntilMs;
  }

  /** The master that we are subscribed to. */
  get leaderUrl(): string | undefined {
    return this.#channels?.context.url.href.replace(/(\/master)?\/api\/v1\/scheduler$/, '');
  }

  /** Subscribes, and resubscribes whenever the stream is lost. Does nothing while that is already under way. */
  subscribe(frameworkId: string | undefined, listener: SubscriptionListener): void {
    if (this.#isClosed) throw new MesosError('closed', 'This client is closed. Make a new one.');
    if (this.#subscription && !this.#subscription.isStopped()) return;
    this.#subscription = new Subscription(frameworkId, {
      locator: this.#locator,
      framework: this.#options.framework,
      connection: this.#options,
      connector: this.#connector,
      tuning: this.#tuning,
      listener,
      onOpen: (stream, id) => this.#openChannels(stream, id),
      onEnd: (stream) => this.#onStreamEnd(stream),
    });
  }

  /** Closes the stream and fails queued calls. Tasks keep running, and the listener hears nothing more. */
  unsubscribe(): void {
    this.#subscription?.stop();
  }

  /** Resolves once the master has taken the call, which says nothing of its outcome. Rejects with a MesosError. */
  async send(call: SchedulerCall): Promise<void> {
    if (!this.#channels) throw notSubscribed();
    return this.#channels.calls.send(encodeCall(this.#channels.context.frameworkId, call));
  }

  /**
   * Acknowledges each of these updates, which must all have a uuid. `done` is called exactly once, possibly before this
   * returns. An ack that cannot leave within `withinMs` fails without being sent.
   */
  acknowledgeBatch(acks: PackedIds, done: AcksCallback, withinMs = Infinity): void {
    if (this.#channels) this.#channels.acks.send(acks, done, processClockMs() + withinMs);
    else done(failingAll(acks, this.#ackRefusal));
  }

  /** The same, for one update. */
  acknowledge(ack: Acknowledgement, done: (error?: Error) => void): void {
    this.acknowledgeBatch(packIds([ack]), (errors) => done(errors.get(0)));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.unsubscribe();
    await Promise.all([this.#channelsClosed, this.#locator.close()]);
  }

  #openChannels(stream: EventStream, frameworkId: string): void {
    const context: StreamContext = {
      url: stream.url,
      frameworkId,
      headers: [...requestHeaders(this.#options, PROTOBUF), 'mesos-stream-id', stream.streamId],
      connector: this.#connector,
      tuning: this.#tuning,
      onSubscriptionGone: (cause) => stream.end(cause),
    };
    const { url, headers, tuning, onSubscriptionGone } = context;
    const { ca, clientCertificate, openAckSender } = this.#options;
    const ip = this.#locator.ipOf?.(url.hostname);
    const route = { url: url.href, ip, frameworkId, headers, tuning, ca, clientCertificate };
    const acks =
      openAckSender?.(route, onSubscriptionGone) ?? new AckChannel(route, onSubscriptionGone, this.#connector);
    this.#channels = { context, calls: new CallChannel(context), acks };
  }

  #onStreamEnd(stream: EventStream): void {
    if (stream.isUnanswered) this.#unansweredUntilMs = performance.now() + this.#tuning.unansweredSubscribeMs;
    if (!this.#channels) return;
    const { calls, acks } = this.#channels;
    this.#channels = undefined;
    this.#channelsClosed = Promise.all([this.#channelsClosed, calls.close(), acks.close()]).then(() => undefined);
  }
}
