import { Acker, type BatchCallback } from '@paceline/acker';
import { countPacked, failingAll } from '@paceline/mesos/codec';
import type { Allowance, Step } from '@paceline/planner';
import { Builds } from './builds.js';
import { CallQueue } from './call-queue.js';
import { Committer } from './committer.js';
import type { Context, TermContext } from './context.js';
import { OperationAcks } from './operation-acks.js';
import { notLeader } from './reports.js';
import { NO_ROOM, roomInWindow } from './window.js';

/** The client limits how many are in flight, and has the next ones at hand without waiting for a turn of ours. */
const MAX_ACKS_WITH_CLIENT = 16_384;

/** With this many tasks and acks unanswered, the master has work for a while, and would only queue what a commit frees. */
const MASTER_BEHIND = 256;
const MAX_GATHERING_MS = 40;

/** All that is under way between the planner and the master: builds, a commit, calls and acks. It is the backpressure. */
export class Pipeline {
  readonly builds: Builds;
  readonly committer: Committer;
  readonly calls: CallQueue;
  readonly operationAcks: OperationAcks;
  /** While this is set no task is placed, and what is under way goes on. */
  isDraining = false;
  readonly #context: Context;
  readonly #term: TermContext;
  readonly #acker: Acker;
  #isWindowFull = false;
  /** Tasks and updates in the commit that is in flight. */
  #storing = 0;
  #flushedAtMs = -Infinity;
  #isGathering = false;

  constructor(context: Context, term: TermContext) {
    const { planner, timers, end } = term;
    this.#context = context;
    this.#term = term;
    this.builds = new Builds(context, term);
    this.committer = new Committer(context, {
      timers,
      takeStep: () => {
        this.#storing = planner.gatheredTasks + planner.gatheredUpdates;
        this.operationAcks.noteStepTaken();
        return planner.takeStep();
      },
      onDurable: (step) => this.#release(step),
      onGiveUp: end,
    });
    this.calls = new CallQueue(context, term);
    this.#acker = this.#newAcker();
    this.operationAcks = new OperationAcks(context, term);
  }

  get isIdle(): boolean {
    return (
      !this.committer.isBusy &&
      this.calls.isIdle &&
      this.operationAcks.isIdle &&
      this.builds.taskCount + this.#acker.backlog === 0
    );
  }

  /**
   * Starts a commit, and returns when to be called again at the latest. Most of a commit's cost is the same whatever it
   * holds, so while the master is behind and no user waits, the step gathers for a little longer.
   */
  flush(nowMs: number, isAsked: boolean): number {
    const dueAtMs = this.#flushedAtMs + MAX_GATHERING_MS;
    this.#isGathering = this.#isMasterBehind && !isAsked && nowMs < dueAtMs;
    if (this.#isGathering) return dueAtMs;
    if (!this.committer.isBusy) this.#flushedAtMs = nowMs;
    this.committer.flush();
    return Infinity;
  }

  get #isMasterBehind(): boolean {
    return this.calls.taskCount + this.#acker.backlog >= MASTER_BEHIND;
  }

  /** Backpressure stops launches only. The stream is always read, or rescinds would be late. */
  roomForTasks(updatesSeen: number, isAsked: boolean): Allowance {
    const { planner } = this.#term;
    const tasks = this.builds.taskCount + planner.gatheredTasks + this.calls.taskCount;
    const updates = planner.gatheredUpdates + this.#acker.backlog;
    const room = roomInWindow(tasks + updates + this.#storing, updatesSeen, isAsked);
    this.#isWindowFull = room === NO_ROOM;
    return !this.isDraining && this.committer.failure === undefined && this.builds.hasRoom ? room : NO_ROOM;
  }

  #release(step: Step): void {
    const { writes, calls, updates, notices } = step;
    const { counters, observer } = this.#context;
    this.#storing = 0;
    // Feedback that changed nothing leaves the step empty, and is acknowledged all the same.
    this.operationAcks.noteStepDurable();
    if (writes.length + calls.length + updates.length + notices.length === 0) return;
    if (writes.length + calls.length > 0 || this.#isWindowFull) this.#term.wake();
    this.calls.add(calls);
    const before = this.#acker.counts;
    for (const batch of updates) this.#acker.acknowledgeBatch(batch);
    const after = this.#acker.counts;
    counters.acksDeduplicated += after.deduplicated - before.deduplicated;
    counters.acksDropped += after.dropped - before.dropped;
    observer.onCommitted?.(step);
  }

  #newAcker(): Acker {
    const { master, counters } = this.#context;
    const { timers, lease, mayCall, wake } = this.#term;
    // Shared, since a whole backlog can be refused at once and stack traces are slow.
    const refusal = notLeader();
    return new Acker({
      concurrency: MAX_ACKS_WITH_CLIENT,
      setTimer: (delayMs, run) => timers.after(delayMs, run),
      // Without a stream a retry is refused too, and agents resend their updates to the next one.
      mayRetry: mayCall,
      sendBatch: (acks, done) => {
        const count: BatchCallback = (errors) => {
          counters.acksFailed += errors.size;
          counters.acksSent += countPacked(acks) - errors.size;
          done(errors);
        };
        if (mayCall()) master.acknowledgeBatch(acks, count, lease.remainingMs);
        else count(failingAll(acks, refusal));
      },
      onProgress: () => {
        if (this.#isWindowFull || this.isDraining || (this.#isGathering && !this.#isMasterBehind)) wake();
      },
    });
  }
}
