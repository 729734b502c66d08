import { messageOf } from '@paceline/mesos/errors';
import { Refusal, type Planner } from '@paceline/planner';
import type { AgentsAhead } from './agents-ahead.js';
import { Alarm, Timers } from './clock.js';
import { Connection } from './connection.js';
import type { Context, TermContext } from './context.js';
import type { Lease } from './lease.js';
import { missingFrameworkId } from './master-errors.js';
import { Pipeline } from './pipeline.js';
import { StoreError, type Clock } from './ports.js';
import { Probing } from './probing.js';
import { notLeader, Unavailable } from './reports.js';

/** The bound on updates that wait behind a commit. Beyond it the term ends, and agents resend them. */
const MAX_GATHERED_UPDATES = 2_000_000;
const DRAIN_MS = 3000;
/** For this long after a user's request, more are expected. */
const ASKING_MS = 100;

/** A change failed midway, so memory may hold half a change. It is dropped, and the store is loaded again. */
export class BrokenChange extends Error {
  override readonly name = 'BrokenChange';

  constructor(cause: unknown) {
    super(`A change failed midway: ${String(cause)}`, { cause });
  }
}

/** One term of leadership: the loop of turns. Its memory is the truth from loading until `ended`, and is then dropped. */
export class Term {
  readonly planner: Planner;
  /** Resolves with why it ended, or with nothing after `drain`. */
  readonly ended: Promise<Error | undefined>;
  readonly #clock: Clock;
  readonly #lease: Lease;
  readonly #timers: Timers;
  readonly #alarm: Alarm;
  readonly #pipeline: Pipeline;
  readonly #connection: Connection;
  readonly #probing: Probing | undefined;
  /** The planner's time is the wall clock at the start, moved on by the monotonic one, so it never steps. */
  readonly #epochMs: number;
  #nowMs: number;
  #askedAtMs = -Infinity;
  #isOver = false;
  #resolveEnded: (cause: Error | undefined) => void = () => undefined;
  #isAwake = false;

