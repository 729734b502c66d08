import { open, stat } from 'node:fs/promises';
import { promisify } from 'node:util';
import { constants, gzip } from 'node:zlib';
import { messageOf } from '@paceline/mesos/errors';
import { TraceError } from './errors.js';
import { TRACE_FORMAT, TRACE_VERSION, type EndReason, type TraceEvent } from './format.js';

const BLOCK_CHARS = 256 * 1024;
const FLUSH_MS = 1000;
const MAX_BACKLOG_CHARS = 32 * 2 ** 20;
/** Kept free under the size cap, for the line that says why the trace ends. */
const END_BYTES = 128;

const compress = promisify(gzip);

/** A `FileHandle` fits this. */
export interface Sink {
  appendFile(bytes: Uint8Array): Promise<void>;
  close(): Promise<void>;
}

export interface WriterOptions {
  /** Of the file. The recording ends before it would pass this. By default there is no cap. */
  readonly maxBytes?: number | undefined;
  /** Of text that waits for the disk. The recording ends when it passes this. */
  readonly maxBacklogChars?: number | undefined;
}

export interface WriterReport {
  readonly reason: EndReason | 'write-failed';
  readonly cause: string | undefined;
  readonly bytes: number;
}

/**
 * Never waits and never throws: what the disk cannot take ends the recording. Each block is a gzip member of its
 * own, compressed off the main thread, so the file is a valid gzip file after every write.
 */
export class TraceWriter {
  /** Resolves when the file is closed, for whatever reason. */
  readonly ended: Promise<WriterReport>;
  readonly #sink: Sink;
  readonly #maxBytes: number;
  readonly #maxBacklogChars: number;
  readonly #timer = setInterval(() => this.#flush(), FLUSH_MS).unref();
  #resolveEnded: (report: WriterReport) => void = () => undefined;
  #block = '';
  #backlogChars = 0;
  #writes = Promise.resolve();
  #bytes = 0;
  #lastMs = 0;
  #writtenUntilMs = 0;
  #isOpen = true;
  /** Set once a block was not written. No later one may be, or the trace would have a hole. */
  #loss: Omit<WriterReport, 'bytes'> | undefined;

  /** Refuses a path that exists. */
  static async create(path: string, options: WriterOptions = {}): Promise<TraceWriter> {
    try {
      return new TraceWriter(await open(path, 'wx', 0o600), options);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') {
        const stats = await stat(path).catch(() => undefined);
        if (stats?.isFile() === false) throw new TraceError('unwritable', `${path} is not a file. Name a new file.`);
        throw new TraceError('exists', `${path} exists, and a trace never overwrites a file. Choose another name.`);
      }
      const remedy = 'Name a file in a folder that exists and is writable.';
      throw new TraceError('unwritable', `Cannot record to ${path}: ${messageOf(error)}. ${remedy}`);
    }
  }

  constructor(sink: Sink, options: WriterOptions = {}) {
    this.#sink = sink;
    this.#maxBytes = options.maxBytes ?? Infinity;
    this.#maxBacklogChars = options.maxBacklogChars ?? MAX_BACKLOG_CHARS;
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));
    this.#block = lineOf({ format: TRACE_FORMAT, version: TRACE_VERSION, startedAt: new Date().toISOString() });
    this.#flush();
  }

  get isOpen(): boolean {
    return this.#isOpen;
  }

  write(event: TraceEvent): void {
    if (!this.#isOpen) return;
    this.#block += lineOf(event);
    this.#lastMs = event.ms;
    if (this.#block.length >= Math.min(BLOCK_CHARS, this.#maxBytes / 4)) this.#flush();
    if (this.#backlogChars > this.#maxBacklogChars) this.#end('slow-disk');
  }

  close(): Promise<WriterReport> {
    this.#end('closed');
    return this.ended;
  }

  #flush(): void {
    if (this.#block === '') return;
    const [block, untilMs] = [this.#block, this.#lastMs];
    this.#block = '';
    this.#backlogChars += block.length;
    this.#writes = this.#writes.then(async () => {
      if (!this.#loss) await this.#append(block, this.#maxBytes - END_BYTES);
      this.#backlogChars -= block.length;
      if (this.#loss) this.#end('closed');
      else this.#writtenUntilMs = untilMs;
    });
  }

  async #append(text: string, limitBytes: number): Promise<void> {
    try {
      const bytes = await compress(text, { level: constants.Z_BEST_SPEED, chunkSize: 64 * 1024 });
      if (this.#bytes + bytes.length > limitBytes) {
        this.#loss = { reason: 'size-cap', cause: undefined };
        return;
      }
      await this.#sink.appendFile(bytes);
      this.#bytes += bytes.length;
    } catch (error) {
      this.#loss = { reason: 'write-failed', cause: messageOf(error) };
    }
  }

  #end(wanted: EndReason): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    clearInterval(this.#timer);
    this.#flush();
    void this.#writes.then(async () => {
      const reason = this.#loss?.reason ?? wanted;
      if (reason !== 'write-failed') {
        await this.#append(lineOf({ ms: this.#writtenUntilMs, type: 'end', reason }), this.#maxBytes);
      }
      await this.#sink.close().catch((error: unknown) => {
        this.#loss = { reason: 'write-failed', cause: messageOf(error) };
      });
      this.#resolveEnded({ reason, cause: undefined, ...this.#loss, bytes: this.#bytes });
    });
  }
}

function lineOf(value: object): string {
  return `${JSON.stringify(value)}\n`;
}
