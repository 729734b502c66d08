import { countInRanges, type Range } from '@paceline/core';
import type { ProgressRecord } from '../records/stored.js';
import { intersectRanges } from './ranges.js';

const PAGE_SIZE = 1024;
/** How far beyond the mark that changes a page is written out, since its neighbours tend to follow. */
const SPARE_MARKS = 64;
// One character an instance: how many retries it has spent, counted from '0', or how it ended.
const UNTRIED = '0'.charCodeAt(0);
const SUCCEEDED = '+'.charCodeAt(0);
const FAILED = '!'.charCodeAt(0);

export type Outcome = 'succeeded' | 'failed';
type Page = Pick<ProgressRecord, 'page' | 'marks'>;

/** The last mark repeats to the end of the page, so a page where all went well is one character. */
function toMarks(page: Buffer): string {
  let length = page.length;
  while (length > 1 && page[length - 1] === page[length - 2]) length--;
  return page.toString('latin1', 0, length);
}

function markIn(marks: string, index: number): number {
  return marks.charCodeAt(Math.min(index, marks.length - 1));
}

/** For each of the first `count` instances, 1 if it has failed and otherwise 0. */
export function failureFlags(pages: readonly Page[], count: number): Uint8Array {
  const flags = new Uint8Array(count);
  for (const { page, marks } of pages) {
    const own = flags.subarray(page * PAGE_SIZE, (page + 1) * PAGE_SIZE);
    for (let index = 0; index < own.length; index++) own[index] = Number(markIn(marks, index) === FAILED);
  }
  return flags;
}

/** The outcomes and spent retries of one execution of a batch job. */
export class Progress {
  readonly #stored = new Map<number, string>();
  /** Pages that changed since `takeChanges`. Here too the last mark repeats, so a small job does not pay for a whole page. */
  readonly #changed = new Map<number, Buffer>();

  constructor(pages: readonly Page[] = []) {
    for (const { page, marks } of pages) this.#stored.set(page, marks);
  }

  outcomeOf(instance: number): Outcome | undefined {
    const mark = this.#read(instance);
    if (mark === SUCCEEDED) return 'succeeded';
    return mark === FAILED ? 'failed' : undefined;
  }

  /** Of these instances, counts those that have ended and lists the others. */
  survey(numbers: readonly Range[]): Record<Outcome, number> & { open: readonly Range[] } {
    const counts = { succeeded: 0, failed: 0 };
    const open: [number, number][] = [];
    for (const [begin, end] of numbers) {
      for (let first = begin; first <= end;) {
        const last = Math.min(end, this.lastAlike(first));
        const outcome = this.outcomeOf(first);
        const before = open.at(-1);
        if (outcome) counts[outcome] += last - first + 1;
        else if (before?.[1] === first - 1) before[1] = last;
        else open.push([first, last]);
        first = last + 1;
      }
    }
    return { ...counts, open };
  }

  /** How many of these instances have not ended. It costs a fraction of `survey` where outcomes alternate. */
  countOpen(numbers: readonly Range[]): number {
    let open = countInRanges(numbers);
    for (const { page, marks } of this.#pages()) {
      const first = page * PAGE_SIZE;
      for (const [begin, end] of intersectRanges([[first, first + PAGE_SIZE - 1]], numbers)) {
        for (let instance = begin; instance <= end; instance++) if (markIn(marks, instance - first) < UNTRIED) open--;
      }
    }
    return open;
  }

  withoutFailures(): Progress {
    const copy = new Progress(this.#pages());
    copy.forgetFailures();
    return copy;
  }

  pagesWithFailures(): Page[] {
    return this.#pages().filter(({ marks }) => marks.includes(String.fromCharCode(FAILED)));
  }

  /** Every instance that has not succeeded is untried again. */
  forgetFailures(): void {
    for (const page of new Set([...this.#stored.keys(), ...this.#changed.keys()])) {
      const bytes = this.#pageToChange(page, 0);
      for (let index = 0; index < bytes.length; index++) if (bytes[index] !== SUCCEEDED) bytes[index] = UNTRIED;
    }
  }

  /** The instances from this one to the one returned have the same mark, which spares a look at each of a million. */
  lastAlike(instance: number): number {
    const page = Math.floor(instance / PAGE_SIZE);
    const isInTail = !this.#changed.has(page) && instance % PAGE_SIZE >= (this.#stored.get(page)?.length ?? 1) - 1;
    return isInTail ? (page + 1) * PAGE_SIZE - 1 : instance;
  }

  retriesSpentBy(instance: number): number {
    return Math.max(0, this.#read(instance) - UNTRIED);
  }

  spendRetry(instance: number): void {
    this.#write(instance, this.#read(instance) + 1);
  }

  end(instance: number, outcome: Outcome): void {
    this.#write(instance, outcome === 'succeeded' ? SUCCEEDED : FAILED);
  }

  /** The instance is untried again. */
  reopen(instance: number): void {
    this.#write(instance, UNTRIED);
  }

  takeChanges(): Page[] {
    const changes = [...this.#changed].map(([page, bytes]) => ({ page, marks: toMarks(bytes) }));
    for (const { page, marks } of changes) this.#stored.set(page, marks);
    this.#changed.clear();
    return changes;
  }

  #pages(): Page[] {
    const changed = [...this.#changed].map(([page, bytes]) => [page, toMarks(bytes)] as const);
    return [...new Map([...this.#stored, ...changed])].map(([page, marks]) => ({ page, marks }));
  }

  #read(instance: number): number {
    const page = Math.floor(instance / PAGE_SIZE);
    const changed = this.#changed.get(page);
    if (changed) return changed[Math.min(instance % PAGE_SIZE, changed.length - 1)] as number;
    const marks = this.#stored.get(page);
    return marks === undefined ? UNTRIED : markIn(marks, instance % PAGE_SIZE);
  }

  #write(instance: number, mark: number): void {
    const index = instance % PAGE_SIZE;
    this.#pageToChange(Math.floor(instance / PAGE_SIZE), index)[index] = mark;
  }

  /** The mark at `index` can be changed without changing those after it. */
  #pageToChange(page: number, index: number): Buffer {
    const changed = this.#changed.get(page);
    if (changed && (index < changed.length - 1 || changed.length === PAGE_SIZE)) return changed;
    const marks = changed?.toString('latin1') ?? this.#stored.get(page) ?? '0';
    const length = Math.min(PAGE_SIZE, Math.max(marks.length, index) + SPARE_MARKS);
    const bytes = Buffer.allocUnsafe(length).fill(markIn(marks, PAGE_SIZE));
    bytes.write(marks, 'latin1');
    this.#changed.set(page, bytes);
    return bytes;
  }
}
