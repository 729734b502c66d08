import { bufferOf, holdsAt, lengthOf, spanOf, viewOf, type Span } from '../wire/spans.js';
import type { HeadParser, RequestHead } from './request-head.js';

const MAX_HEAD_BYTES = 16 * 1024;
export const MAX_BODY_BYTES = 256 * 1024 * 1024;
const HEAD_END = Buffer.from('\r\n\r\n');
const LINE_END = Buffer.from('\r\n');
const NO_BYTES = Buffer.alloc(0);
const NO_VIEW = viewOf(NO_BYTES);

export interface Request {
  readonly head: RequestHead;
  readonly body: Span;
}

export class BadRequest extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Splits the bytes of one connection, cut anywhere, into requests. */
export class RequestReader {
  readonly #parser: HeadParser;
  readonly #onContinue: () => void;
  #buffer: Buffer = NO_BYTES;
  #view = NO_VIEW;
  #at = 0;
  /** What has arrived since, kept apart until it completes something, so that a large body is copied once. */
  #later: Buffer[] = [];
  #laterBytes = 0;
  #head: RequestHead | undefined;
  #lastHead: RequestHead | undefined;
  #chunks: Buffer[] = [];
  #chunkedBytes = 0;
  /** Of the chunk being read, with its line end. */
  #chunkBytes: number | 'size' | 'trailer' = 'size';

  constructor(parser: HeadParser, onContinue: () => void) {
    this.#parser = parser;
    this.#onContinue = onContinue;
  }

  get bufferedBytes(): number {
    return this.#buffer.length - this.#at + this.#laterBytes;
  }

  push(data: Buffer): void {
    if (this.bufferedBytes === 0) {
      this.#startOn(data);
    } else {
      this.#later.push(data);
      this.#laterBytes += data.length;
    }
  }

  /** The next whole request. Throws a `BadRequest`, after which the connection is of no more use. */
  next(): Request | undefined {
    const head = (this.#head ??= this.#readHead());
    const body = head && (head.bodyBytes === 'chunked' ? this.#readChunks() : this.#take(head.bodyBytes));
    if (!body) return undefined;
    this.#head = undefined;
    // If an idle connection kept its last bytes, they would grow old, and only a full collection would free them.
    if (this.#at === this.#buffer.length) this.#startOn(NO_BYTES, NO_VIEW);
    return { head, body };
  }

  #readHead(): RequestHead | undefined {
    if (this.bufferedBytes === 0) return undefined;
    this.#gather();
    let head = this.#lastHead;
    const end = this.#at + (head ? lengthOf(head.bytes) : 0);
    if (head && end <= this.#buffer.length && holdsAt(this.#view, this.#at, head.bytes)) {
      this.#at = end;
    } else {
      const text = this.#readThrough(HEAD_END);
      if (text === undefined) return undefined;
      head = this.#lastHead = this.#parser.parse(text);
      if (!head) throw new BadRequest(400, 'This is not an HTTP/1.1 request');
      if (head.bodyBytes !== 'chunked') checkSize(head.bodyBytes);
    }
    if (head.expectsContinue) this.#onContinue();
    return head;
  }

  #readChunks(): Span | undefined {
    while (true) {
      if (typeof this.#chunkBytes === 'number') {
        const chunk = this.#take(this.#chunkBytes);
        if (!chunk) return undefined;
        this.#chunks.push(bufferOf(chunk).subarray(0, -LINE_END.length));
        this.#chunkBytes = 'size';
      }
      const line = this.#readThrough(LINE_END);
      if (line === undefined) return undefined;
      if (this.#chunkBytes === 'size') {
        if (!/^[\da-f]+[;\s]/i.test(line)) throw new BadRequest(400, 'A chunk does not start with its size');
        const size = parseInt(line, 16);
        checkSize((this.#chunkedBytes += size));
        this.#chunkBytes = size === 0 ? 'trailer' : size + LINE_END.length;
      } else if (line.length === LINE_END.length) {
        this.#chunkBytes = 'size';
        this.#chunkedBytes = 0;
        return spanOf(Buffer.concat(this.#chunks.splice(0)));
      }
    }
  }

  #readThrough(ending: Buffer): string | undefined {
    this.#gather();
    const start = this.#at;
    const found = this.#buffer.indexOf(ending, start);
    if ((found < 0 ? this.#buffer.length : found) - start > MAX_HEAD_BYTES) {
      throw new BadRequest(431, `A request's head is limited to ${MAX_HEAD_BYTES} bytes`);
    }
    if (found < 0) return undefined;
    this.#at = found + ending.length;
    return this.#buffer.toString('latin1', start, this.#at);
  }

  #take(length: number): Span | undefined {
    if (this.bufferedBytes < length) return undefined;
    this.#gather();
    return { view: this.#view, start: this.#at, end: (this.#at += length) };
  }

  #gather(): void {
    if (this.#laterBytes === 0) return;
    this.#startOn(Buffer.concat([this.#buffer.subarray(this.#at), ...this.#later]));
    this.#laterBytes = 0;
    this.#later = [];
  }

  #startOn(buffer: Buffer, view = viewOf(buffer)): void {
    this.#buffer = buffer;
    this.#view = view;
    this.#at = 0;
  }
}

function checkSize(bodyBytes: number): void {
  if (bodyBytes > MAX_BODY_BYTES) throw new BadRequest(413, `A request's body is limited to ${MAX_BODY_BYTES} bytes`);
}
