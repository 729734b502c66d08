import { MesosError, messageOf, throwUncaught } from '../errors.js';
import type { MasterLocator } from '../locate/locator.js';
import type { SchedulerEvent } from '../wire/events.js';
import type { UpdateBatch } from '../wire/update-batch.js';
import type { Connector } from './connector.js';
import type { StreamEvent } from './event-pacer.js';
import { EventStream } from './event-stream.js';
import { Redirect, redirectLoop } from './failures.js';
import { encodeSubscribe, type FrameworkOptions } from './framework.js';
import { masterEndpoint, type ConnectionOptions } from './http.js';
import { backoffMs, type SchedulerTuning } from './tuning.js';

const SCHEDULER_PATH = '/api/v1/scheduler';
/** A stream that ends within this time is short. After a few short ones in a row, subscribing again backs off. */
const SHORT_STREAM_MS = 1000;
const FREE_SHORT_STREAMS = 3;

export interface SubscriptionListener {
  /** Awaited before each SUBSCRIBE, also one that follows a redirect. A rejection counts as a failed attempt. */
  beforeSubscribe?(): Promise<void>;
  /** 'subscribed' comes first on each stream. After 'error' the client stops by itself. */
  onEvent(event: SchedulerEvent): void;
  /** Takes the updates in batches, in their place among the events. Without it, `onEvent` gets them one by one. */
  onUpdates?(updates: UpdateBatch): void;
  /** A stream that had subscribed ended. */
  onDisconnected(cause: MesosError): void;
  onAttemptFailed?(cause: MesosError, retryInMs: number): void;
}

export interface SubscriptionOptions {
  readonly locator: MasterLocator;
  readonly framework: FrameworkOptions;
  readonly connection: ConnectionOptions;
  readonly connector: Connector;
  readonly tuning: SchedulerTuning;
  readonly listener: SubscriptionListener;
  /** Calls may now be made on this stream. */
  readonly onOpen: (stream: EventStream, frameworkId: string) => void;
  /** The stream is over. */
  readonly onEnd: (stream: EventStream) => void;
}

/** Keeps a framework subscribed, one stream after another, until it is stopped or Mesos sends an error. */
export class Subscription {
  readonly #options: SubscriptionOptions;
  readonly #stopWatching: () => void;
  #frameworkId: string | undefined;
  #stream: EventStream | undefined;
  #subscribedAtMs: number | undefined;
  #candidateIndex = 0;
  #failures = 0;
  #shortStreams = 0;
  #isStopped = false;
  #wake: (() => void) | undefined;

  constructor(frameworkId: string | undefined, options: SubscriptionOptions) {
    this.#frameworkId = frameworkId;
    this.#options = options;
    this.#stopWatching = options.locator.onChange(() => void this.#followLeader());
    this.#run().catch(throwUncaught);
  }

  isStopped(): boolean {
    return this.#isStopped;
  }

  stop(): void {
    if (this.#isStopped) return;
    this.#isStopped = true;
    this.#stopWatching();
    this.#stream?.end(new MesosError('closed', 'The subscription was stopped.'));
    this.#wake?.();
  }

  async #run(): Promise<void> {
    const { listener, tuning } = this.#options;
    let target: URL | undefined;
    while (!this.isStopped()) {
      const cause = await this.#attempt(target);
      if (this.isStopped()) return;
      const subscribedAtMs = this.#subscribedAtMs;
      this.#subscribedAtMs = undefined;
      target = cause instanceof Redirect ? cause.target : undefined;
      if (cause.code === 'leader-changed') this.#failures = 0;

      if (subscribedAtMs === undefined) {
        if (cause.code !== 'leader-changed' && cause.code !== 'subscribe-vetoed') this.#candidateIndex++;
        const retryInMs = backoffMs(tuning, this.#failures++);
        guarded(() => listener.onAttemptFailed?.(cause, retryInMs));
        await this.#sleep(retryInMs);
      } else {
        // A master that fell silent would likely cost another timeout, so the next one goes first.
        if (cause.code === 'timeout') this.#candidateIndex++;
        this.#shortStreams = performance.now() - subscribedAtMs < SHORT_STREAM_MS ? this.#shortStreams + 1 : 0;
        this.#failures = Math.max(0, this.#shortStreams - FREE_SHORT_STREAMS);
        guarded(() => listener.onDisconnected(cause));
        await this.#sleep(backoffMs(tuning, this.#failures++));
      }
    }
  }

  /** Subscribes through any redirects, and resolves with why the attempt failed or its stream ended. */
  async #attempt(target: URL | undefined): Promise<MesosError> {
    let url = target ?? (await this.#nextCandidate());
    const visited: URL[] = [];
    while (url instanceof URL) {
      const cause = await this.#subscribeAt(url);
      if (!(cause instanceof Redirect) || this.#subscribedAtMs !== undefined) return cause;
      visited.push(url);
      url = redirectLoop(visited, cause.target) ?? cause.target;
    }
    return url;
  }

  async #nextCandidate(): Promise<URL | MesosError> {
    try {
      const candidates = await this.#options.locator.candidates();
      const master = candidates[this.#candidateIndex % candidates.length];
      if (master === undefined) return new MesosError('no-leader', 'No master is known. Check that one is running.');
      return masterEndpoint(master, SCHEDULER_PATH, this.#options.connection);
    } catch (cause) {
      if (cause instanceof MesosError) return cause;
      return new MesosError('no-leader', `The masters could not be listed: ${messageOf(cause)}`, { cause });
    }
  }

  async #subscribeAt(url: URL): Promise<MesosError> {
    const { listener, framework, connection, connector, tuning, onEnd } = this.#options;
    try {
      if (!this.isStopped()) await listener.beforeSubscribe?.();
    } catch (cause) {
      return new MesosError('subscribe-vetoed', `SUBSCRIBE was held back: ${messageOf(cause)}`, { cause });
    }
    if (this.isStopped()) return new MesosError('closed', 'The subscription was stopped.');
    const stream: EventStream = new EventStream({
      url,
      subscribeCall: encodeSubscribe(framework, this.#frameworkId),
      connection,
      connector,
      tuning,
      onEvent: (event) => this.#deliver(stream, event),
      onEnd: () => onEnd(stream),
    });
    this.#stream = stream;
    return stream.ended;
  }

  #deliver(stream: EventStream, event: StreamEvent): void {
    const { listener } = this.#options;
    if (event.type === 'subscribed') {
      this.#frameworkId = event.frameworkId;
      this.#subscribedAtMs = performance.now();
      this.#options.onOpen(stream, event.frameworkId);
    } else if (event.type === 'error') {
      // First, so that the listener may subscribe again from its callback.
      this.stop();
    }
    if (event.type !== 'updates') guarded(() => listener.onEvent(event));
    else if (listener.onUpdates) guarded(() => listener.onUpdates?.(event.updates));
    else {
      for (const update of event.updates)
        if (!stream.hasEnded) guarded(() => listener.onEvent({ type: 'update', update }));
    }
  }

  async #followLeader(): Promise<void> {
    this.#candidateIndex = 0;
    const leader = await this.#nextCandidate();
    if (!(leader instanceof URL)) return;
    this.#wake?.();
    if (this.#stream?.url.host === leader.host) return;
    this.#stream?.end(new MesosError('leader-changed', `The leading master is now ${leader.origin}.`));
  }

  async #sleep(ms: number): Promise<void> {
    if (this.isStopped()) return;
    await new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, ms);
      this.#wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }
}

function guarded(callback: () => void): void {
  try {
    callback();
  } catch (error) {
    throwUncaught(error);
  }
}
