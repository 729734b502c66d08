// Shares the main thread among requests. Node would run all that have arrived in one turn of its event loop, and
// enough of them would keep the lease from being renewed, however short each is.
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { isProbe } from './front-door.js';
import { LIMITS } from './limits.js';
import { Problem } from './problems.js';

/** Once requests have had this much of a turn, the others wait for the next. */
const TURN_MS = 20;

type Work = () => void;
type Asker = Pick<FastifyRequest, 'caller'>;

export class Turns {
  /** By caller. The caller that is served goes to the back, so one with a long queue holds up nobody else. */
  readonly #queues = new Map<string | undefined, Work[]>();
  #spentMs = 0;
  #isTurnOpen = false;

  waitingOf({ caller }: Asker): number {
    return this.#queues.get(caller?.name)?.length ?? 0;
  }

  /** Runs `work`, which must not throw, at once if this turn has time left. */
  take({ caller }: Asker, work: Work): void {
    const queue = this.#queues.get(caller?.name);
    if (queue) queue.push(work);
    else if (this.#spentMs >= TURN_MS) this.#queues.set(caller?.name, [work]);
    else this.#spendOn(work);
  }

  run<Result>(asker: Asker, work: () => Result): Promise<Result> {
    return new Promise((resolve) => this.take(asker, () => resolve(new Promise((done) => done(work())))));
  }

  #spendOn(work: Work): void {
    this.#openTurn();
    const [startedMs, spentMs] = [performance.now(), this.#spentMs];
    work();
    // Not `+=`, since work may take a turn itself, which would then count twice.
    this.#spentMs = spentMs + performance.now() - startedMs;
  }

  #openTurn(): void {
    if (this.#isTurnOpen) return;
    this.#isTurnOpen = true;
    setImmediate(() => this.#serveWaiting());
  }

  #serveWaiting(): void {
    this.#isTurnOpen = false;
    this.#spentMs = 0;
    for (const [name, queue] of this.#queues) {
      if (this.#spentMs >= TURN_MS) return;
      const work = queue.shift() as Work;
      this.#queues.delete(name);
      if (queue.length > 0) this.#queues.set(name, queue);
      this.#spendOn(work);
    }
  }
}

/** A handler takes a turn, and so does the encoding of its answer, since many answers may wait for one commit. */
export function addTurns(api: FastifyInstance, turns: Turns): void {
  api.addHook('preHandler', (request, _reply, done) => {
    if (isProbe(request)) done();
    else if (turns.waitingOf(request) < LIMITS.waitingRequests) turns.take(request, done);
    else done(new Problem('rate-limited', `${LIMITS.waitingRequests} of your requests wait. Send fewer at once.`));
  });
  api.addHook('preSerialization', (request, _reply, payload, done) => {
    if (isProbe(request)) done(null, payload);
    else turns.take(request, () => done(null, payload));
  });
}
