import type { SchedulerEvent, UpdateBatch } from '@paceline/mesos/codec';
import type { AgentsAhead } from './agents-ahead.js';
import { ClusterReader } from './cluster-reader.js';
import { reportTrouble, type Context, type TermContext } from './context.js';
import { countEvent, countUpdates } from './counters.js';
import type { Lease } from './lease.js';
import { fatalErrorFor, isEviction } from './master-errors.js';
import { findNamesake } from './namesakes.js';
import type { Pipeline } from './pipeline.js';
import { scrubUpdates } from './secrets/in-clear.js';

/** A master that is slow to list its agents must not hold up the subscription. */
const FIRST_SYNC_PATIENCE_MS = 5000;
const CONFIRM_RETRY_MS = 100;
const MAX_EVICTIONS = 3;
const EVICTION_MEMORY_MS = 10 * 60_000;

/** One term's subscription: it feeds the master's events and its list of agents to the planner. */
export class Connection {
  isSubscribed = false;
  updatesSeen = 0;
  problem = 'Subscribing to Mesos.';
  readonly cluster: ClusterReader;
  readonly #context: Context;
  readonly #term: TermContext & { readonly lease: Lease };
  readonly #pipeline: Pipeline;
  #phase: 'new' | 'open' | 'closed' = 'new';
  #streamCount = 0;
  #confirmedStream = 0;
  #evictedAtMs: number[] = [];
  #isListingTasks = false;

  constructor(
    context: Context,
    term: TermContext & { readonly lease: Lease },
    pipeline: Pipeline,
    agents?: AgentsAhead,
  ) {
    this.#context = context;
    this.#term = term;
    this.#pipeline = pipeline;
    this.cluster = new ClusterReader(context, term, agents);
  }

  /** Subscribed, but not yet sure that this stream was not taken from a successor. Nothing may leave meanwhile. */
  get isUnconfirmed(): boolean {
    return this.isSubscribed && this.#term.lease.isShared && this.#confirmedStream !== this.#streamCount;
  }

  open(): void {
    if (this.#phase !== 'new') return;
    this.#phase = 'open';
    this.#subscribe();
    this.cluster.keepReading();
  }

  close(): void {
    if (this.#phase === 'open') this.#context.master.unsubscribe();
    this.#phase = 'closed';
    this.isSubscribed = false;
  }

  #subscribe(): void {
    this.#context.master.subscribe(this.#term.planner.scheduler.frameworkId, {
      beforeSubscribe: () => this.#prepare(),
      onEvent: (event) => this.#handle(event),
      onUpdates: (updates) => this.#handleUpdates(updates),
      onDisconnected: (cause) => this.#noteDisconnect(cause.message),
      onAttemptFailed: (cause) => {
        this.problem = cause.message;
        reportTrouble(this.#context, 'subscribe', cause);
      },
    });
  }

  /** Mesos lets the newest SUBSCRIBE win, so the lease is renewed last. */
  async #prepare(): Promise<void> {
    const { planner, lease } = this.#term;
    if (planner.scheduler.frameworkId === undefined) await this.#checkStoreIsNew();
    await this.cluster.readAgentsForSubscription(FIRST_SYNC_PATIENCE_MS);
    if (planner.scheduler.restore) await this.#listTasks();
    await lease.renew();
    if (this.#phase === 'closed' || !lease.isValid) throw new Error('This scheduler no longer leads.');
  }

  async #checkStoreIsNew(): Promise<void> {
    const { planner, wake, end } = this.#term;
    const namesake = await findNamesake(this.#context, planner.scheduler.isRegistering === true);
    if (namesake) {
      end(namesake);
      throw namesake;
    }
    wake();
    planner.noteRegistering();
    await this.#pipeline.committer.durable();
  }

