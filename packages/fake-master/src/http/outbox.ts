import type { Socket } from 'node:net';

/** Text is Latin-1. */
export type Part = string | Uint8Array;

interface Batch {
  readonly parts: Part[];
  readonly dueMs: number;
}

/** Gathers what a connection has to say into one write, and keeps it in order when some of it must be late. */
export class Outbox {
  readonly #socket: Socket;
  readonly #ready: Part[] = [];
  readonly #late: Batch[] = [];
  #timer: NodeJS.Timeout | undefined;
  #isEnding = false;

  constructor(socket: Socket) {
    this.#socket = socket;
    socket.once('close', () => clearTimeout(this.#timer));
  }

  get isEmpty(): boolean {
    return this.#ready.length + this.#late.length === 0;
  }

  add(part: Part): void {
    const parts = this.#late.length > 0 ? (this.#late.at(-1) as Batch).parts : this.#ready;
    const last = parts.length - 1;
    if (last >= 0 && typeof part === 'string' && typeof parts[last] === 'string') parts[last] += part;
    else parts.push(part);
  }

  /** What is added from now on leaves no sooner than this. */
  delay(delayMs: number): void {
    this.#late.push({ parts: [], dueMs: performance.now() + delayMs });
    if (this.#late.length === 1) this.#awaitLate();
  }

  /** Closes the connection once everything has left. */
  end(): void {
    this.#isEnding = true;
    this.flush();
  }

  flush(): void {
    const socket = this.#socket;
    if (socket.writable && this.#ready.length > 0) {
      const isSingle = this.#ready.length === 1;
      if (!isSingle) socket.cork();
      for (const part of this.#ready) socket.write(part, 'latin1');
      if (!isSingle) socket.uncork();
    }
    this.#ready.length = 0;
    if (this.#isEnding && this.#late.length === 0) socket.end();
  }

  #awaitLate(): void {
    const first = this.#late[0];
    if (!first) return;
    this.#timer = setTimeout(() => {
      const nowMs = Math.max(performance.now(), first.dueMs);
      const waiting = this.#late.findIndex(({ dueMs }) => dueMs > nowMs);
      for (const { parts } of this.#late.splice(0, waiting < 0 ? Infinity : waiting)) this.#ready.push(...parts);
      this.flush();
      this.#awaitLate();
    }, first.dueMs - performance.now());
  }
}