  constructor(context: Context, lease: Lease, planner: Planner, agents?: AgentsAhead) {
    const { clock } = context;
    this.#clock = clock;
    this.#lease = lease;
    this.#nowMs = Math.floor(clock.wallMs());
    this.#epochMs = this.#nowMs - clock.monotonicMs();
    this.ended = new Promise((resolve) => (this.#resolveEnded = resolve));
    this.planner = planner;
    const timers = (this.#timers = new Timers(clock));
    this.#alarm = new Alarm(timers, () => this.wake());
    const shared: TermContext = {
      planner,
      timers,
      lease,
      wake: () => this.wake(),
      guard: (change) => this.#guard(change),
      mayCall: () => this.isSubscribed && !this.#connection.isUnconfirmed && lease.isValid,
      end: (cause) => this.end(cause),
    };
    this.#pipeline = new Pipeline(context, shared);
    this.#probing = context.prober && new Probing(context.prober, context.counters, shared);
    this.#connection = new Connection(context, { ...shared, lease }, this.#pipeline, agents);
    if (planner.scheduler.frameworkId === undefined && planner.taskCount > 0)
      this.end(missingFrameworkId(planner.taskCount));
    this.wake();
  }

  get isSubscribed(): boolean {
    return this.#connection.isSubscribed;
  }

  get #isRunning(): boolean {
    return !this.#isOver && !this.#pipeline.isDraining;
  }

  get problem(): string | undefined {
    const { failure } = this.#pipeline.committer;
    if (failure !== undefined) return failure;
    if (this.planner.scheduler.restore === 'waiting') {
      return 'The store was restored, and subscribes only after `paceline recovery subscribe`.';
    }
    return this.isSubscribed ? undefined : this.#connection.problem;
  }

  /** Lets a user look at the planner or change it, and answers once that is durable and we are known to have led. */
  async consult<Answer>(ask: (planner: Planner) => Answer): Promise<Answer> {
    if (!this.#isRunning || !this.#lease.isValid) throw notLeader();
    const { failure } = this.#pipeline.committer;
    if (failure !== undefined) throw new Unavailable('store-unavailable', `${failure} Nothing was changed.`);
    this.#askedAtMs = this.wake();
    this.#endingOnFault(() => this.planner.settle());
    const commitBefore = this.lastCommit;
    try {
      return ask(this.planner);
    } finally {
      // A refusal such as 404 also reveals the planner's state, so it too waits until that state is stored.
      if (!this.#isOver) await this.#untilFenced(commitBefore);
    }
  }

  /** The same, for a command. */
  change<Answer>(ask: (planner: Planner) => Answer): Promise<Answer> {
    return this.consult((planner) => this.#endingOnFault(() => ask(planner)));
  }

  /** Resolves when the commit in flight, if there is one, has been answered. */
  get lastCommit(): Promise<unknown> {
    return this.#pipeline.committer.lastCommit;
  }

  refreshAgents(): Promise<void> {
    return this.#connection.cluster.readAgentsForUser();
  }

  /** Has a turn run soon, and returns the planner's time. */
  wake(): number {
    // The clock is read once for all the events of one turn, so their tasks can share one status.
    if (!this.#isAwake && !this.#isOver) {
      this.#isAwake = true;
      this.#readClock();
      this.#clock.defer(() => this.#turn());
    }
    return this.#nowMs;
  }

  /** Launches no more, and gives what is under way a moment to be stored and acknowledged. Tasks keep running. */
  drain(): void {
    if (!this.#isRunning) return;
    this.#pipeline.isDraining = true;
    this.#timers.after(DRAIN_MS, () => this.end(undefined));
    this.wake();
  }

  end(cause: Error | undefined): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#connection.close();
    this.#probing?.close();
    this.#pipeline.committer.close(notLeader());
    this.#timers.close();
    this.#resolveEnded(cause);
  }

  async #untilFenced(commitBefore: Promise<unknown>): Promise<void> {
    await this.#pipeline.committer.durable();
    // A request that led to no commit has passed no fence, and a successor may have changed what it saw.
    if (!this.#lease.isShared || this.lastCommit !== commitBefore) return;
    try {
      await this.#lease.prove();
    } catch (error) {
      if (!this.#lease.isValid) throw notLeader();
      throw new Unavailable('store-unavailable', `${messageOf(error)} Nothing was changed.`);
    }
  }

  #endingOnFault<Answer>(change: () => Answer): Answer {
    try {
      return change();
    } catch (cause) {
      if (!(cause instanceof Refusal)) this.end(new BrokenChange(cause));
      throw cause;
    }
  }

  #guard<Result>(change: () => Result): Result | undefined {
    this.wake();
    try {
      return change();
    } catch (cause) {
      this.end(new BrokenChange(cause));
      return undefined;
    }
  }

  #readClock(): void {
    this.#nowMs = Math.floor(this.#epochMs + this.#clock.monotonicMs());
    this.planner.setTime(this.#nowMs, this.#clock.wallMs());
  }

  #turn(): void {
    this.#isAwake = false;
    const { planner } = this;
    if (!this.#lease.isValid) this.end(new StoreError('lease-lost', 'The lease may have lapsed.'));
    if (planner.gatheredUpdates > MAX_GATHERED_UPDATES) {
      this.end(new StoreError('unavailable', 'The store has fallen too far behind the updates.'));
    }
    if (this.#isOver) return;
    this.#readClock();
    if (this.#isRunning && planner.scheduler.restore !== 'waiting') this.#connection.open();
    this.#connection.listTasksIfNeeded();
    this.#connection.cluster.watch();
    const isAsked = this.#nowMs < this.#askedAtMs + ASKING_MS;
    const builds = planner.turn(this.#pipeline.roomForTasks(this.#connection.updatesSeen, isAsked));
    for (const build of builds) void this.#pipeline.builds.run(build);
    // The turn's share may have run out before the work did.
    if (builds.length > 0) this.wake();
    this.#probing?.startDue();
    const flushAtMs = this.#connection.isUnconfirmed ? Infinity : this.#pipeline.flush(this.#nowMs, isAsked);
    if (this.#pipeline.isDraining && this.#pipeline.isIdle) this.end(undefined);
    this.#alarm.ringWithin(Math.min(planner.nextDueAtMs, flushAtMs) - this.#nowMs, this.#nowMs);
  }
}
