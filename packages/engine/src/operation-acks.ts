import { OperationAcker } from '@paceline/acker';
import type { OperationUpdate } from '@paceline/mesos/codec';
import type { Context, TermContext } from './context.js';
import { notLeader } from './reports.js';

/** Operations are rare, and their acks share the connections of launches. */
const MAX_IN_FLIGHT = 16;

/** Holds each operation's feedback until the step that it went into is durable, and then acknowledges it. */
export class OperationAcks {
  readonly #acker: OperationAcker;
  #gathering: OperationUpdate[] = [];
  #committing: OperationUpdate[] = [];

  constructor({ master }: Context, { timers, mayCall, wake }: TermContext) {
    this.#acker = new OperationAcker({
      concurrency: MAX_IN_FLIGHT,
      setTimer: (delayMs, run) => timers.after(delayMs, run),
      mayRetry: mayCall,
      send: (ack) => (mayCall() ? master.send({ type: 'acknowledge-operation', ...ack }) : Promise.reject(notLeader())),
      onProgress: wake,
    });
  }

  get isIdle(): boolean {
    return this.#gathering.length + this.#committing.length + this.#acker.backlog === 0;
  }

  /** Call once the planner has handled it. */
  add(update: OperationUpdate): void {
    this.#gathering.push(update);
  }

  noteStepTaken(): void {
    if (this.#gathering.length > 0) [this.#committing, this.#gathering] = [this.#gathering, []];
  }

  noteStepDurable(): void {
    for (const update of this.#committing.splice(0)) this.#acker.acknowledge(update);
  }
}
