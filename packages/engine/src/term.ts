import { Acker } from '@paceline/acker';
import { Refusal, type Allowance, type Planner, type Step } from '@paceline/planner';
import { Builds } from './builds.js';
import { CallQueue } from './call-queue.js';
import { Timers } from './clock.js';
import { Committer } from './committer.js';
import { Connection } from './connection.js';
import type { Context } from './context.js';
import type { Lease } from './lease.js';
import { missingFrameworkId } from './master-errors.js';
import { StoreError } from './ports.js';
import { Unavailable } from './reports.js';
import { NO_ROOM, roomInWindow } from './window.js';

/** The bound on updates that wait behind a commit. Beyond it the term ends, and agents resend them. */
const MAX_GATHERED_UPDATES = 2_000_000;
const DRAIN_MS = 3000;

/** A change failed midway, so memory may hold half a change. It is dropped, and the store is loaded again. */
export class BrokenChange extends Error {
  override readonly name = 'BrokenChange';
}

/** One term of leadership. Its memory is the truth from loading until `ended`, and is then dropped. */
export class Term {
  readonly planner: Planner;
  /** Resolves with why it ended, or with nothing after `drain`. */
  readonly ended: Promise<Error | undefined>;
  readonly #context: Context;
  readonly #lease: Lease;
  readonly #timers: Timers;
  readonly #committer: Committer;
  readonly #calls: CallQueue;
  readonly #builds: Builds;
  readonly #acker: Acker;
  readonly #connection: Connection;
  /** The planner's time is the wall clock at the start, moved on by the monotonic one, so it never steps. */
  readonly #epochMs: number;
  #nowMs: number;
  #phase: 'running' | 'draining' | 'over' = 'running';
  #resolveEnded: (cause: Error | undefined) => void = () => undefined;
  #isAwake = false;
  #isWindowFull = false;
  /** Tasks and updates in the commit that is in flight. */
  #storing = 0;
  #alarm: { readonly atMs: number; readonly cancel: () => void } | undefined;

