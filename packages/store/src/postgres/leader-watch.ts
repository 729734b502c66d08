/** What a standby sees of the leader at one look. */
export interface Sighting {
  readonly term: string;
  /** Every renewal and every commit changes it. */
  readonly expiresAt: string;
  /** Whether some connection holds the term's lock. */
  readonly isConnected: boolean;
}

/** A leader that lives has this long to connect again, or to commit. */
const GRACE_MS = 200;

/**
 * Tells a standby that the leader's process has probably ended: its connection is gone, and it has done nothing since.
 * A watch must not outlive the standby's own connection. If that ends too, the likely cause is the server, a pooler or
 * the network, and the leader keeps its whole lease in which to return.
 */
export class LeaderWatch {
  /** A leader of release 0.1.0 takes no lock, so only one that has been seen with its lock can be missed. */
  #connectedTerm: string | undefined;
  #missed: { readonly expiresAt: string; readonly sinceMs: number } | undefined;

  isGone({ term, expiresAt, isConnected }: Sighting, nowMs: number): boolean {
    if (isConnected) this.#connectedTerm = term;
    if (isConnected || term !== this.#connectedTerm) {
      this.#missed = undefined;
      return false;
    }
    if (this.#missed?.expiresAt !== expiresAt) this.#missed = { expiresAt, sinceMs: nowMs };
    return nowMs >= this.#missed.sinceMs + GRACE_MS;
  }
}
