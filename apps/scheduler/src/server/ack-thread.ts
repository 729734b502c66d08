// Sends acks from a thread of their own. They are safe to move there, being durable first and harmless to repeat.
import { MesosError, type AckRoute, type AcksCallback, type AckSender, type OpenAckSender } from '@paceline/mesos';
import { failingAll, type PackedIds } from '@paceline/mesos/codec';
import { messageOf } from '@paceline/mesos/errors';
import { Piscina } from 'piscina';
import type { AckOrder, AckResult, Failure } from '../ack-worker.js';
import { ACK_WORKER_URL } from '../paths.js';

export interface AckThread {
  readonly openAckSender: OpenAckSender;
  close(): Promise<void>;
}

type Pool = Piscina<AckOrder, AckResult>;

interface Batch {
  readonly acks: PackedIds;
  readonly deadlineMs: number;
  readonly done: AcksCallback;
}

/** If the thread dies, its acks fail and are retried, and the pool replaces it. */
export function startAckThread(onIdleFailure: (error: unknown) => void): AckThread {
  const pool: Pool = new Piscina({
    filename: ACK_WORKER_URL.href,
    minThreads: 1,
    maxThreads: 1,
    concurrentTasksPerWorker: Infinity,
    // Waiting on Atomics would stop the thread's event loop, and with it the care of its sockets.
    atomics: 'disabled',
    recordTiming: false,
  });
  pool.on('error', onIdleFailure);
  let streams = 0;
  return {
    openAckSender: (route, onSubscriptionGone) => new ThreadedSender(pool, ++streams, route, onSubscriptionGone),
    close: () => pool.destroy(),
  };
}

class ThreadedSender implements AckSender {
  readonly #pool: Pool;
  readonly #order: AckOrder;
  readonly #onSubscriptionGone: (cause: MesosError) => void;
  readonly #gathered: Batch[] = [];

  constructor(pool: Pool, stream: number, route: AckRoute, onSubscriptionGone: (cause: MesosError) => void) {
    this.#pool = pool;
    this.#order = { stream, route };
    this.#onSubscriptionGone = onSubscriptionGone;
  }

  send(acks: PackedIds, done: AcksCallback, deadlineMs: number): void {
    // A trip to the thread costs as much as a hundred acks, so all the batches of a step share one.
    if (this.#gathered.push({ acks, deadlineMs, done }) === 1) queueMicrotask(() => void this.#sendGathered());
  }

  async close(): Promise<void> {
    // Behind the batches that are gathered.
    await Promise.resolve();
    await this.#pool.run(this.#order).catch(() => undefined);
  }

  async #sendGathered(): Promise<void> {
    const gathered = this.#gathered.splice(0);
    const batches = gathered.map(({ acks, deadlineMs }) => ({ acks, deadlineMs }));
    const { failures, gone } = await this.#pool.run({ ...this.#order, batches }).catch((error: unknown): AckResult => {
      const message = `The thread that sends acks failed: ${messageOf(error)}`;
      return {
        failures: batches.map(({ acks }) => failingAll(acks, { code: 'closed', message, mayHaveLanded: true })),
      };
    });
    if (gone) this.#onSubscriptionGone(errorOf(gone));
    // Stack traces are slow, and a whole backlog can fail in the same way.
    const errors = new Map<string, MesosError>();
    const shared = (failure: Failure): MesosError => {
      const error = errors.get(failure.message) ?? errorOf(failure);
      errors.set(failure.message, error);
      return error;
    };
    gathered.forEach(({ done }, at) => {
      done(new Map([...(failures[at] ?? [])].map(([index, failure]) => [index, shared(failure)])));
    });
  }
}

function errorOf({ code, message, mayHaveLanded }: Failure): MesosError {
  return new MesosError(code, message, { mayHaveLanded });
}
