// The latest events of one term. They stay in the form that a step had them in, so keeping them makes no object for a task.
import { randomBytes } from 'node:crypto';
import { EVENT_ID, EVENT_TYPES, type ApiEvent, type EventType, type MissedEvents } from '@paceline/api';
import type { StatusReport, UpdateBatch } from '@paceline/mesos/codec';
import type { Notice, Step } from '@paceline/planner';
import { timeText } from '@paceline/text';
import { LIMITS } from '../limits.js';
import { Problem } from '../problems.js';

export type Announcement = Extract<Notice, { type: EventType }> | Extract<ApiEvent, { type: 'subscription' }>;

/** Events of one type that happened together. */
export type Happened =
  | ({ readonly type: 'task'; readonly items: UpdateBatch } & Pick<Step, 'explainedEnds' | 'readinessChecks'>)
  | { readonly type: Announcement['type']; readonly items: readonly Announcement[] };

/** Its events have the numbers from `first` to `last`. */
export type Entry = Happened & {
  readonly first: number;
  readonly last: number;
  readonly atMs: number;
  readonly bytes: number;
};

/** Where a reader begins: after the event with this number, once it has been told what it missed. */
export interface Start {
  readonly after: number;
  readonly missed: readonly MissedEvents[];
}

/** Estimates of the memory that these hold, apart from their ids, messages and ports. */
const BYTES = { entry: 768, update: 32, explainedEnd: 120, report: 64, announcement: 400, portRange: 72 };

/** The entries of one type, oldest first. */
class Queue {
  readonly entries: Entry[] = [];
  /** Of the newest entry that has been dropped. */
  dropped = { last: 0, atMs: -Infinity };
  #count = 0;
  #bytes = 0;

  add(entry: Entry): void {
    const limit = entry.type === 'task' ? LIMITS.keptTaskEvents : LIMITS.keptOtherEvents;
    this.entries.push(entry);
    this.#count += entry.items.length;
    this.#bytes += entry.bytes;
    while (this.#count > limit.count || this.#bytes > limit.bytes) {
      const { items, bytes, last, atMs } = this.entries.shift() as Entry;
      this.#count -= items.length;
      this.#bytes -= bytes;
      this.dropped = { last, atMs };
    }
  }

  firstAfter(after: number): Entry | undefined {
    let [low, high] = [0, this.entries.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.entries[middle] as Entry).last > after) high = middle;
      else low = middle + 1;
    }
    return this.entries[low];
  }
}

export class EventBuffer {
  /** The number of the newest event. */
  last = 0;
  readonly #term = randomBytes(6).toString('hex');
  readonly #startedAtMs = Date.now();
  readonly #queues = new Map(EVENT_TYPES.map((type) => [type, new Queue()]));

  idOf(number: number): string {
    return `${this.#term}-${number}`;
  }

  add(happened: Happened, atMs: number): Entry {
    const first = this.last + 1;
    this.last += happened.items.length;
    const entry = { ...happened, first, last: this.last, atMs, bytes: BYTES.entry + bytesOf(happened) };
    this.#queues.get(entry.type)?.add(entry);
    return entry;
  }

  /** The oldest entry of these types that has an event after that number. */
  firstAfter(after: number, types: readonly EventType[]): Entry | undefined {
    const firsts = this.#queuesOf(types).flatMap((queue) => queue.firstAfter(after) ?? []);
    return firsts.sort((a, b) => a.first - b.first)[0];
  }

  /** The number and the time of the newest event of these types that is no longer kept. */
  dropped(types: readonly EventType[]): Queue['dropped'] {
    const all = this.#queuesOf(types).map(({ dropped }) => dropped);
    return all.reduce((a, b) => (a.last > b.last ? a : b), { last: 0, atMs: -Infinity });
  }

  startAfter(eventId: string, types: readonly EventType[]): Start {
    const [, term, number] = EVENT_ID.exec(eventId) ?? [];
    const isOurs = term === this.#term;
    const after = isOurs ? Number(number) : 0;
    if (after > this.last) throw new Problem('bad-request', `No event has had the id ${eventId}. Check Last-Event-ID.`);
    return { after, missed: this.#missed(!isOurs, this.dropped(types).last > after, types) };
  }

  startSince(sinceMs: number, types: readonly EventType[]): Start {
    const firsts = this.#queuesOf(types).map(({ entries }) => entries.find(({ atMs }) => atMs >= sinceMs)?.first);
    const after = Math.min(...firsts.map((first) => first ?? Infinity), this.last + 1) - 1;
    const { last, atMs } = this.dropped(types);
    return { after, missed: this.#missed(sinceMs < this.#startedAtMs, last > 0 && atMs >= sinceMs, types) };
  }

  bufferPassed(types: readonly EventType[]): MissedEvents {
    const at = timeText(this.dropped(types).atMs);
    const message = `Events up to ${at} may be missing, because newer ones have filled the scheduler's buffer.`;
    return { type: 'missed', cause: 'buffer-passed', message, at };
  }

  #missed(isBeforeTerm: boolean, isDropped: boolean, types: readonly EventType[]): MissedEvents[] {
    const at = timeText(this.#startedAtMs);
    const message = `Events before ${at} may be missing, because this scheduler started or took over only then.`;
    const leaderChanged = { type: 'missed', cause: 'leader-changed', message, at } as const;
    return [...(isBeforeTerm ? [leaderChanged] : []), ...(isDropped ? [this.bufferPassed(types)] : [])];
  }

  #queuesOf(types: readonly EventType[]): Queue[] {
    return types.flatMap((type) => this.#queues.get(type) ?? []);
  }
}

function bytesOf(happened: Happened): number {
  if (happened.type !== 'task') {
    const ranges = happened.items.reduce(
      (sum, item) => sum + (item.type === 'host' ? item.available.ports.length : 0),
      0,
    );
    return happened.items.length * BYTES.announcement + ranges * BYTES.portRange;
  }
  const { bytes, reports } = happened.items;
  let total = bytes.length + reports.length * BYTES.update;
  // The batches of a step share these.
  total += Math.min(reports.length, happened.explainedEnds.size + happened.readinessChecks.size) * BYTES.explainedEnd;
  // Updates that say the same share one report, and mostly follow one another.
  let counted: StatusReport | undefined;
  for (const report of reports) {
    if (report !== counted) total += BYTES.report + 2 * (report.message?.length ?? 0);
    counted = report;
  }
  return total;
}
