// Standard output for a process that must never wait for whoever reads its log.
import { writeSync } from 'node:fs';
import type { Logger } from 'pino';

const MAX_WAITING_BYTES = 1024 * 1024;
const RETRY_MS = 10;
/** How long a process that has nothing else to do stays for a reader that takes nothing. */
const READER_PATIENCE_MS = 2000;

/**
 * Makes a write to a full pipe, socket or terminal return at once. Node has no public way to ask for that. Writing
 * from another thread would not do, since a thread that is stuck in a write keeps the process from exiting.
 */
export function unblock(stream: NodeJS.WriteStream): void {
  (stream as { _handle?: { setBlocking(isBlocking: boolean): void } })._handle?.setBlocking(false);
}

/** Writes each line at once if it can. Otherwise lines wait, and those that do not fit are dropped whole. */
export class LogOutput {
  droppedLines = 0;
  readonly #waiting = Buffer.allocUnsafeSlow(MAX_WAITING_BYTES);
  #waitingBytes = 0;
  #reportedLines = 0;
  #gapLog: Logger | undefined;
  #retry: NodeJS.Timeout | undefined;
  #lastActiveMs = 0;

  constructor() {
    process.once('exit', () => this.#writeWaiting());
  }

  /** Has `log` say how many lines were dropped, once all that waited has been written. */
  reportGapsTo(log: Logger): Logger {
    // At any level, since audit lines may be among them.
    this.#gapLog = log.child({}, { level: 'warn' });
    return log;
  }

  write(line: string): void {
    if (this.#waitingBytes + Buffer.byteLength(line) > MAX_WAITING_BYTES) this.droppedLines++;
    else this.#waitingBytes += this.#waiting.write(line, this.#waitingBytes);
    this.#lastActiveMs = performance.now();
    if (this.#retry) this.#retry.ref();
    else this.#flush();
  }

  #flush(): void {
    this.#retry = undefined;
    this.#writeWaiting();
    if (this.#waitingBytes > 0) {
      this.#retry = setTimeout(() => this.#flush(), RETRY_MS);
      if (performance.now() - this.#lastActiveMs > READER_PATIENCE_MS) this.#retry.unref();
    } else if (this.droppedLines > this.#reportedLines) {
      const leftOut = this.droppedLines - this.#reportedLines;
      this.#reportedLines = this.droppedLines;
      this.#gapLog?.warn({ of: 'the log', leftOut }, 'lines left out');
    }
  }

  #writeWaiting(): void {
    // Each time, because any other process that shares the pipe can make it block again.
    unblock(process.stdout);
    try {
      const written = writeSync(process.stdout.fd, this.#waiting, 0, this.#waitingBytes);
      this.#waiting.copyWithin(0, written, this.#waitingBytes);
      this.#waitingBytes -= written;
      if (this.#waitingBytes > 0) this.#lastActiveMs = performance.now();
    } catch (error) {
      // A full pipe or a full disk may pass, and the lines wait. A reader that has left will not come back for them.
      if ((error as NodeJS.ErrnoException).code === 'EPIPE') this.#lastActiveMs = -Infinity;
    }
  }
}
