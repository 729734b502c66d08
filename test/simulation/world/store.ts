import { StoreError, type Store } from '@paceline/engine';
import type { Write } from '@paceline/planner';
import { MemoryStore } from '@paceline/store/testing';
import { findAuditBreach } from './audit.js';
import { watchFirings } from './firing-rules.js';
import type { ProcessClock } from './time.js';

/** How long a holder without a session keeps its lease, if it does nothing. */
const GRACE_MS = 200;

interface Holder {
  readonly client: StoreClient;
  readonly url: string;
  untilMs: number;
  /** When its session ended, or when it last committed without one. */
  missedSinceMs?: number | undefined;
}

/** The database server: its rows, and a lease that fences writes as PostgreSQL's does. */
export class StoreServer {
  database = new MemoryStore();
  isDown = false;
  /** The share of commits that land and are reported as failed. */
  lostAnswerRate = 0;
  commitMs: [least: number, most: number] = [1, 8];
  /** Everything that has landed, in order. */
  readonly writes: Write[] = [];
  readonly findFiringBreach = watchFirings();
  readonly leaseMs: number;
  holder: Holder | undefined;

  constructor(leaseMs: number) {
    this.leaseMs = leaseMs;
  }
}

export class StoreClient implements Store {
  /** Its requests fail, while those of other clients work. */
  isCutOff = false;
  /** When the last lease that it held runs out, or would have if it had not been taken early. */
  leaseEndMs = -Infinity;
  readonly #world;
  readonly #clock: ProcessClock;
  readonly #server: StoreServer;

  constructor(world, clock: ProcessClock) {
    this.#world = world;
    this.#clock = clock;
    this.#server = world.store;
  }

  get isHolder() {
    return this.#server.holder?.client === this;
  }

  /** The server sees its connection end. A process that lives, and notices, renews at once. */
  endSession({ isNoticed = true } = {}) {
    if (!this.isHolder) return;
    this.#ownLease().missedSinceMs ??= this.#world.time.nowMs;
    if (isNoticed) this.#clock.setTimer(1, () => void this.renewLease().catch(() => {}));
  }

  /** Any standby takes the lease after the grace. A real one also must have seen the session before it ended. */
  acquireLease(url: string) {
    return this.#request([1, 3], () => {
      const { holder, leaseMs } = this.#server;
      const { nowMs } = this.#world.time;
      const endMs = Math.min(holder?.untilMs ?? 0, (holder?.missedSinceMs ?? Infinity) + GRACE_MS);
      const isHeld = holder && holder.client !== this && nowMs < endMs && leaseMs !== Infinity;
      const revision = String(this.#server.writes.length);
      if (isHeld) {
        const isSilent = holder.missedSinceMs !== undefined || holder.untilMs - nowMs < (2 * leaseMs) / 3;
        return { leading: false, leaderUrl: holder.url, revision: isSilent ? revision : undefined } as const;
      }
      this.#server.holder = { client: this, url, untilMs: nowMs + leaseMs };
      this.#noteSession();
      return { leading: true, leaseMs, revision } as const;
    });
  }

  renewLease() {
    return this.#request([1, 3], () => {
      const lease = this.#ownLease();
      lease.untilMs = Math.max(lease.untilMs, this.#world.time.nowMs + this.#server.leaseMs);
      this.#noteSession();
    });
  }

  releaseLease() {
    return this.#request([1, 3], () => void (this.#ownLease().untilMs = this.leaseEndMs = 0));
  }

  load() {
    return this.#request([1, 20], () => this.#server.database.load());
  }

  commit(writes: readonly Write[]) {
    return this.#request(this.#server.commitMs, () => {
      const lease = this.#ownLease();
      lease.missedSinceMs &&= this.#world.time.nowMs;
      const checkLimits = this.#world.referee.watchLimits(writes);
      const auditBreach = findAuditBreach(writes, this.#server.database);
      this.#world.referee.require(!auditBreach, auditBreach);
      const firingBreach = this.#server.findFiringBreach(writes);
      this.#world.referee.require(!firingBreach, firingBreach);
      for (const write of writes) {
        this.#world.referee.checkWrite(write);
        this.#server.database.apply(write);
        this.#server.writes.push(write);
      }
      checkLimits();
      if (this.#world.chance.happens(this.#server.lostAnswerRate))
        throw new StoreError('unavailable', 'No answer came.');
    });
  }

  #noteSession() {
    const lease = this.#ownLease();
    this.leaseEndMs = lease.untilMs;
    lease.missedSinceMs = this.#clock.isDead ? this.#world.time.nowMs : undefined;
  }

  #ownLease() {
    const { holder } = this.#server;
    if (holder?.client !== this) throw new StoreError('lease-lost', 'Another scheduler holds the lease.');
    return holder;
  }

  /** The server acts even if the process has died since it asked, but not if it has been replaced. */
  async #request<Answer>(latencyMs: [number, number], act: () => Answer) {
    const { time, chance } = this.#world;
    await new Promise<void>((resolve) => time.after(chance.between(...latencyMs), resolve));
    try {
      if (this.#server.isDown) throw new StoreError('unavailable', 'The database is down.');
      if (this.isCutOff) throw new StoreError('unavailable', 'The database cannot be reached.');
      return act();
    } finally {
      await this.#clock.sleep(chance.between(0, 2));
    }
  }
}
