const TICKS = 8;
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Notices silence. It counts its own ticks and reads no clock, so a stall of our event loop is one tick
 * however long it lasts, and is not blamed on the peer.
 */
export class Watchdog {
  /** Its own time. */
  tick = 0;
  readonly #timer: NodeJS.Timeout;
  #fedAtTick = 0;
  #isStopped = false;

  constructor(limitMs: number, onSilence: () => void) {
    const onTick = (): void => {
      if (++this.tick - this.#fedAtTick <= TICKS) return;
      // Timers run before sockets are read: give what has already arrived its turn.
      setImmediate(() => {
        if (this.#isStopped || this.tick - this.#fedAtTick <= TICKS) return;
        this.stop();
        onSilence();
      });
    };
    this.#timer = setInterval(onTick, Math.min(limitMs / TICKS, MAX_TIMER_MS));
  }

  /** The limit then counts from that tick. */
  feed(atTick: number = this.tick): void {
    this.#fedAtTick = atTick;
  }

  stop(): void {
    this.#isStopped = true;
    clearInterval(this.#timer);
  }
}
