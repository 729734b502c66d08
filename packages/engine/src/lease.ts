import type { Timers } from './clock.js';
import { reportTrouble, type Context } from './context.js';
import { StoreError } from './ports.js';

const RENEWALS_PER_LEASE = 6;

/**
 * The right to lead, as this scheduler's own monotonic clock sees it. The store may give it away sooner if our
 * connection ends, so only a renewal or a commit proves that we still led when it was asked for.
 */
export class Lease {
  readonly #context: Context;
  readonly #leaseMs: number;
  #untilMs: number;
  #proving: Promise<unknown> = Promise.resolve();
  #nextProof: Promise<void> | undefined;

  /** `askedAtMs` is from before the request, so that we stop before the lease runs out in the store. */
  constructor(context: Context, leaseMs: number, askedAtMs: number) {
    this.#context = context;
    this.#leaseMs = leaseMs;
    this.#untilMs = askedAtMs + leaseMs;
  }

  /** Whether other schedulers can use the same store. */
  get isShared(): boolean {
    return this.#leaseMs !== Infinity;
  }

  get remainingMs(): number {
    return this.isShared ? this.#untilMs - this.#context.clock.monotonicMs() : Infinity;
  }

  get isValid(): boolean {
    return this.remainingMs > 0;
  }

  async renew(): Promise<void> {
    const askedAtMs = this.#context.clock.monotonicMs();
    try {
      await this.#context.store.renewLease();
    } catch (error) {
      if (error instanceof StoreError && error.code === 'lease-lost') this.#untilMs = -Infinity;
      throw error;
    }
    // Nobody else has led in between, or the store would have refused.
    this.#untilMs = Math.max(this.#untilMs, askedAtMs + this.#leaseMs);
  }

  /** A renewal that starts after this call. Those who ask while one is under way share the next. */
  prove(): Promise<void> {
    this.#nextProof ??= this.#proving.then(() => {
      this.#nextProof = undefined;
      const renewal = this.renew();
      this.#proving = renewal.catch(() => undefined);
      return renewal;
    });
    return this.#nextProof;
  }

  /** Renews until the timers are closed. A renewal that hangs does not delay `onLapse`. */
  keep(timers: Timers, onLapse: () => void): void {
    if (!this.isShared) return;
    let isRenewing = false;
    const tick = (): void => {
      if (!this.isValid) {
        onLapse();
        return;
      }
      timers.after(this.#leaseMs / RENEWALS_PER_LEASE, tick);
      if (isRenewing) return;
      isRenewing = true;
      this.renew()
        .catch((error: unknown) => reportTrouble(this.#context, 'store', error))
        .finally(() => (isRenewing = false));
    };
    timers.after(this.#leaseMs / RENEWALS_PER_LEASE, tick);
  }
}
