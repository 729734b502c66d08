import { messageOf } from '@paceline/mesos/errors';
import type { Call } from '@paceline/planner';
import { reportTrouble, type Context, type TermContext } from './context.js';
import { countCall } from './counters.js';
import { scrub } from './secrets/in-clear.js';

/** Calls wait here and not in the client, so that a rescind can still stop an ACCEPT. */
const MAX_IN_FLIGHT = 64;
/** Kills and reconciliations beyond this are dropped. The planner repeats them. */
const MAX_REPEATABLE = 50_000;

/** First in, first out, in constant time. Taking the first of a long array or Set costs as much as walking it. */
class Fifo<Item> {
  #arrived: Item[] = [];
  #leaving: Item[] = [];

  get size(): number {
    return this.#arrived.length + this.#leaving.length;
  }

  add(item: Item): void {
    this.#arrived.push(item);
  }

  take(): Item | undefined {
    if (this.#leaving.length === 0) [this.#leaving, this.#arrived] = [this.#arrived.reverse(), this.#leaving];
    return this.#leaving.pop();
  }
}

/** Sends the planner's calls, a few at a time. Launches and declines go before kills and reconciliations. */
export class CallQueue {
  /** Tasks in ACCEPTs that are queued or in flight. */
  taskCount = 0;
  readonly #context: Context;
  readonly #term: TermContext;
  readonly #urgent = new Fifo<Call>();
  readonly #repeatable = new Fifo<Call>();
  #inFlight = 0;
  #hasReportedFailure = false;

  constructor(context: Context, term: TermContext) {
    this.#context = context;
    this.#term = term;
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
    for (;;) {
      const mayCall = this.#term.mayCall();
      if (mayCall && this.#inFlight >= MAX_IN_FLIGHT) return;
      const call = this.#urgent.take() ?? this.#repeatable.take();
      if (!call) return;
      if (mayCall && this.#term.planner.admitCall(call)) this.#send(call);
      else this.#end(call, false);
    }
  }

  #send(call: Call): void {
    const { master, observer } = this.#context;
    if (call.launch) observer.onTiming?.('offer-to-accept', this.#term.wake() - call.launch.offeredAtMs);
    this.#inFlight++;
    master.send(call.message).then(
      () => this.#noteAnswer(call, true),
      (error: unknown) => {
        // One line is enough for a whole queue that fails.
        if (!this.#hasReportedFailure && this.#term.mayCall()) this.#report(error);
        this.#noteAnswer(call, false);
      },
    );
  }

  /** The master may quote the call that it refuses. */
  #report(error: unknown): void {
    const secrets = this.#term.planner.exposure.ofAnyTask();
    reportTrouble(this.#context, 'call', scrub(messageOf(error), secrets, this.#context.settings.keyring));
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
    this.#term.wake();
    this.#term.planner.endCall(call, wasAnswered);
  }
}
