import { AckPipeline, endAll, type AckCallback, type QueuedAck } from './ack-pipeline.js';
import { notSubscribed, queueFull, type StreamContext } from './call-channel.js';
import { RequestHeads } from './request-heads.js';

/** The acks of one stream. Repeating an ack is harmless, so unlike other calls they can be pipelined. */
export class AckChannel {
  readonly #context: StreamContext;
  readonly #heads: RequestHeads;
  readonly #pipelines = new Set<AckPipeline>();
  #unsent: QueuedAck[] = [];
  #inFlight = 0;
  /** How many requests a connection is known to be good for. Mesos has no limit, but a proxy may. */
  #requestLimit = Infinity;
  #isFlushDue = false;
  #isClosed = false;

  constructor(context: StreamContext) {
    this.#context = context;
    this.#heads = new RequestHeads(context.url, context.headers);
  }

  send(body: Uint8Array, done: AckCallback): void {
    if (this.#unsent.length + this.#inFlight >= this.#context.tuning.maxPendingCalls) {
      done(queueFull(this.#context));
      return;
    }
    this.#unsent.push({ body, done, sentAtTick: 0 });
    this.#flushSoon();
  }

  /** Fails every ack that is not yet answered. */
  async close(): Promise<void> {
    this.#isClosed = true;
    // Not from within the callback that ended the stream, which may be that of an ack.
    await Promise.resolve();
    for (const pipeline of this.#pipelines) pipeline.close();
    endAll(this.#unsent.splice(0), notSubscribed());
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
      const acks = this.#unsent.splice(0, Math.min(share, pipeline.room(this.#requestLimit)));
      this.#inFlight += acks.length;
      pipeline.send(acks);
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
    const pipeline: AckPipeline = new AckPipeline(this.#context, this.#heads, {
      onAnswer: (answered) => {
        this.#inFlight--;
        if (answered > this.#requestLimit) this.#requestLimit = answered;
        this.#flushSoon();
      },
      onEnd: ({ unanswered, requestLimit, error }) => {
        this.#pipelines.delete(pipeline);
        this.#inFlight -= unanswered.length;
        this.#requestLimit = requestLimit ?? this.#requestLimit;
        if (error) endAll(unanswered, error);
        else if (unanswered.length > 0) this.#unsent = [...unanswered, ...this.#unsent];
        this.#flushSoon();
      },
    });
    this.#pipelines.add(pipeline);
    return pipeline;
  }
}
