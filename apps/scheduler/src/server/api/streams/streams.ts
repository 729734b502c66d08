import type { CommittedStep, Engine, Lifecycle, Observer } from '@paceline/engine';
import type { FastifyReply } from 'fastify';
import { LIMITS } from '../limits.js';
import { Problem } from '../problems.js';
import type { EndpointsDocument } from './endpoints-document.js';
import { EndpointsFeed } from './endpoints-feed.js';
import { EventFeed, type EventRequest, type InTurn } from './event-feed.js';
import { Reader } from './reader.js';

/** Often enough that proxies keep a quiet stream open. */
const KEEP_ALIVE_MS = 15_000;
const KEEP_ALIVE = [Buffer.from(':\n\n')];

/** Every open server-sent event stream. */
export class Streams implements Observer {
  readonly #readers = new Set<Reader>();
  readonly #events: EventFeed;
  readonly #endpoints: EndpointsFeed;
  #readersCutOff = 0;

  constructor(engine: Pick<Engine, 'read' | 'views'>) {
    this.#events = new EventFeed(engine);
    this.#endpoints = new EndpointsFeed(engine);
  }

  get readers(): number {
    return this.#readers.size;
  }

  get readersCutOff(): number {
    return this.#readersCutOff;
  }

  followEvents(reply: Pick<FastifyReply, 'raw' | 'hijack'>, request: EventRequest, inTurn: InTurn): void {
    this.#events.follow(request, () => this.#open(reply), inTurn);
  }

  readEndpoints(): Promise<EndpointsDocument> {
    return this.#endpoints.read();
  }

  watchEndpoints(reply: Pick<FastifyReply, 'raw' | 'hijack'>, first: EndpointsDocument): void {
    const reader = this.#open(reply);
    if (reader) this.#endpoints.add(reader, first);
  }

  /** Clients reconnect, and so pass the front door again and find the leader. */
  endAll(): void {
    for (const reader of this.#readers) reader.end();
  }

  onCommitted(step: CommittedStep): void {
    this.#events.publishStep(step);
    if (this.#readers.size > 0 && step.notices.some(({ type }) => type === 'endpoints')) this.#endpoints.refresh();
  }

  onLifecycle(event: Lifecycle): void {
    this.#events.publishLifecycle(event);
    if (event.type !== 'leading' && event.type !== 'term-ended' && event.type !== 'standby') return;
    this.endAll();
    this.#events.reset();
  }

  /** Undefined when the client has left already, and so will never be heard closing. */
  #open(reply: Pick<FastifyReply, 'raw' | 'hijack'>): Reader | undefined {
    if (this.#readers.size >= LIMITS.streamReaders) {
      throw new Problem('too-many-readers', `${LIMITS.streamReaders} streams are open, which is the limit. Close one.`);
    }
    reply.hijack();
    if (reply.raw.destroyed) return undefined;
    const reader = new Reader(reply.raw, () => this.#readersCutOff++);
    const keepAlive = setInterval(() => reader.send(KEEP_ALIVE), KEEP_ALIVE_MS).unref();
    this.#readers.add(reader);
    reader.onClose(() => {
      clearInterval(keepAlive);
      this.#readers.delete(reader);
    });
    return reader;
  }
}
