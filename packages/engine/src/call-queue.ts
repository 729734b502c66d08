import type { Call, Planner } from '@paceline/planner';
import { reportTrouble, type Context } from './context.js';
import { countCall } from './counters.js';

/** Calls wait here and not in the client, so that a rescind can still stop an ACCEPT. */
const MAX_IN_FLIGHT = 64;
/** Kills and reconciliations beyond this are dropped. The planner repeats them. */
const MAX_REPEATABLE = 50_000;

export interface CallQueueOptions {
  readonly planner: Pick<Planner, 'admitCall' | 'endCall'>;
  /** False while there is no stream, or the lease may have lapsed. */
  readonly mayCall: () => boolean;
  /** Runs before the planner is told anything, and returns its time. */
  readonly wake: () => number;
}

/** Sends the planner's calls, a few at a time. Launches and declines go before kills and reconciliations. */
export class CallQueue {
  /** Tasks in ACCEPTs that are queued or in flight. */
  taskCount = 0;
  readonly #context: Context;
  readonly #options: CallQueueOptions;
  readonly #urgent = new Set<Call>();
  readonly #repeatable = new Set<Call>();
  #inFlight = 0;
  #hasReportedFailure = false;

  constructor(context: Context, options: CallQueueOptions) {
    this.#context = context;
    this.#options = options;
  }

  get isIdle(): boolean {
    return this.#inFlight + this.#urgent.size + this.#repeatable.size === 0;
  }

  add(calls: readonly Call[]): void {
    for (const call of calls) {
      this.taskCount += call.launch?.taskCount ?? 0;
      const { type } = call.message;
      if (type !== 'kill' && type !== 'reconcile') this.#urgent.add(call);
      else if (this.#repeatable.size < MAX_REPEATABLE) this.#repeatable.add(call);
    }
    this.pump();
  }

  pump(): void {
    for (const queue of [this.#urgent, this.#repeatable]) {
      for (const call of queue) {
        const mayCall = this.#options.mayCall();
        if (mayCall && this.#inFlight >= MAX_IN_FLIGHT) return;
        queue.delete(call);
        if (mayCall && this.#options.planner.admitCall(call)) this.#send(call);
        else this.#end(call, false);
      }
    }
  }

  #send(call: Call): void {
    const { master, observer } = this.#context;
    if (call.launch) observer.onTiming?.('offer-to-accept', this.#options.wake() - call.launch.offeredAtMs);
    this.#inFlight++;
    master.send(call.message).then(
      () => this.#noteAnswer(call, true),
      (error: unknown) => {
        // One line is enough for a whole queue that fails.
        if (!this.#hasReportedFailure && this.#options.mayCall()) reportTrouble(this.#context, 'call', error);
        this.#noteAnswer(call, false);
      },
    );
  }

  #noteAnswer(call: Call, wasAnswered: boolean): void {
    this.#inFlight--;
    this.#hasReportedFailure = !wasAnswered;
    countCall(this.#context.counters, call, wasAnswered);
    this.#end(call, wasAnswered);
    this.pump();
  }

  #end(call: Call, wasAnswered: boolean): void {
    this.taskCount -= call.launch?.taskCount ?? 0;
    this.#options.wake();
    this.#options.planner.endCall(call, wasAnswered);
  }
}
