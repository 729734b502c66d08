const TICKS = 8;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Notices silence. It counts its own ticks and reads no clock, so a stall of our event loop is one tick
 * however long it lasts, and is not blamed on the peer.
 */
export class Watchdog {
  readonly #timer: NodeJS.Timeout;
  #silentTicks = 0;
  #isStopped = false;

  constructor(limitMs: number, onSilence: () => void) {
    const tick = (): void => {
      if (++this.#silentTicks <= TICKS) return;
      // Timers run before sockets are read: give what has already arrived its turn.
      setImmediate(() => {
        if (this.#isStopped || this.#silentTicks <= TICKS) return;
        this.stop();
        onSilence();
      });
    };
    this.#timer = setInterval(tick, Math.min(limitMs / TICKS, MAX_TIMER_MS));
  }

  feed(): void {
    this.#silentTicks = 0;
  }

  stop(): void {
    this.#isStopped = true;
    clearInterval(this.#timer);
  }
}
