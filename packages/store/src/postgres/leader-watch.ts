/** What a standby sees of the leader at one look. */
export interface Sighting {
  readonly term: string;
  /** A renewal or a commit moves it on. */
  readonly expiresAt: string;
  readonly remainingMs: number;
  /** Whether some connection holds the term's lock. */
  readonly isConnected: boolean;
}

/** A `silent` leader has lost its connection, or let a third of its lease pass. One that is `gone` loses its lease. */
export type LeaderState = 'active' | 'silent' | 'gone';

/** A leader that lives has this long to connect again, or to commit. */
const GRACE_MS = 200;

/**
 * Tells a standby when the leader's process has probably ended: its connection is gone, and it has done nothing since.
 * A watch must not outlive the standby's own connection. If that ends too, the likely cause is the server, a pooler or
 * the network, and the leader keeps its whole lease in which to return.
 */
export class LeaderWatch {
  /** A leader of release 0.1.0 takes no lock, so only one that has been seen with its lock can be missed. */
  #connectedTerm: string | undefined;
  #last: Sighting | undefined;
  #unchangedSinceMs = 0;

  judge(sighting: Sighting, nowMs: number): LeaderState {
    const { term, expiresAt, remainingMs, isConnected } = sighting;
    if (isConnected) this.#connectedTerm = term;
    if (expiresAt !== this.#last?.expiresAt || isConnected !== this.#last.isConnected) this.#unchangedSinceMs = nowMs;
    this.#last = sighting;
    const unchangedMs = nowMs - this.#unchangedSinceMs;
    if (!isConnected && term === this.#connectedTerm) return unchangedMs >= GRACE_MS ? 'gone' : 'silent';
    return 2 * unchangedMs >= remainingMs ? 'silent' : 'active';
  }
}
