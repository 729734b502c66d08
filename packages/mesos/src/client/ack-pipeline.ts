import type { Socket } from 'node:net';
import type { MesosError } from '../errors.js';
import type { AckRequests } from './ack-requests.js';
import { processClockMs } from './ack-sender.js';
import { AnswerReader, type PipelinedAnswer } from './answer-reader.js';
import { openSocket } from './bare-http.js';
import { notSubscribed, type StreamContext } from './call-channel.js';
import { endsSubscription, lateAnswer, malformedAnswer, networkFailure, refusal } from './failures.js';
import { endAck, type QueuedAck } from './queued-ack.js';
import { Watchdog } from './watchdog.js';

export interface PipelineEnd {
  readonly unanswered: readonly QueuedAck[];
  /** What those acks fail with. Without it they are to be sent again. */
  readonly error?: MesosError;
  /** The other side closed the connection after this many requests. */
  readonly requestLimit?: number;
}

export interface PipelineListener {
  /** With the number of answers that the connection has had. */
  readonly onAnswer: (answered: number) => void;
  readonly onEnd: (end: PipelineEnd) => void;
}

/**
 * One connection of pipelined acks. There are three for every task, and a general client's work on each was a third
 * of a scheduler's main thread. So undici only connects, and a turn's requests go out as one write.
 */
export class AckPipeline {
  readonly #context: StreamContext;
  readonly #requests: AckRequests;
  readonly #listener: PipelineListener;
  readonly #reader = new AnswerReader();
  /** Counts from the oldest unanswered ack, or else from the last answer, so an idle connection is closed too. */
  readonly #watchdog: Watchdog;
  /** Oldest first. They are written as soon as there is a socket. */
  readonly #unanswered: QueuedAck[] = [];
  #answered = 0;
  #socket: Socket | undefined;
  #isOver = false;

  constructor(context: StreamContext, requests: AckRequests, listener: PipelineListener) {
    this.#context = context;
    this.#requests = requests;
    this.#listener = listener;
    const { url, connector, tuning } = context;
    this.#watchdog = new Watchdog(tuning.callTimeoutMs, () => this.#end({ error: lateAnswer(url) }));
    openSocket(
      connector,
      url,
      (socket) => (this.#isOver ? socket.destroy() : this.#adopt(socket)),
      (error) => this.#end({ error: networkFailure(url, error, false) }),
    );
  }

  get pending(): number {
    return this.#unanswered.length;
  }

  /**
   * How many more acks this connection can take now. If it has already answered more requests than the known limit, it
   * may have as many in flight as it has answered.
   */
  room(requestLimit: number): number {
    const allowed = this.#answered < requestLimit ? requestLimit - this.#answered : this.#answered;
    return Math.min(allowed, this.#context.tuning.ackPipelining) - this.#unanswered.length;
  }

  send(acks: readonly QueuedAck[]): void {
    if (this.#unanswered.length === 0) this.#watchdog.feed();
    const { tick } = this.#watchdog;
    for (const ack of acks) {
      ack.sentAtTick = tick;
      this.#unanswered.push(ack);
    }
    this.#socket?.write(this.#requests.encode(acks));
  }

  /** Fails every ack that is not yet answered. */
  close(): void {
    const { url } = this.#context;
    this.#end({ error: this.#socket ? networkFailure(url, new Error('its stream ended'), true) : notSubscribed() });
  }

  #adopt(socket: Socket): void {
    this.#socket = socket;
    socket.on('error', (error) => this.#noteClose(error));
    socket.on('close', () => this.#noteClose(undefined));
    socket.on('data', (chunk: Buffer) => this.#read(chunk));
    // Connecting takes time. The channel fails the acks that have become late, and sends the others again.
    const nowMs = processClockMs();
    if (this.#unanswered.some(({ batch }) => nowMs >= batch.deadlineMs)) this.#end({});
    else socket.write(this.#requests.encode(this.#unanswered));
  }

  #read(chunk: Buffer): void {
    let answers;
    try {
      answers = this.#reader.read(chunk);
    } catch (error) {
      this.#end({ error: malformedAnswer(this.#context.url, error) });
      return;
    }
    for (const answer of answers) this.#noteAnswer(answer);
    if (answers.length > 0) this.#watchdog.feed(this.#unanswered[0]?.sentAtTick);
  }

  #noteAnswer(answer: PipelinedAnswer): void {
    const ack = this.#unanswered.shift();
    if (!ack) {
      // Nothing asked for it, so the answers that follow could not be matched either.
      this.#end({});
      return;
    }
    this.#listener.onAnswer(++this.#answered);
    if (answer.isLast) this.#end({ requestLimit: this.#answered });
    const error = answer.status === 202 ? undefined : refusal(this.#context.url, answer);
    if (error && endsSubscription(error)) this.#context.onSubscriptionGone(error);
    endAck(ack, error);
  }

  /**
   * A server that closes with requests unread resets the connection, which can destroy answers that it did send. So an
   * ack fails only if it had the connection to itself, and the others go out again, fewer to a connection.
   */
  #noteClose(cause: Error | undefined): void {
    if (this.#isOver) return;
    const last = this.#reader.end();
    if (last) this.#noteAnswer(last);
    else if (this.pending === 0) this.#end({});
    else if (this.#answered + this.pending > 1) this.#end({ requestLimit: Math.max(1, this.#answered) });
    else this.#end({ error: networkFailure(this.#context.url, cause ?? new Error('other side closed'), true) });
  }

  #end(outcome: Omit<PipelineEnd, 'unanswered'>): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#watchdog.stop();
    this.#socket?.destroy();
    this.#listener.onEnd({ ...outcome, unanswered: this.#unanswered.splice(0) });
  }
}
