import { EVENT_TYPES, type ApiEvent, type EventType } from '@paceline/api';
import { taskEvent } from '@paceline/core';
import type { CommittedStep, Lifecycle } from '@paceline/engine';
import { resourcesView, type Notice, type Views } from '@paceline/planner';
import { parseTaskId } from '@paceline/taskbuilder';
import { frame, type Reader } from './reader.js';

export interface EventFilter {
  readonly types: readonly EventType[];
  /** With a job, events that belong to no job are left out. */
  readonly job: string | undefined;
}

/** Readers with one filter, who are all sent the same bytes. */
interface Audience extends EventFilter {
  readonly readers: Set<Reader>;
}

/** Sends events to those who want them. An event that nobody wants is never built. */
export class EventFeed {
  readonly #audiences = new Map<string, Audience>();

  add(reader: Reader, filter: EventFilter): void {
    const types = EVENT_TYPES.filter((type) => filter.types.includes(type));
    const key = JSON.stringify([types, filter.job]);
    const audience = this.#audiences.get(key) ?? { types, job: filter.job, readers: new Set() };
    this.#audiences.set(key, audience);
    audience.readers.add(reader);
    reader.onClose(() => {
      audience.readers.delete(reader);
      if (audience.readers.size === 0) this.#audiences.delete(key);
    });
  }

  publishStep({ updates, notices }: CommittedStep, views: Views | undefined): void {
    if (this.#audiences.size === 0) return;
    const batch = new Batch(this.#audiences.values());
    const nowMs = Date.now();
    for (const update of batch.wants('task') ? updates.flatMap((some) => [...some]) : []) {
      const job = parseTaskId(update.taskId)?.job;
      batch.add('task', job, () => {
        const hostname = update.agentId === undefined ? undefined : views?.hostnameOf(update.agentId);
        return { type: 'task', job, ...taskEvent(update, hostname, nowMs) };
      });
    }
    for (const notice of notices) addNotice(batch, notice);
    batch.send();
  }

  publishLifecycle(event: Lifecycle): void {
    const batch = new Batch(this.#audiences.values());
    if (event.type === 'subscribed' || event.type === 'resubscribed') {
      const { type: state, frameworkId } = event;
      batch.add('subscription', undefined, () => ({ type: 'subscription', state, frameworkId }));
    } else if (event.type === 'disconnected') {
      batch.add('subscription', undefined, () => ({ type: 'subscription', state: 'disconnected', cause: event.cause }));
    }
    batch.send();
  }
}

function addNotice(batch: Batch, notice: Notice): void {
  if (notice.type === 'job') batch.add('job', notice.job, () => notice);
  else if (notice.type === 'fleet') batch.add('fleet', undefined, () => notice);
  else if (notice.type === 'host') {
    batch.add('host', undefined, () => ({ ...notice, available: resourcesView(notice.available) }));
  }
}

/** Gathers a step's events into one write for each reader. */
class Batch {
  readonly #outboxes: { readonly audience: Audience; text: string }[];

  constructor(audiences: Iterable<Audience>) {
    this.#outboxes = Array.from(audiences, (audience) => ({ audience, text: '' }));
  }

  wants(type: EventType): boolean {
    return this.#outboxes.some(({ audience }) => audience.types.includes(type));
  }

  add(type: EventType, job: string | undefined, build: () => ApiEvent): void {
    let text: string | undefined;
    for (const outbox of this.#outboxes) {
      const { audience } = outbox;
      if ((audience.job === undefined || audience.job === job) && audience.types.includes(type)) {
        outbox.text += text ??= frame(type, build());
      }
    }
  }

  send(): void {
    for (const { audience, text } of this.#outboxes) {
      if (text === '') continue;
      const parts = [Buffer.from(text)];
      for (const reader of audience.readers) reader.send(parts);
    }
  }
}
