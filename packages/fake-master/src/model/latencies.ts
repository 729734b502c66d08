const SMALLEST_MS = 0.01;
const GROWTH = 1.02;
const BUCKETS = 1200;

export interface LatencySummary {
  readonly count: number;
  readonly p50: number;
  readonly p90: number;
  readonly p99: number;
  readonly max: number;
}

/** A histogram of fixed size whose percentiles are within 2%. */
export class Latencies {
  readonly #counts = new Float64Array(BUCKETS);
  #count = 0;
  #maxMs = 0;

  record(ms: number): void {
    const bucket = Math.min(BUCKETS - 1, Math.ceil(Math.log(Math.max(1, ms / SMALLEST_MS)) / Math.log(GROWTH)));
    this.#counts[bucket] = (this.#counts[bucket] ?? 0) + 1;
    this.#count++;
    this.#maxMs = Math.max(this.#maxMs, ms);
  }

  summary(): LatencySummary {
    const [p50, p90, p99] = [this.#percentile(0.5), this.#percentile(0.9), this.#percentile(0.99)];
    return { count: this.#count, p50, p90, p99, max: rounded(this.#maxMs) };
  }

  #percentile(share: number): number {
    let seen = 0;
    const bucket = this.#counts.findIndex((count) => (seen += count) >= share * this.#count);
    return rounded(Math.min(this.#maxMs, SMALLEST_MS * GROWTH ** bucket));
  }
}

function rounded(ms: number): number {
  return Math.round(ms * 1000) / 1000;
}
