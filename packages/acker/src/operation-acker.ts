import { Acker, type AckCounts, type AckOutcome } from './acker.js';
import type { AckerOptions } from './options.js';

/** What an ack needs of an operation's feedback. */
export interface OperationFeedback {
  readonly operationId: string;
  readonly agentId: string | undefined;
  readonly resourceProviderId?: string | undefined;
  /** In hex. */
  readonly uuid: string | undefined;
}

export interface OperationAck extends OperationFeedback {
  readonly agentId: string;
  readonly uuid: string;
}

export interface OperationAckerOptions extends Omit<AckerOptions, 'send' | 'sendBatch'> {
  /** A rejection counts as a failure. */
  readonly send: (ack: OperationAck) => Promise<void>;
}

type Subject = Pick<OperationFeedback, 'operationId' | 'resourceProviderId'>;

/** Acknowledges operation feedback, with the queue and the retries of an `Acker`. */
export class OperationAcker {
  readonly #acker: Acker;

  constructor({ send, ...options }: OperationAckerOptions) {
    this.#acker = new Acker({
      ...options,
      send: ({ agentId, taskId, uuid }, done) => {
        send({ ...(JSON.parse(taskId) as Subject), agentId, uuid }).then(
          () => done(),
          (cause: unknown) => done(cause instanceof Error ? cause : new Error('The ack could not be sent.', { cause })),
        );
      },
    });
  }

  /** Acks that are queued, in flight or waiting for a retry. */
  get backlog(): number {
    return this.#acker.backlog;
  }

  get counts(): AckCounts {
    return this.#acker.counts;
  }

  /** Feedback without a uuid, such as a refusal or an answer to reconciliation, is skipped. */
  acknowledge({ operationId, resourceProviderId, agentId, uuid }: OperationFeedback): AckOutcome {
    // The queue only carries a task's id along, so the operation's ids travel in its place.
    return this.#acker.acknowledge({ agentId, uuid, taskId: JSON.stringify({ operationId, resourceProviderId }) });
  }

  /** Resolves once the backlog is empty, or at the deadline, which drops what is not in flight. */
  close(deadlineMs: number): Promise<void> {
    return this.#acker.close(deadlineMs);
  }
}
