import { AckPipeline, type AckCallback } from './ack-pipeline.js';
import { queueFull, type StreamContext } from './call-channel.js';

/** The acks of one stream. Repeating an ack is harmless, so unlike other calls they can be pipelined. */
export class AckChannel {
  readonly #context: StreamContext;
  readonly #pipelines: AckPipeline[];

  constructor(context: StreamContext) {
    this.#context = context;
    this.#pipelines = Array.from({ length: context.tuning.ackConnections }, () => new AckPipeline(context));
  }

  send(body: Uint8Array, done: AckCallback): void {
    let idlest = this.#pipelines[0] as AckPipeline;
    let pending = 0;
    for (const pipeline of this.#pipelines) {
      pending += pipeline.pending;
      if (pipeline.pending < idlest.pending) idlest = pipeline;
    }
    if (pending >= this.#context.tuning.maxPendingCalls) done(queueFull(this.#context));
    else idlest.send(body, done);
  }

  /** Fails every ack that is not yet answered. */
  async close(): Promise<void> {
    // Not from within the callback that ended the stream, which may be that of an ack.
    await Promise.resolve();
    for (const pipeline of this.#pipelines) pipeline.close();
  }
}
