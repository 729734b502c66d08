// Reads an instance's output as it grows, from one task to the next, and keeps a bounded part of it.
import { ApiError, MAX_LOG_BYTES, type Answer, type ApiRequest } from '@paceline/api';
import { api } from '../../../data/api.js';
import { instanceOf, mainIdOf, type TaskChoice } from '../sandbox/task-choice.js';
import { Excerpt } from './excerpt.js';

export type Stream = 'stdout' | 'stderr';

/** Why a section follows the one before. */
export type Seam =
  | { readonly cause: 'truncated' }
  | { readonly cause: 'ended' | 'unreadable'; readonly taskId: string; readonly tasksBetween: number };

/** What is shown of one file. */
export interface Section {
  readonly key: number;
  readonly taskId: string;
  readonly seam: Seam | undefined;
  excerpt: Excerpt;
  /** Of the file, when it was last read. */
  size: number;
  ended: boolean;
  /** The file has begun again, so what came before the excerpt is lost. */
  isStale: boolean;
}

/** In the weight of excerpts: what is kept for a reader at the end, and for one who has scrolled up. */
const [KEPT_WEIGHT, MAX_WEIGHT] = [1_250_000, 3_000_000];
/** So that the sections of a silent task that keeps failing are bounded too. */
const SECTION_WEIGHT = 20_000;
/** A reader at the end who falls further behind than this skips ahead. */
const MAX_BEHIND_BYTES = 1024 * 1024;
/** So that drawing what one poll brings does not hold up the page. */
const WEIGHT_PER_POLL = 500_000;
const EARLIER_BYTES = 4 * MAX_LOG_BYTES;
/** After this many failed reads in a row, a task is left for its replacement, if it has one. */
const MAX_FAILURES = 3;
const MAX_TASKS_COUNTED = 1000;

export class LogReader {
  readonly sections: Section[] = [];
  /** The user is at the end. Otherwise nothing is dropped or skipped, so that they keep their place. */
  isFollowing = true;
  hasSkipped = false;
  /** An answer is overdue. */
  isLate = false;
  /** How often earlier output has been put in. */
  earlierLoads = 0;
  error: Error | undefined;
  /** The same, for earlier output, so that a poll does not clear it. */
  earlierError: Error | undefined;
  readonly job: string;
  readonly stream: Stream;
  readonly followsInstance: boolean;
  readonly #choice: TaskChoice;
  readonly #onChange: () => void;
  #failures = 0;
  #nextKey = 0;
  #lastTurn = Promise.resolve();

  constructor(job: string, choice: TaskChoice, stream: Stream, onChange: () => void) {
    this.job = job;
    this.#choice = choice;
    this.stream = stream;
    this.#onChange = onChange;
    this.followsInstance = choice.taskId === undefined && !choice.previous;
  }

  /** Nothing more is read until the user returns to the end. */
  get isPaused(): boolean {
    return !this.isFollowing && this.#weight >= MAX_WEIGHT;
  }

  setFollowing(isFollowing: boolean): void {
    if (isFollowing === this.isFollowing) return;
    this.isFollowing = isFollowing;
    this.#onChange();
  }

  noteLate(): void {
    this.isLate = true;
    this.#onChange();
  }

