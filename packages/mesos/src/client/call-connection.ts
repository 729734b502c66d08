import type { Socket } from 'node:net';
import type { MesosError } from '../errors.js';
import { AnswerReader, type PipelinedAnswer } from './answer-reader.js';
import { openSocket, requestStart } from './bare-http.js';
import type { Connector } from './connector.js';
import { lateAnswer, malformedAnswer, networkFailure, type Answer } from './failures.js';
import { Watchdog } from './watchdog.js';

const KEEP_ALIVE_SECONDS = /^keep-alive:.*?timeout=(\d+)/im;
/** A call that crosses the server's hanging up is lost, so none is sent this close to it. */
const KEEP_ALIVE_MARGIN_MS = 2000;

export interface CallRoute {
  readonly url: URL;
  readonly headers: readonly string[];
  readonly connector: Connector;
  readonly tuning: { readonly callTimeoutMs: number };
}

export interface PendingCall {
  readonly body: Uint8Array;
  readonly resolve: () => void;
  readonly reject: (error: MesosError) => void;
}

export interface ConnectionListener {
  readonly onAnswer: (call: PendingCall, answer: Answer) => void;
  /** It has had its answer, and can take another call. */
  readonly onFree: (connection: CallConnection) => void;
  readonly onEnd: (connection: CallConnection) => void;
}

/**
 * A connection that carries one call at a time. A general client's work on an ACCEPT cost the main thread more than
 * placing its tasks did, so calls are written and their answers read as those of acks are.
 */
export class CallConnection {
  readonly #url: URL;
  readonly #requestStart: string;
  readonly #listener: ConnectionListener;
  readonly #reader = new AnswerReader();
  /** Counts from the last call or answer, so an idle connection is closed too. */
  readonly #watchdog: Watchdog;
  #call: PendingCall | undefined;
  #socket: Socket | undefined;
  #maxIdleMs: number | undefined;
  #idleSinceMs = 0;
  #isOver = false;

  /** The call is written as soon as there is a socket. */
  constructor({ url, headers, connector, tuning }: CallRoute, call: PendingCall, listener: ConnectionListener) {
    this.#url = url;
    this.#requestStart = requestStart(url, headers);
    this.#call = call;
    this.#listener = listener;
    this.#watchdog = new Watchdog(tuning.callTimeoutMs, () => {
      this.end(this.#socket ? lateAnswer(url) : networkFailure(url, new Error('connecting took too long'), false));
    });
    const onError = (error: Error): void => this.end(networkFailure(url, error, false));
    openSocket(connector, url, (socket) => this.#adopt(socket, call), onError);
  }

  get hasCallInFlight(): boolean {
    return this.#call !== undefined && this.#socket !== undefined;
  }

  /** Whether it has been idle for nearly as long as the server said that it would wait. */
  get isStale(): boolean {
    return performance.now() - this.#idleSinceMs >= (this.#maxIdleMs ?? Infinity);
  }

  send(call: PendingCall): void {
    this.#call = call;
    this.#watchdog.feed();
    const socket = this.#socket;
    if (!socket) return;
    socket.cork();
    socket.write(`${this.#requestStart}content-length: ${call.body.length}\r\n\r\n`, 'latin1');
    socket.write(call.body);
    socket.uncork();
  }

  /** A call that it still has fails with the error, or else as one whose connection broke. */
  end(error?: MesosError): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#watchdog.stop();
    this.#socket?.destroy();
    this.#takeCall()?.reject(error ?? networkFailure(this.#url, new Error('it was closed'), true));
    this.#listener.onEnd(this);
  }

  #adopt(socket: Socket, call: PendingCall): void {
    if (this.#isOver) {
      socket.destroy();
      return;
    }
    this.#socket = socket;
    socket.on('error', (error) => this.#noteClose(error));
    socket.on('end', () => this.#noteClose(new Error('other side closed')));
    socket.on('data', (chunk: Buffer) => this.#read(chunk));
    this.send(call);
  }

  #read(chunk: Buffer): void {
    let answers;
    try {
      answers = this.#reader.read(chunk);
    } catch (error) {
      this.end(malformedAnswer(this.#url, error));
      return;
    }
    this.#maxIdleMs ??= maxIdleMsIn(chunk);
    // After bytes that nothing asked for, later answers could not be matched with their calls.
    if (!this.#call) this.end();
    else if (answers[0]) this.#noteAnswer(answers[0], answers[0].isLast || answers.length > 1);
  }

  #noteAnswer(answer: PipelinedAnswer, isLast: boolean): void {
    const call = this.#takeCall();
    this.#watchdog.feed();
    this.#idleSinceMs = performance.now();
    // First, since the answer may end the subscription, and no further call may leave then.
    if (call) this.#listener.onAnswer(call, answer);
    if (isLast) this.end();
    else if (!this.#isOver) this.#listener.onFree(this);
  }

  #noteClose(cause: Error): void {
    const last = this.#reader.end();
    if (last) this.#noteAnswer(last, true);
    else this.end(networkFailure(this.#url, cause, true));
  }

  #takeCall(): PendingCall | undefined {
    const call = this.#call;
    this.#call = undefined;
    return call;
  }
}

/** Mesos keeps an idle connection for ever, but a proxy's first answer may name a limit. */
function maxIdleMsIn(answer: Buffer): number {
  const seconds = KEEP_ALIVE_SECONDS.exec(answer.toString('latin1'))?.[1];
  return seconds === undefined ? Infinity : Number(seconds) * 1000 - KEEP_ALIVE_MARGIN_MS;
}
