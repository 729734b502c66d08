import { EVENT_TYPES, startMsOf } from '@paceline/api';
import type { CommittedStep, Engine, Lifecycle } from '@paceline/engine';
import { EventBuffer, type Announcement, type Happened, type Start } from './event-buffer.js';
import { addFrames, type EventFilter, type Outbox } from './event-frames.js';
import { frame, idFrame, type Reader } from './reader.js';

export interface EventRequest extends EventFilter {
  readonly lastEventId: string | undefined;
  readonly since: string | undefined;
}

/** Runs a piece of work when its caller's turn has come. */
export type InTurn = <Result>(work: () => Result) => Promise<Result>;

/** Readers with one filter, who are all sent the same bytes. */
interface Audience extends Outbox {
  readonly readers: Set<Reader>;
  /** The number of the newest event when they were last sent anything. */
  sentAt: number;
}

/** A few milliseconds of work. */
const REPLAYED_PER_TURN = 1000;
/** Readers whose filter has left out this many events are sent an id, so that the buffer does not pass their own. */
const EVENTS_PER_ID = 1000;
const NOTICE_TYPES = ['host', 'job', 'fleet'] as const;

/** Keeps the latest events, and sends them to those who want them. */
export class EventFeed {
  readonly #engine: Pick<Engine, 'views'>;
  readonly #audiences = new Map<string, Audience>();
  #buffer = new EventBuffer();

  constructor(engine: Pick<Engine, 'views'>) {
    this.#engine = engine;
  }

  /** Another scheduler may lead between two terms, so no id may carry over. End the readers first. */
  reset(): void {
    this.#buffer = new EventBuffer();
  }

  /** The request is checked before `open` is called. */
  follow(request: EventRequest, open: () => Reader | undefined, inTurn: InTurn): void {
    const { job, lastEventId, since } = request;
    const possible = job === undefined ? EVENT_TYPES : (['task', 'job'] as const);
    const types = possible.filter((type) => request.types.includes(type));
    const buffer = this.#buffer;
    let start: Start = { after: buffer.last, missed: [] };
    if (lastEventId) start = buffer.startAfter(lastEventId, types);
    else if (since !== undefined) start = buffer.startSince(startMsOf(since, Date.now()), types);

    const reader = open();
    if (!reader) return;
    const missed = start.missed.map((event) => frame(event.type, event));
    reader.send([Buffer.from(missed.join('') + idFrame(buffer.idOf(start.after)))]);
    if (start.after === buffer.last) this.#join(reader, { types, job });
    else void this.#catchUp(reader, { types, job }, start.after, inTurn);
  }

  publishStep({ updates, explainedEnds, readinessChecks, notices }: CommittedStep): void {
    this.#publish([
      ...updates.map((items) => ({ type: 'task', items, explainedEnds, readinessChecks }) as const),
      ...NOTICE_TYPES.map((type) => ({
        type,
        items: notices.filter((notice) => notice.type === type) as Announcement[],
      })),
    ]);
  }

  publishLifecycle(event: Lifecycle): void {
    const type = 'subscription';
    if (event.type === 'subscribed' || event.type === 'resubscribed') {
      this.#publish([{ type, items: [{ type, state: event.type, frameworkId: event.frameworkId }] }]);
    } else if (event.type === 'disconnected') {
      this.#publish([{ type, items: [{ type, state: event.type, cause: event.cause }] }]);
    }
  }

  #publish(all: readonly Happened[]): void {
    const buffer = this.#buffer;
    const audiences = [...this.#audiences.values()];
    const nowMs = Date.now();
    for (const happened of all) {
      if (happened.items.length === 0) continue;
      const entry = buffer.add(happened, nowMs);
      addFrames(audiences, entry, entry, buffer, this.#engine.views);
    }
    for (const audience of audiences) {
      if (audience.text === '' && buffer.last - audience.sentAt < EVENTS_PER_ID) continue;
      const parts = [Buffer.from(audience.text + idFrame(buffer.idOf(buffer.last)))];
      audience.text = '';
      audience.sentAt = buffer.last;
      for (const reader of audience.readers) reader.send(parts);
    }
  }

  /** Sends the kept events no faster than the reader takes them. It joins in the turn in which none is left. */
  async #catchUp(reader: Reader, filter: EventFilter, startAfter: number, inTurn: InTurn): Promise<void> {
    const buffer = this.#buffer;
    let after = startAfter;
    let knownDropped = buffer.dropped(filter.types).last;
    const sendSome = (): boolean => {
      if (!reader.isOpen) return false;
      const dropped = buffer.dropped(filter.types).last;
      const isPassed = dropped > Math.max(after, knownDropped);
      knownDropped = dropped;
      const outbox = { ...filter, text: isPassed ? frame('missed', buffer.bufferPassed(filter.types)) : '' };
      after = this.#replay(outbox, after);
      reader.send([Buffer.from(outbox.text + idFrame(buffer.idOf(after)))]);
      if (after === buffer.last) this.#join(reader, filter);
      return after < buffer.last;
    };
    while (await inTurn(sendSome)) await reader.drained();
  }

  /** Adds one turn's events to the outbox, and returns the number that it has reached. */
  #replay(outbox: Outbox, startAfter: number): number {
    const buffer = this.#buffer;
    let after = startAfter;
    for (let left = REPLAYED_PER_TURN; left > 0;) {
      const entry = buffer.firstAfter(after, outbox.types);
      if (!entry) return buffer.last;
      const first = Math.max(entry.first, after + 1);
      after = Math.min(entry.last, first + left - 1);
      left -= after - first + 1;
      addFrames([outbox], entry, { first, last: after }, buffer, this.#engine.views);
    }
    return after;
  }

  #join(reader: Reader, filter: EventFilter): void {
    const key = JSON.stringify([filter.types, filter.job]);
    const audience = this.#audiences.get(key) ?? { ...filter, readers: new Set(), text: '', sentAt: this.#buffer.last };
    this.#audiences.set(key, audience);
    audience.readers.add(reader);
    reader.onClose(() => {
      audience.readers.delete(reader);
      if (audience.readers.size === 0) this.#audiences.delete(key);
    });
  }
}
