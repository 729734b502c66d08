import { MesosError } from '../errors.js';
import { failingAll, type PackedIds } from '../wire/packed-ids.js';
import { AckPipeline } from './ack-pipeline.js';
import { AckRequests } from './ack-requests.js';
import { processClockMs, type AckRoute, type AcksCallback, type AckSender } from './ack-sender.js';
import { notSubscribed, queueFull, type StreamContext } from './call-channel.js';
import { createConnector } from './connector.js';
import { enqueue, failAcks, type QueuedAck } from './queued-ack.js';

/** The acks of one stream. Repeating an ack is harmless, so unlike other calls they can be pipelined. */
export class AckChannel implements AckSender {
  readonly #context: StreamContext;
  readonly #requests: AckRequests;
  readonly #pipelines = new Set<AckPipeline>();
  #unsent: QueuedAck[] = [];
  #inFlight = 0;
  /** How many requests a connection is known to be good for. Mesos has no limit, but a proxy may. */
  #requestLimit = Infinity;
  #isFlushDue = false;
  #isClosed = false;

  constructor(
    route: AckRoute,
    onSubscriptionGone: (cause: MesosError) => void,
    connector = createConnector(route, { ipOf: () => route.ip }),
  ) {
    const url = new URL(route.url);
    this.#context = { ...route, url, connector, onSubscriptionGone };
    this.#requests = new AckRequests(url, route.headers, route.frameworkId);
  }

  send(acks: PackedIds, done: AcksCallback, deadlineMs: number): void {
    if (this.#isClosed || this.#unsent.length + this.#inFlight >= this.#context.tuning.maxPendingCalls) {
      done(failingAll(acks, this.#isClosed ? notSubscribed() : queueFull(this.#context)));
      return;
    }
    enqueue(this.#unsent, acks, done, deadlineMs);
    this.#flushSoon();
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    // Not from within the callback that ended the stream, which may be that of an ack.
    await Promise.resolve();
    for (const pipeline of this.#pipelines) pipeline.close();
    failAcks(this.#unsent.splice(0), notSubscribed());
  }

  #flushSoon(): void {
    if (this.#isFlushDue || this.#unsent.length === 0) return;
    this.#isFlushDue = true;
    setImmediate(() => {
      this.#isFlushDue = false;
      if (!this.#isClosed) this.#flush();
    });
  }

  #flush(): void {
    const share = Math.ceil(this.#unsent.length / this.#context.tuning.ackConnections);
    while (this.#unsent.length > 0) {
      const pipeline = this.#choosePipeline();
      if (!pipeline) return;
      const acks = withoutLate(this.#unsent.splice(0, Math.min(share, pipeline.room(this.#requestLimit))));
      this.#inFlight += acks.length;
      if (acks.length > 0) pipeline.send(acks);
    }
  }

  /** The idlest that has room, or a new one. */
  #choosePipeline(): AckPipeline | undefined {
    let idlest: AckPipeline | undefined;
    let unopened = this.#width();
    for (const pipeline of this.#pipelines) {
      if (pipeline.pending < (idlest?.pending ?? Infinity) && pipeline.room(this.#requestLimit) > 0) idlest = pipeline;
      // Any beyond the width are left to close once they are idle.
      if (--unopened === 0) return idlest;
    }
    return idlest?.pending === 0 ? idlest : this.#open();
  }

  /**
   * How many connections to use. If a proxy allows few requests on each, more are needed for the same acks in flight.
   */
  #width(): number {
    const { ackConnections, ackPipelining, callConnections } = this.#context.tuning;
    const needed = Math.ceil((ackConnections * ackPipelining) / this.#requestLimit);
    return Math.max(ackConnections, Math.min(needed, callConnections));
  }

  #open(): AckPipeline {
    const pipeline: AckPipeline = new AckPipeline(this.#context, this.#requests, {
      onAnswer: (answered) => {
        this.#inFlight--;
        if (answered > this.#requestLimit) this.#requestLimit = answered;
        this.#flushSoon();
      },
      onEnd: ({ unanswered, requestLimit, error }) => {
        this.#pipelines.delete(pipeline);
        this.#inFlight -= unanswered.length;
        this.#requestLimit = requestLimit ?? this.#requestLimit;
        if (error) failAcks(unanswered, error);
        else if (unanswered.length > 0) this.#unsent = [...unanswered, ...this.#unsent];
        this.#flushSoon();
      },
    });
    this.#pipelines.add(pipeline);
    return pipeline;
  }
}

/** Fails the acks that are past their deadline, and returns the others. */
function withoutLate(acks: QueuedAck[]): QueuedAck[] {
  const nowMs = processClockMs();
  const isLate = ({ batch }: QueuedAck): boolean => nowMs >= batch.deadlineMs;
  if (!acks.some(isLate)) return acks;
  const error = new MesosError('timeout', 'The ack was not sent: its time ran out while it waited for its turn.');
  // Later, because a callback may end the stream.
  queueMicrotask(() => failAcks(acks.filter(isLate), error));
  return acks.filter((ack) => !isLate(ack));
}
