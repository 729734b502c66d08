const WINDOW_MS = 1000;

/** Counts each caller's requests in windows of a second, so it never remembers more than a second's callers. */
export class RateLimit {
  readonly #counts = new Map<string, number>();
  #windowEndMs = 0;

  admits(caller: string, perSecond: number, nowMs: number): boolean {
    if (nowMs >= this.#windowEndMs) {
      this.#counts.clear();
      this.#windowEndMs = nowMs + WINDOW_MS;
    }
    const count = (this.#counts.get(caller) ?? 0) + 1;
    this.#counts.set(caller, count);
    return count <= perSecond;
  }
}
