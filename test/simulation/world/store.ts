import { StoreError, type Store } from '@paceline/engine';
import type { Write } from '@paceline/planner';
import { MemoryStore } from '@paceline/store/testing';
import type { ProcessClock } from './time.js';

/** The database server: its rows, and a lease that fences writes as PostgreSQL's does. */
export class StoreServer {
  database = new MemoryStore();
  isDown = false;
  /** The share of commits that land and are reported as failed. */
  lostAnswerRate = 0;
  commitMs: [least: number, most: number] = [1, 8];
  /** Everything that has landed, in order. */
  readonly writes: Write[] = [];
  readonly leaseMs: number;
  holder: { client: StoreClient; url: string; untilMs: number } | undefined;

  constructor(leaseMs: number) {
    this.leaseMs = leaseMs;
  }
}

export class StoreClient implements Store {
  readonly #world;
  readonly #clock: ProcessClock;
  readonly #server: StoreServer;

  constructor(world, clock: ProcessClock) {
    this.#world = world;
    this.#clock = clock;
    this.#server = world.store;
  }

  acquireLease(url: string) {
    return this.#request([1, 3], () => {
      const { holder, leaseMs } = this.#server;
      const { nowMs } = this.#world.time;
      const isHeld = holder && holder.client !== this && nowMs < holder.untilMs && leaseMs !== Infinity;
      if (isHeld) return { leading: false, leaderUrl: holder.url } as const;
      this.#server.holder = { client: this, url, untilMs: nowMs + leaseMs };
      return { leading: true, leaseMs } as const;
    });
  }

  renewLease() {
    return this.#request([1, 3], () => {
      const lease = this.#ownLease();
      lease.untilMs = Math.max(lease.untilMs, this.#world.time.nowMs + this.#server.leaseMs);
    });
  }

  releaseLease() {
    return this.#request([1, 3], () => void (this.#ownLease().untilMs = 0));
  }

  load() {
    return this.#request([1, 20], () => this.#server.database.load());
  }

  commit(writes: readonly Write[]) {
    return this.#request(this.#server.commitMs, () => {
      this.#ownLease();
      for (const write of writes) {
        this.#world.referee.checkWrite(write);
        this.#server.database.apply(write);
        this.#server.writes.push(write);
      }
      if (this.#world.chance.happens(this.#server.lostAnswerRate))
        throw new StoreError('unavailable', 'No answer came.');
    });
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
      return act();
    } finally {
      await this.#clock.sleep(chance.between(0, 2));
    }
  }
}