  constructor(context: Context, lease: Lease, planner: Planner) {
    const { clock } = context;
    this.#context = context;
    this.#lease = lease;
    this.#nowMs = Math.floor(clock.wallMs());
    this.#epochMs = this.#nowMs - clock.monotonicMs();
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));
    this.planner = planner;
    const timers = (this.#timers = new Timers(clock));
    const wake = (): number => this.wake();
    const end = (cause: Error): void => this.end(cause);
    this.#committer = new Committer(context, {
      timers,
      takeStep: () => {
        this.#storing = planner.gatheredTasks + planner.gatheredUpdates;
        return planner.takeStep();
      },
      onDurable: (step) => this.#release(step),
      onGiveUp: end,
    });
    this.#calls = new CallQueue(context, { planner, mayCall: () => this.#mayCall(), wake });
    this.#builds = new Builds(context, planner, timers, wake);
    this.#acker = this.#newAcker();
    const onDisconnected = (): void => this.#calls.pump();
    const durable = (): Promise<void> => this.#committer.durable();
    const guard = <Result>(change: () => Result): Result => this.#endingOnFault(change);
    this.#connection = new Connection(context, {
      planner,
      lease,
      timers,
      wake,
      durable,
      guard,
      onDisconnected,
      onFatal: end,
    });
    if (planner.scheduler.frameworkId === undefined && planner.taskCount > 0)
      end(missingFrameworkId(planner.taskCount));
    this.wake();
  }

  get isSubscribed(): boolean {
    return this.#connection.isSubscribed;
  }

  get #isOver(): boolean {
    return this.#phase === 'over';
  }

  get problem(): string | undefined {
    if (this.#committer.failure !== undefined) return this.#committer.failure;
    if (this.planner.scheduler.restore === 'waiting') {
      return 'The store was restored, and subscribes only after `paceline recovery subscribe`.';
    }
    return this.isSubscribed ? undefined : this.#connection.problem;
  }

  /** Lets a user look at the planner or change it, and answers once what they saw or did is durable. */
  async consult<Answer>(ask: (planner: Planner) => Answer): Promise<Answer> {
    if (this.#phase !== 'running' || !this.#lease.isValid) throw notLeader();
    const { failure } = this.#committer;
    if (failure !== undefined) throw new Unavailable('store-unavailable', `${failure} Nothing was changed.`);
    this.wake();
    this.#endingOnFault(() => this.planner.settle());
    try {
      return ask(this.planner);
    } finally {
      // A refusal tells of the planner's state as an answer does.
      if (!this.#isOver) await this.#committer.durable();
    }
  }

  /** The same, for a command. */
  change<Answer>(ask: (planner: Planner) => Answer): Promise<Answer> {
    return this.consult((planner) => this.#endingOnFault(() => ask(planner)));
  }

  /** Resolves when the commit in flight, if there is one, has been answered. */
  get lastCommit(): Promise<unknown> {
    return this.#committer.lastCommit;
  }

  refreshAgents(): Promise<void> {
    return this.#connection.cluster.readAgentsForUser();
  }

  /** Call before telling the planner anything. It has a turn run soon, and returns the planner's time. */
  wake(): number {
    // The clock is read once for all the events of one turn, so their tasks can share one status.
    if (!this.#isAwake && this.#phase !== 'over') {
      this.#isAwake = true;
      this.#readClock();
      this.#context.clock.defer(() => this.#turn());
    }
    return this.#nowMs;
  }

  /** Launches no more, and gives what is under way a moment to be stored and acknowledged. Tasks keep running. */
  drain(): void {
    if (this.#phase !== 'running') return;
    this.#phase = 'draining';
    this.#timers.after(DRAIN_MS, () => this.end(undefined));
    this.wake();
  }

  end(cause: Error | undefined): void {
    if (this.#phase === 'over') return;
    this.#phase = 'over';
    this.#connection.close();
    this.#committer.close(notLeader());
    this.#timers.close();
    this.#resolveEnded(cause);
  }

  #endingOnFault<Answer>(change: () => Answer): Answer {
    try {
      return change();
    } catch (cause) {
      if (!(cause instanceof Refusal))
        this.end(new BrokenChange(`A change failed midway: ${String(cause)}`, { cause }));
      throw cause;
    }
  }

  #readClock(): void {
    this.#nowMs = Math.floor(this.#epochMs + this.#context.clock.monotonicMs());
    this.planner.setTime(this.#nowMs);
  }

  #turn(): void {
    this.#isAwake = false;
    const { planner } = this;
    if (!this.#lease.isValid) this.end(new StoreError('lease-lost', 'The lease may have lapsed.'));
    if (planner.gatheredUpdates > MAX_GATHERED_UPDATES) {
      this.end(new StoreError('unavailable', 'The store has fallen too far behind the updates.'));
    }
    if (this.#phase === 'over') return;
    this.#readClock();
    if (this.#phase === 'running' && planner.scheduler.restore !== 'waiting') this.#connection.open();
    this.#connection.listTasksIfNeeded();
    this.#connection.cluster.watchWindows();
    const builds = planner.turn(this.#roomForTasks());
    for (const build of builds) void this.#builds.run(build);
    // The turn's share may have run out before the work did.
    if (builds.length > 0) this.wake();
    this.#committer.flush();
    if (this.#phase === 'draining' && this.#isIdle()) this.end(undefined);
    this.#setAlarm(planner.nextDueAtMs);
  }

  /** Backpressure stops launches only. The stream is always read, or rescinds would be late. */
  #roomForTasks(): Allowance {
    const tasks = this.#builds.taskCount + this.planner.gatheredTasks + this.#calls.taskCount;
    const updates = this.planner.gatheredUpdates + this.#acker.backlog;
    const room = roomInWindow(tasks + updates + this.#storing, this.#connection.updatesSeen);
    this.#isWindowFull = room === NO_ROOM;
    const mayLaunch = this.#phase === 'running' && this.#committer.failure === undefined && this.#builds.hasRoom;
    return mayLaunch ? room : NO_ROOM;
  }

  #isIdle(): boolean {
    return !this.#committer.isBusy && this.#calls.isIdle && this.#builds.taskCount + this.#acker.backlog === 0;
  }

  #setAlarm(atMs: number): void {
    if (this.#alarm && this.#alarm.atMs <= atMs) return;
    this.#alarm?.cancel();
    const cancel = this.#timers.after(Math.max(0, atMs - this.#nowMs), () => {
      this.#alarm = undefined;
      this.wake();
    });
    this.#alarm = { atMs, cancel };
  }

  #release(step: Step): void {
    const { writes, calls, updates, notices } = step;
    const { counters, observer } = this.#context;
    this.#storing = 0;
    if (writes.length + calls.length + updates.length + notices.length === 0) return;
    if (writes.length + calls.length > 0 || this.#isWindowFull) this.wake();
    this.#calls.add(calls);
    for (const update of updates) {
      const outcome = this.#acker.acknowledge(update);
      if (outcome === 'duplicate') counters.acksDeduplicated++;
      else if (outcome === 'full') counters.acksDropped++;
    }
    observer.onCommitted?.(step);
  }

  #mayCall(): boolean {
    return this.#connection.isSubscribed && this.#lease.isValid;
  }

  #newAcker(): Acker {
    const { master, counters, settings } = this.#context;
    // Shared, since a whole backlog can be refused at once and stack traces are slow.
    const refusal = notLeader();
    return new Acker({
      concurrency: settings.ackConcurrency,
      setTimer: (delayMs, run) => this.#timers.after(delayMs, run),
      // Without a stream a retry is refused too, and agents resend their updates to the next one.
      mayRetry: () => this.#mayCall(),
      send: (ack, done) => {
        const count = (error?: Error): void => {
          counters[error ? 'acksFailed' : 'acksSent']++;
          done(error);
        };
        if (this.#mayCall()) master.acknowledge(ack, count);
        else count(refusal);
      },
      onProgress: () => {
        if (this.#isWindowFull || this.#phase === 'draining') this.wake();
      },
    });
  }
}

function notLeader(): Unavailable {
  return new Unavailable('not-leader', 'This scheduler does not lead now. Repeat the request in a moment.');
}
