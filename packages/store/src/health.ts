import { setTimeout as sleep } from 'node:timers/promises';
import { DamageError, type Check } from './database.js';

const RETRY_MS = 1000;

/** Remembers the first damage that anything finds. It does not heal, so it stays the problem until a restart. */
export class Health {
  readonly #closed = new AbortController();
  #damage: string | undefined;
  #firstChecksLeft = 0;
  #onDamage: ((problem: string) => void) | undefined;

  get problem(): string | undefined {
    return this.#damage ?? (this.#firstChecksLeft > 0 ? 'Checking the store.' : undefined);
  }

  /** Looks for damage, since an idle scheduler would not come across it. */
  watch(checks: readonly Check[], onDamage: (problem: string) => void): void {
    this.#onDamage = onDamage;
    for (const check of checks) void this.#repeat(check);
  }

  note(error: unknown): void {
    if (!(error instanceof DamageError) || this.#damage !== undefined) return;
    this.#damage = error.message;
    this.#onDamage?.(error.message);
  }

  async noting<Result>(work: Promise<Result>): Promise<Result> {
    try {
      return await work;
    } catch (error) {
      this.note(error);
      throw error;
    }
  }

  close(): void {
    this.#closed.abort();
  }

  async #repeat(check: Check): Promise<void> {
    const { signal } = this.#closed;
    const run = (): Promise<number> => this.noting(check()).catch(() => RETRY_MS);
    this.#firstChecksLeft++;
    let pauseMs = await run();
    this.#firstChecksLeft--;
    while (this.#damage === undefined && (await sleep(pauseMs, true, { signal }).catch(() => false))) {
      pauseMs = await run();
    }
  }
}
