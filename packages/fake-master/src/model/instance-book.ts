// Launches of each instance, at four bytes an instance.

const MAX_JOBS = 250_000;
const MAX_INSTANCES = 2 ** 25;
const ZERO = 0x30;
const DASH = 0x2d;

// One word holds an instance's launches, its live tasks, and whether one of them finished.
const LAUNCHES = 0xffff;
const ONE_LIVE = 1 << 16;
const LIVE = 0x3fff << 16;
const HAS_FINISHED = 1 << 30;

export class InstanceCounts {
  words = new Uint32Array(0);

  launchesOf(instance: number): number {
    return (this.words[instance] ?? 0) & LAUNCHES;
  }

  isLive(instance: number): boolean {
    return ((this.words[instance] ?? 0) & LIVE) !== 0;
  }

  hasFinished(instance: number): boolean {
    return ((this.words[instance] ?? 0) & HAS_FINISHED) !== 0;
  }

  launch(instance: number): void {
    const word = this.words[instance] ?? 0;
    this.words[instance] = word + ONE_LIVE + ((word & LAUNCHES) < LAUNCHES ? 1 : 0);
  }

  end(instance: number, hasFinished: boolean): void {
    this.words[instance] = ((this.words[instance] ?? 0) - ONE_LIVE) | (hasFinished ? HAS_FINISHED : 0);
  }
}

export class InstanceBook {
  readonly #jobs = new Map<string, InstanceCounts>();
  #slots = 0;

  of(job: string): InstanceCounts | undefined {
    return this.#jobs.get(job);
  }

  /** Nothing once the book is full. */
  makeRoom(job: string, instance: number): InstanceCounts | undefined {
    let counts = this.#jobs.get(job);
    if (!counts) {
      if (this.#jobs.size >= MAX_JOBS) return undefined;
      this.#jobs.set(job, (counts = new InstanceCounts()));
    }
    const { words } = counts;
    if (instance < words.length) return counts;
    const length = Math.max(instance + 1, words.length * 2);
    if (this.#slots + length - words.length > MAX_INSTANCES) return undefined;
    this.#slots += length - words.length;
    counts.words = new Uint32Array(length);
    counts.words.set(words);
    return counts;
  }
}

/** Reads `<job>-<instance>-<run>`. */
export function parseTaskId(id: string): { job: string; instance: number } | undefined {
  const runDash = dashBeforeDigits(id, id.length);
  const instanceDash = dashBeforeDigits(id, runDash);
  if (instanceDash <= 0) return undefined;
  return { job: id.slice(0, instanceDash), instance: Number(id.slice(instanceDash + 1, runDash)) };
}

/** `<job>-<instance>-<run>.<n>`. Its instance is counted with its main task. */
export function isSidecarId(id: string): boolean {
  return /.-\d+-\d+\.\d+$/.test(id);
}

function dashBeforeDigits(id: string, end: number): number {
  let at = end - 1;
  while (at >= 0 && id.charCodeAt(at) >= ZERO && id.charCodeAt(at) <= ZERO + 9) at--;
  return at >= 0 && at < end - 1 && id.charCodeAt(at) === DASH ? at : -1;
}
