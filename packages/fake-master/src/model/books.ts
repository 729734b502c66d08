// Keeps the counts that the ledger reports.
import type { v1 } from '@paceline/mesos/codec';
import type { ClusterOptions } from '../options.js';
import { CallType, isTerminal, State } from '../wire/messages.js';
import { InstanceBook, isSidecarId, parseTaskId } from './instance-book.js';
import { Latencies } from './latencies.js';
import type { AppliedOperation, Ledger, LedgerCounts, LedgerReport, OperationName, TaskStateName } from './ledger.js';
import type { Task } from './task.js';

const MAX_EXAMPLES = 20;
const MAX_OPERATIONS = 10_000;

type Watchers = Pick<ClusterOptions, 'onTaskEnd' | 'onAccept' | 'onOperation'>;
type Outstanding = Pick<LedgerReport, 'outstandingOffers' | 'openOperations'>;

export class Books implements Ledger {
  readonly counts: LedgerCounts = {
    launches: 0,
    instancesLaunched: 0,
    doubledInstances: 0,
    overlappingLaunches: 0,
    launchesAfterSuccess: 0,
    untrackedLaunches: 0,
    invalidTasks: 0,
    overcommits: 0,
    staleLaunches: 0,
    offers: 0,
    rescinds: 0,
    updatesSent: 0,
    acknowledgements: 0,
    unacknowledgedUpdates: 0,
    operations: 0,
    invalidOperations: 0,
    droppedCalls: 0,
  };
  #offerToAccept = new Latencies();
  readonly #watchers: Watchers;
  readonly #outstanding: () => Outstanding;
  readonly #operations: AppliedOperation[] = [];
  readonly #instances = new InstanceBook();
  readonly #byState = new Float64Array(Object.keys(State).length);
  readonly #acknowledged = new Float64Array(Object.keys(State).length);
  readonly #byCall = new Float64Array(Object.keys(CallType).length);
  readonly #doubledExamples: string[] = [];
  readonly #invalidExamples: string[] = [];
  #firstOfferAtMs = NaN;
  #lastAckAtMs = NaN;
  #firstLaunchAtMs = NaN;
  #lastLaunchAtMs = NaN;

  constructor(outstanding: () => Outstanding, watchers: Watchers) {
    this.#outstanding = outstanding;
    this.#watchers = watchers;
  }

  read(): LedgerReport {
    const orNull = (ms: number): number | null => (Number.isNaN(ms) ? null : ms);
    return {
      ...this.counts,
      tasksByState: byName(State, this.#byState),
      acknowledgedByState: byName(State, this.#acknowledged),
      calls: byName(CallType, this.#byCall),
      ...this.#outstanding(),
      doubledExamples: [...this.#doubledExamples],
      invalidExamples: [...this.#invalidExamples],
      firstOfferAtMs: orNull(this.#firstOfferAtMs),
      firstLaunchAtMs: orNull(this.#firstLaunchAtMs),
      lastLaunchAtMs: orNull(this.#lastLaunchAtMs),
      lastAckAtMs: orNull(this.#lastAckAtMs),
      offerToAcceptMs: this.#offerToAccept.summary(),
    };
  }

  launchesOf(job: string, instance: number): number {
    return this.#instances.of(job)?.launchesOf(instance) ?? 0;
  }

  launchesByInstance(job: string): number[] {
    const counts = this.#instances.of(job);
    if (!counts) return [];
    const length = counts.words.findLastIndex((word) => word !== 0) + 1;
    return Array.from({ length }, (_, instance) => counts.launchesOf(instance));
  }

  operations(): AppliedOperation[] {
    return [...this.#operations];
  }

  resetLatencies(): void {
    this.#offerToAccept = new Latencies();
  }

  offer(nowMs: number): void {
    if (this.counts.offers++ === 0) this.#firstOfferAtMs = nowMs;
  }

  acceptance(offerToAcceptMs: number): void {
    this.#offerToAccept.record(offerToAcceptMs);
    this.#watchers.onAccept?.(offerToAcceptMs);
  }

  acknowledgement(state: State, nowMs: number): void {
    this.counts.acknowledgements++;
    this.counts.unacknowledgedUpdates--;
    this.#lastAckAtMs = nowMs;
    add(this.#acknowledged, state, 1);
  }

  call(type: v1.scheduler.Call.Type): void {
    add(this.#byCall, type, 1);
  }

  launch(task: Task, nowMs: number): void {
    const { counts } = this;
    if (counts.launches++ === 0) this.#firstLaunchAtMs = nowMs;
    this.#lastLaunchAtMs = nowMs;
    add(this.#byState, task.state, 1);

    const parsed = parseTaskId(task.id);
    const ofJob = parsed && this.#instances.makeRoom(parsed.job, parsed.instance);
    if (!ofJob) {
      if (!isSidecarId(task.id)) counts.untrackedLaunches++;
      return;
    }
    const { instance } = parsed;
    const earlier = ofJob.launchesOf(instance);
    if (earlier === 0) counts.instancesLaunched++;
    if (earlier === 1 && counts.doubledInstances++ < MAX_EXAMPLES) this.#doubledExamples.push(task.id);
    if (ofJob.isLive(instance)) counts.overlappingLaunches++;
    if (ofJob.hasFinished(instance)) counts.launchesAfterSuccess++;
    ofJob.launch(instance);
    task.instanceCounts = ofJob;
    task.instance = instance;
  }

  refusal(taskId: string, message: string, isOvercommit: boolean): void {
    if (this.counts.invalidTasks++ < MAX_EXAMPLES) this.#invalidExamples.push(`${taskId}: ${message}`);
    if (isOvercommit) this.counts.overcommits++;
  }

  operation(applied: AppliedOperation): void {
    this.counts.operations++;
    if (this.#operations.push(applied) > MAX_OPERATIONS) this.#operations.shift();
    this.#watchers.onOperation?.(applied);
  }

  operationRefusal(type: OperationName, message: string): void {
    if (this.counts.invalidOperations++ < MAX_EXAMPLES) this.#invalidExamples.push(`${type}: ${message}`);
  }

  /** Moves a task that has not ended to a state. */
  move(task: Task, state: State): void {
    add(this.#byState, task.state, -1);
    add(this.#byState, state, 1);
    task.state = state;
    if (!isTerminal(state)) return;
    task.instanceCounts?.end(task.instance, state === State.TASK_FINISHED);
    this.#watchers.onTaskEnd?.({ taskId: task.id, agentId: task.agent.id, state: State[state] as TaskStateName });
  }
}

function add(counts: Float64Array, index: number, amount: number): void {
  counts[index] = (counts[index] ?? 0) + amount;
}

function byName<Names extends object>(names: Names, counts: Float64Array): Record<keyof Names, number> {
  const entries = Object.entries(names).map(([name, index]) => [name, counts[index as number] ?? 0]);
  return Object.fromEntries(entries) as Record<keyof Names, number>;
}