  poll(signal: AbortSignal): Promise<void> {
    return this.#inTurn('error', async () => {
      try {
        await this.#catchUp(signal);
      } finally {
        this.isLate = false;
        if (this.isFollowing) this.#dropStart();
      }
    });
  }

  loadEarlier(section: Section): Promise<void> {
    return this.#inTurn('earlierError', async () => {
      const { taskId, excerpt } = section;
      // Shown by itself, so that the page's height afterwards changes only by what is put in.
      this.#dropEnd(section);
      this.#onChange();
      const earlier: Uint8Array[] = [];
      for (let offset = Math.max(0, excerpt.start - EARLIER_BYTES); offset < excerpt.start;) {
        const length = Math.min(MAX_LOG_BYTES, excerpt.start - offset);
        const { size, bytes } = await this.#read({ taskId, offset, length });
        if (size < excerpt.end || bytes.length === 0) throw new Error('The file has been truncated.');
        earlier.push(bytes);
        offset += bytes.length;
      }
      excerpt.prepend(earlier);
      this.earlierLoads++;
    });
  }

  get #weight(): number {
    return this.sections.reduce((sum, { excerpt }) => sum + SECTION_WEIGHT + excerpt.weight, 0);
  }

  /** One change at a time, since each works from the offsets that the last one left. */
  #inTurn(outcome: 'error' | 'earlierError', change: () => Promise<void>): Promise<void> {
    this.#lastTurn = this.#lastTurn.then(async () => {
      try {
        await change();
        this[outcome] = undefined;
      } catch (error) {
        this[outcome] = error as Error;
      }
      this.#onChange();
    });
    return this.#lastTurn;
  }

  async #catchUp(signal: AbortSignal): Promise<void> {
    if (this.isPaused) return;
    const section = this.sections.at(-1);
    if (!section) {
      const first = await this.#read({ ...this.#choice, offset: -MAX_LOG_BYTES, signal });
      this.#addSection(first, undefined).excerpt.append(first.bytes);
      return;
    }
    try {
      await this.#readOn(section, signal);
      this.#failures = 0;
    } catch (error) {
      if (++this.#failures < MAX_FAILURES || !(await this.#goOn(section, 'unreadable', signal))) throw error;
      return;
    }
    if (isWhole(section)) await this.#goOn(section, 'ended', signal);
  }

  async #readOn(section: Section, signal: AbortSignal): Promise<void> {
    const fullWeight = this.#weight + WEIGHT_PER_POLL;
    while (this.#weight < fullWeight && !isWhole(section) && !this.isPaused) {
      const part = await this.#read({ taskId: section.taskId, offset: section.excerpt.end, signal });
      const { size, ended, offset, bytes } = part;
      if (size < offset) {
        section.isStale = true;
        this.#addSection({ ...part, offset: 0 }, { cause: 'truncated' });
        return;
      }
      Object.assign(section, { size, ended });
      if (this.isFollowing && size - offset > MAX_BEHIND_BYTES) return this.#skipToEnd(section, signal);
      section.excerpt.append(bytes);
      if (bytes.length === 0 || section.excerpt.end >= size) return;
    }
  }

  async #skipToEnd(section: Section, signal: AbortSignal): Promise<void> {
    const { offset, bytes } = await this.#read({ taskId: section.taskId, offset: -MAX_LOG_BYTES, signal });
    // The user may have scrolled up meanwhile.
    if (!this.isFollowing) return;
    section.excerpt = new Excerpt(offset);
    section.excerpt.append(bytes);
    this.hasSkipped = true;
  }

  /** Goes on to the instance's present task, and returns whether that is another one. */
  async #goOn({ taskId }: Section, cause: 'ended' | 'unreadable', signal: AbortSignal): Promise<boolean> {
    if (!this.followsInstance) return false;
    const instance = instanceOf(taskId);
    const next = await this.#read({ instance, sidecar: this.#choice.sidecar, length: 0, signal }).catch(
      (error: unknown) => {
        if (!isYetToStart(error)) throw error;
      },
    );
    if (!next || next.taskId === taskId) return false;
    const query = { instance, limit: MAX_TASKS_COUNTED };
    const { items } = await api.call('listTasks', { name: this.job, query, signal });
    const ids = [...items.map((task) => task.taskId), mainIdOf(taskId)];
    const tasksBetween = Math.max(0, ids.indexOf(mainIdOf(taskId)) - ids.indexOf(mainIdOf(next.taskId)) - 1);
    this.#failures = 0;
    await this.#readOn(this.#addSection(next, { cause, taskId, tasksBetween }), signal);
    return true;
  }

  #addSection({ taskId, size, ended, offset }: Answer<'readLog'>, seam: Seam | undefined): Section {
    const section = { key: this.#nextKey++, taskId, seam, excerpt: new Excerpt(offset), size, ended, isStale: false };
    this.sections.push(section);
    return section;
  }

  #dropStart(): void {
    for (let [first] = this.sections; first && this.#weight > KEPT_WEIGHT; [first] = this.sections) {
      const excess = this.#weight - KEPT_WEIGHT;
      if (this.sections.length === 1 || first.excerpt.weight > excess) {
        first.excerpt.dropStart(excess);
        return;
      }
      this.sections.shift();
    }
  }

  /** Makes room for earlier output of `kept`. What goes is read again when the user returns to the end. */
  #dropEnd(kept: Section): void {
    for (let last = this.sections.at(-1); last && this.#weight > MAX_WEIGHT; last = this.sections.at(-1)) {
      const excess = this.#weight - MAX_WEIGHT;
      if (last === kept || last.excerpt.weight > excess) {
        last.excerpt.dropEnd(excess);
        return;
      }
      this.sections.pop();
    }
  }

  async #read({
    signal,
    ...query
  }: ApiRequest<'readLog'>['query'] & { signal?: AbortSignal }): Promise<Answer<'readLog'> & { bytes: Uint8Array }> {
    const part = await api.call('readLog', { name: this.job, query: { ...query, stream: this.stream }, signal });
    return { ...part, bytes: Uint8Array.from(atob(part.data), (character) => character.charCodeAt(0)) };
  }
}

/** The task has ended, and its output has been read to the end. */
export function isWhole({ ended, size, excerpt }: Section): boolean {
  return ended && excerpt.end >= size;
}

/** There is no task yet, or it has no sandbox. */
export function isYetToStart(error: unknown): boolean {
  return error instanceof ApiError && (error.code === 'task-not-found' || error.code === 'log-not-found');
}