  /** For a store that proves old while it is subscribed. */
  listTasksIfNeeded(): void {
    if (this.isSubscribed && !this.#isListingTasks && this.#term.planner.needsListedTasks) void this.#listTasks();
  }

  async #listTasks(): Promise<void> {
    this.#isListingTasks = true;
    const listed = await this.#context.operator.getTasks().catch((error: unknown) => {
      reportTrouble(this.#context, 'tasks', error);
      return {};
    });
    this.#isListingTasks = false;
    this.#term.guard(() => this.#term.planner.noteListedTasks(listed));
  }

  #handle(event: SchedulerEvent): void {
    const { observer, counters, clock } = this.#context;
    const { planner, wake } = this.#term;
    observer.onMasterEvent?.(event);
    countEvent(counters, event);
    wake();
    const startedAtMs = clock.monotonicMs();
    planner.handle(event);
    if (event.type === 'offers' || event.type === 'message') {
      observer.onTiming?.(event.type, clock.monotonicMs() - startedAtMs);
    } else if (event.type === 'subscribed') this.#noteSubscribed(event.frameworkId);
    else if (event.type === 'operation-update') this.#pipeline.operationAcks.add(event.update);
    else if (event.type === 'error') this.#noteError(event.message);
    else if (event.type === 'inverse-offers' || event.type === 'rescind-inverse-offer') this.cluster.readScheduleSoon();
  }

  #handleUpdates(received: UpdateBatch): void {
    const { observer, counters, clock, settings } = this.#context;
    const updates = scrubUpdates(received, this.#term.planner.exposure, settings.keyring);
    observer.onUpdates?.(updates);
    countUpdates(counters, updates);
    this.updatesSeen += updates.length;
    this.#term.wake();
    const startedAtMs = clock.monotonicMs();
    counters.updatesFromUnknownAgents += this.#term.planner.handleUpdates(updates);
    observer.onTiming?.('update', (clock.monotonicMs() - startedAtMs) / updates.length);
  }

  #noteSubscribed(frameworkId: string): void {
    const { observer, counters } = this.#context;
    const isFirst = ++this.#streamCount === 1;
    if (!isFirst) counters.resubscriptions++;
    observer.onLifecycle?.({ type: isFirst ? 'subscribed' : 'resubscribed', frameworkId });
    this.isSubscribed = true;
    void this.#confirm(this.#streamCount);
    if (this.cluster.hasFailed) void this.cluster.readAgents();
  }

  /**
   * Our SUBSCRIBE may have landed after a successor's. We would then acknowledge the updates of its tasks, and kill them
   * as strays. A renewal after SUBSCRIBED rules that out: any successor subscribes later, which ends this stream.
   */
  async #confirm(stream: number): Promise<void> {
    const { lease, timers, wake } = this.#term;
    while (this.isUnconfirmed && stream === this.#streamCount) {
      try {
        await lease.renew();
        if (stream === this.#streamCount) this.#confirmedStream = stream;
        wake();
      } catch {
        // The turn ends the term if the lease is lost. The regular renewals report any other failure.
        wake();
        await timers.sleep(CONFIRM_RETRY_MS);
      }
    }
  }

  #noteDisconnect(cause: string): void {
    this.problem = cause;
    if (!this.isSubscribed) return;
    this.isSubscribed = false;
    this.#context.counters.disconnects++;
    this.#term.wake();
    this.#term.planner.disconnected();
    this.#pipeline.calls.pump();
    this.#context.observer.onLifecycle?.({ type: 'disconnected', cause });
  }

  /**
   * "Framework failed over" need not mean a rival: a delayed SUBSCRIBE from us or from an earlier leader causes it too.
   * Subscribing again is safe, because each SUBSCRIBE first renews the lease.
   */
  #noteError(message: string): void {
    const { master, clock } = this.#context;
    const { planner, lease, end } = this.#term;
    this.#noteDisconnect(`Mesos ended the subscription: ${message}`);
    const nowMs = clock.monotonicMs();
    this.#evictedAtMs = [...this.#evictedAtMs.filter((atMs) => atMs + EVICTION_MEMORY_MS > nowMs), nowMs];
    const mayBeHarmless = isEviction(message) && (master.hasUnansweredSubscribe || lease.isShared);
    if (mayBeHarmless && this.#evictedAtMs.length <= MAX_EVICTIONS) this.#subscribe();
    else end(fatalErrorFor(message, planner.scheduler.frameworkId));
  }
}
