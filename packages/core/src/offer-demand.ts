import type { SchedulerCall } from '@paceline/mesos/codec';

/** A burst of submissions costs one REVIVE in this time. */
const MIN_REVIVE_GAP_MS = 200;
/** SUPPRESS waits this long after the last work, so that a short gap between two jobs costs no calls. */
const SUPPRESS_AFTER_MS = 500;
const FIRST_REPEAT_MS = 3000;
const MAX_REPEAT_MS = 60_000;

/**
 * Decides when to send SUPPRESS and REVIVE. One call is under way at a time, because calls have no
 * order across connections. REVIVE is repeated while work waits, because Mesos may drop it.
 */
export class OfferDemand {
  #isWanted = false;
  #isSuppressed = false;
  #hasFilters = false;
  #isCallUnderWay = false;
  #isReviveDue = false;
  #idleSinceMs = 0;
  #newWorkAtMs = -Infinity;
  #revivedAtMs = -Infinity;
  #repeatAtMs = Infinity;
  #repeatMs = FIRST_REPEAT_MS;

  get nextDueAtMs(): number {
    if (this.#isCallUnderWay) return Infinity;
    if (!this.#isWanted) return this.#isSuppressed ? Infinity : this.#idleSinceMs + SUPPRESS_AFTER_MS;
    return this.#isSuppressed || this.#isReviveDue ? this.#revivedAtMs + MIN_REVIVE_GAP_MS : this.#repeatAtMs;
  }

  /** A new subscription is not suppressed, but filters of the last one may have survived. */
  subscribed(nowMs: number): void {
    this.#isSuppressed = this.#isCallUnderWay = false;
    this.#hasFilters = true;
    this.#idleSinceMs = nowMs;
    this.noteNewWork(nowMs);
  }

  setWanted(isWanted: boolean, nowMs: number): void {
    if (isWanted === this.#isWanted) return;
    this.#isWanted = isWanted;
    if (isWanted) this.noteNewWork(nowMs);
    else this.#idleSinceMs = nowMs;
  }

  /** Some work might fit offers that were declined earlier. */
  noteNewWork(nowMs: number): void {
    if (this.#hasFilters) this.#isReviveDue = true;
    this.#newWorkAtMs = nowMs;
    this.#repeatMs = FIRST_REPEAT_MS;
    this.#repeatAtMs = Math.min(this.#repeatAtMs, nowMs + FIRST_REPEAT_MS);
  }

  /**
   * Call when the master has answered a DECLINE that had a filter. If work arrived meanwhile, its REVIVE may have
   * reached the master before the DECLINE, so another REVIVE is due.
   */
  noteFilter(declinedAtMs: number): void {
    this.#hasFilters = true;
    if (this.#newWorkAtMs >= declinedAtMs) this.#isReviveDue = true;
  }

  /** An offer that comes long after SUPPRESS shows that Mesos dropped that call, so it is sent again. */
  noteOffer(nowMs: number): void {
    if (this.#isSuppressed && !this.#isWanted && nowMs > this.#idleSinceMs + FIRST_REPEAT_MS) {
      this.#isSuppressed = false;
      this.#idleSinceMs = nowMs;
    }
  }

  /** While tasks are being launched, offers evidently come, and a repeated REVIVE would only bring useless ones. */
  noteLaunch(nowMs: number): void {
    this.#repeatAtMs = Math.max(this.#repeatAtMs, nowMs + FIRST_REPEAT_MS);
  }

  /** Follow each call with `callEnded`, whatever its outcome. */
  takeCall(nowMs: number): SchedulerCall | undefined {
    if (nowMs < this.nextDueAtMs) return undefined;
    this.#isCallUnderWay = true;
    this.#isSuppressed = !this.#isWanted;
    if (this.#isSuppressed) {
      this.#repeatAtMs = Infinity;
      return { type: 'suppress' };
    }
    this.#hasFilters = this.#isReviveDue = false;
    this.#revivedAtMs = nowMs;
    this.#repeatAtMs = nowMs + this.#repeatMs;
    this.#repeatMs = Math.min(this.#repeatMs * 2, MAX_REPEAT_MS);
    return { type: 'revive' };
  }

  callEnded(): void {
    this.#isCallUnderWay = false;
  }
}
