import type { Socket } from 'node:net';
import { buildConnector, errors } from 'undici';
import { throwUncaught, type MesosError } from '../errors.js';
import { AnswerReader, type PipelinedAnswer } from './answer-reader.js';
import { notSubscribed, type StreamContext } from './call-channel.js';
import { endsSubscription, networkFailure, refusal } from './failures.js';
import { connectOptions } from './http.js';

export type AckCallback = (error?: Error) => void;

interface QueuedAck {
  readonly body: Uint8Array;
  readonly done: AckCallback;
}

/**
 * One connection of pipelined acks. There are three for every task, and a general client's work on each was a third
 * of a scheduler's main thread. So undici only connects, and a turn's requests go out as one write.
 */
export class AckPipeline {
  readonly #context: StreamContext;
  /** A request's head depends only on the length of its body. */
  readonly #heads = new Map<number, Buffer>();
  #unsent: QueuedAck[] = [];
  #sent: QueuedAck[] = [];
  #socket: Socket | undefined;
  #isConnecting = false;
  #isFlushDue = false;
  #isClosed = false;

  constructor(context: StreamContext) {
    this.#context = context;
  }

  get pending(): number {
    return this.#unsent.length + this.#sent.length;
  }

  send(body: Uint8Array, done: AckCallback): void {
    this.#unsent.push({ body, done });
    this.#flushSoon();
  }

  /** Fails every ack that is not yet answered. */
  close(): void {
    this.#isClosed = true;
    this.#disconnect();
    endAll(this.#sent.splice(0), networkFailure(this.#context.url, new Error('its stream ended'), true));
    endAll(this.#unsent.splice(0), notSubscribed());
  }

  #flushSoon(): void {
    if (this.#isFlushDue) return;
    this.#isFlushDue = true;
    setImmediate(() => {
      this.#isFlushDue = false;
      if (this.#socket) this.#write(this.#socket);
      else if (this.#unsent.length > 0 && !this.#isConnecting) this.#connect();
    });
  }

  #write(socket: Socket): void {
    const parts: Uint8Array[] = [];
    for (const ack of this.#unsent.splice(0, this.#context.tuning.ackPipelining - this.#sent.length)) {
      parts.push(this.#headFor(ack.body.length), ack.body);
      this.#sent.push(ack);
    }
    if (parts.length > 0) socket.write(Buffer.concat(parts));
  }

  #headFor(bodyBytes: number): Buffer {
    let head = this.#heads.get(bodyBytes);
    if (!head) {
      const { url, headers } = this.#context;
      const fields = ['host', url.host, ...headers, 'content-length', String(bodyBytes)];
      const lines = fields.map((text, at) => (at % 2 === 0 ? `${text}: ` : `${text}\r\n`));
      head = Buffer.from(`POST ${url.pathname} HTTP/1.1\r\n${lines.join('')}\r\n`, 'latin1');
      this.#heads.set(bodyBytes, head);
    }
    return head;
  }

  #connect(): void {
    const { url, connection } = this.#context;
    const { host, protocol, port } = url;
    const hostname = url.hostname.replace(/^\[(.*)\]$/, '$1');
    this.#isConnecting = true;
    buildConnector(connectOptions(connection))({ host, hostname, protocol, port }, (error, socket) => {
      this.#isConnecting = false;
      if (error) endAll(this.#unsent.splice(0), networkFailure(url, error, false));
      else if (this.#isClosed) socket.destroy();
      else this.#adopt(socket);
    });
  }

  #adopt(socket: Socket): void {
    const reader = new AnswerReader();
    const lose = (cause: Error, failedCount: number): void => {
      if (this.#socket === socket) this.#reconnect(networkFailure(this.#context.url, cause, true), failedCount);
    };
    this.#socket = socket;
    socket.setTimeout(this.#context.tuning.callTimeoutMs, () => lose(new errors.HeadersTimeoutError(), Infinity));
    socket.on('error', (error) => lose(error, 1));
    socket.on('close', () => lose(new Error('other side closed'), 1));
    socket.on('data', (chunk: Buffer) => {
      try {
        for (const answer of reader.read(chunk)) if (this.#socket === socket) this.#noteAnswer(answer);
      } catch (error) {
        lose(error as Error, 1);
      }
    });
    this.#write(socket);
  }

  #noteAnswer(answer: PipelinedAnswer): void {
    const ack = this.#sent.shift();
    if (answer.isLast) this.#reconnect(undefined, 0);
    else if (this.#unsent.length > 0) this.#flushSoon();
    const error = answer.status === 202 ? undefined : refusal(this.#context.url, answer);
    if (error && endsSubscription(error)) this.#context.onSubscriptionGone(error);
    if (ack) end(ack, error);
  }

  /** The oldest acks fail, since they may be the cause. Those behind them go out again. */
  #reconnect(error: MesosError | undefined, failedCount: number): void {
    this.#disconnect();
    const failed = this.#sent.splice(0, failedCount);
    this.#unsent = [...this.#sent.splice(0), ...this.#unsent];
    this.#flushSoon();
    endAll(failed, error);
  }

  #disconnect(): void {
    this.#socket?.destroy();
    this.#socket = undefined;
  }
}

function end({ done }: QueuedAck, error: MesosError | undefined): void {
  try {
    done(error);
  } catch (thrown) {
    throwUncaught(thrown);
  }
}

function endAll(acks: readonly QueuedAck[], error: MesosError | undefined): void {
  for (const ack of acks) end(ack, error);
}
