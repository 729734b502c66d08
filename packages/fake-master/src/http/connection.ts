// A small pipelined HTTP/1.1 server. node:http costs more for one acknowledgement than the rest of a task does.
import { STATUS_CODES } from 'node:http';
import type { Socket } from 'node:net';
import { messageOf } from '@paceline/mesos/errors';
import { Outbox, type Part } from './outbox.js';
import type { HeadParser } from './request-head.js';
import { BadRequest, MAX_BODY_BYTES, RequestReader, type Request } from './request-reader.js';

const MAX_UNREAD_BYTES = 1024 * 1024 * 1024;
const ACCEPTED_RESPONSE = 'HTTP/1.1 202 Accepted\r\nContent-Length: 0\r\n\r\n';

export type Headers = Readonly<Record<string, string>>;

export class Connection {
  readonly #socket: Socket;
  readonly #outbox: Outbox;
  readonly #reader: RequestReader;
  readonly #handle: (request: Request) => void;
  /** While an answer is open, later requests wait. */
  #open: { readonly onAbort: () => void } | undefined;
  #isLast = false;
  #isReading = false;

  constructor(socket: Socket, parser: HeadParser, handle: (request: Request) => void) {
    this.#socket = socket;
    this.#handle = handle;
    this.#outbox = new Outbox(socket);
    this.#reader = new RequestReader(parser, () => this.#outbox.add('HTTP/1.1 100 Continue\r\n\r\n'));
    socket.on('data', (data: Buffer) => {
      this.#reader.push(data);
      this.#read();
    });
    socket.on('end', () => {
      this.#abort();
      this.#outbox.end();
    });
    socket.on('close', () => this.#abort());
    // A client that vanishes is an everyday event, and 'close' follows.
    socket.on('error', () => undefined);
  }

  /** Whether all that was written has left this process. */
  get isDrained(): boolean {
    return this.#outbox.isEmpty && this.#socket.writableLength === 0;
  }

  accepted(): void {
    this.#outbox.add(ACCEPTED_RESPONSE);
  }

  respond(status: number, headers: Headers = {}, body?: Uint8Array): void {
    this.#writeHead(status, { ...headers, 'Content-Length': String(body?.length ?? 0) });
    if (body) this.#outbox.add(body);
  }

  respondText(status: number, text: string, headers: Headers = {}): void {
    this.respond(status, { ...headers, 'Content-Type': 'text/plain; charset=utf-8' }, Buffer.from(text));
  }

  delay(delayMs: number): void {
    this.#outbox.delay(delayMs);
  }

  /** Keeps the answer open until `release`. `onAbort` is called if the client leaves first. */
  hold(onAbort: () => void): void {
    this.#open = { onAbort };
  }

  release(): void {
    this.#open = undefined;
    if (!this.#isReading) setImmediate(() => this.#read());
  }

  startChunks(headers: Headers): void {
    this.#writeHead(200, { ...headers, 'Transfer-Encoding': 'chunked' });
  }

  /** A client that has stopped reading is cut off in the end. */
  write(...parts: Part[]): void {
    for (const part of parts) this.#outbox.add(part);
    this.#flush();
  }

  destroy(): void {
    this.#outbox.flush();
    this.#isLast = true;
    this.#socket.destroy();
  }

  #writeHead(status: number, headers: Headers): void {
    const all = { Date: new Date().toUTCString(), ...headers, ...(this.#isLast && { Connection: 'close' }) };
    const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
    this.#outbox.add(`HTTP/1.1 ${status} ${STATUS_CODES[status] ?? ''}\r\n${lines.join('')}\r\n`);
  }

  #read(): void {
    this.#isReading = true;
    try {
      for (let request; !this.#open && !this.#isLast && (request = this.#reader.next());) {
        this.#isLast = request.head.isLast;
        this.#handle(request);
      }
    } catch (error) {
      this.#isLast = true;
      this.respondText(error instanceof BadRequest ? error.status : 500, messageOf(error));
    }
    this.#isReading = false;
    if (this.#reader.bufferedBytes > 2 * MAX_BODY_BYTES) this.destroy();
    else if (this.#isLast && !this.#open) this.#outbox.end();
    else this.#flush();
  }

  #flush(): void {
    this.#outbox.flush();
    if (this.#socket.writableLength > MAX_UNREAD_BYTES) this.destroy();
  }

  #abort(): void {
    const open = this.#open;
    this.#open = undefined;
    this.#isLast = true;
    open?.onAbort();
  }
}
