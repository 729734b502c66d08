// The engine keeps plain counters, which are read here only when Prometheus asks.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Counters, Engine, Observer } from '@paceline/engine';
import { FLEET_STATUSES } from '@paceline/fleet';
import type { Overview } from '@paceline/planner';
import type { DurableStore } from '@paceline/store';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import manifest from '../../../package.json' with { type: 'json' };
import type { Streams } from '../api/streams/streams.js';

type Timing = Parameters<NonNullable<Observer['onTiming']>>[0];
type Total = Exclude<keyof Counters, 'updates'>;
type Reading<Value> = () => Value | undefined | Promise<Value | undefined>;

export interface MetricSources {
  readonly engine: Pick<Engine, 'status' | 'counters' | 'views'>;
  readonly store: Pick<DurableStore, 'sizeBytes'>;
  readonly streams: Pick<Streams, 'readers' | 'readersCutOff'>;
  readonly fleet: { readonly failedHandlers: number };
  readonly logOutput: { readonly droppedLines: number };
  readonly reloads: { readonly hasFailed: boolean };
}

const TOTALS: readonly (readonly [Total, name: string, help: string])[] = [
  ['tasksLaunched', 'tasks_launched', 'Tasks sent to Mesos.'],
  ['offers', 'offers', 'Offers received.'],
  ['rescinds', 'rescinds', 'Offers that Mesos took back.'],
  ['offersDeclined', 'offers_declined', 'Offers declined.'],
  ['failedDeclineCalls', 'decline_call_failures', 'DECLINE calls that failed.'],
  ['updatesFromUnknownAgents', 'updates_from_unknown_agents', 'Status updates from agents with no known hostname.'],
  ['disconnects', 'disconnects', 'Times that the stream from the master was lost.'],
  ['resubscriptions', 'resubscriptions', 'Subscriptions after the first.'],
  ['lostAgents', 'lost_agents', 'Agents that Mesos reported lost.'],
  ['lostExecutors', 'lost_executors', 'Executors that Mesos reported lost.'],
  ['executorMessages', 'executor_messages', 'Messages from executors, which are ignored.'],
  ['failedBuilds', 'build_failures', 'Failures to build tasks.'],
];

const RESULTS: readonly (readonly [name: string, help: string, byResult: Readonly<Record<string, Total>>])[] = [
  ['launch_calls', 'ACCEPT calls.', { success: 'launchCalls', failure: 'failedLaunchCalls' }],
  ['kill_calls', 'KILL calls.', { success: 'killCalls', failure: 'failedKillCalls' }],
  ['commits', 'Commits to the store.', { success: 'commits', failure: 'failedCommits' }],
  [
    'acks',
    'Acknowledgements of status updates.',
    { sent: 'acksSent', failed: 'acksFailed', deduplicated: 'acksDeduplicated', dropped: 'acksDropped' },
  ],
];

const LEVELS = [
  ['jobs', 'jobs', 'Jobs, with the finished ones that are still kept.'],
  ['agents', 'agents', 'Known agents.'],
  ['heldOffers', 'held_offers', 'Offers that are not yet answered.'],
  ['pendingInstances', 'pending_instances', 'Instances that want a task now.'],
  ['liveTasks', 'live_tasks', 'Tasks that have not ended.'],
  ['tasksInDoubt', 'tasks_in_doubt', 'Tasks that Mesos cannot reach or does not know.'],
  ['launchesPaused', 'launches_paused', '1 while an operator has paused launches.'],
  ['needsConfirmation', 'needs_confirmation', '1 while a recovery waits for an operator.'],
] as const satisfies readonly (readonly [keyof Overview, string, string])[];

const TIMERS: Readonly<Record<Timing, readonly [name: string, help: string]>> = {
  offers: ['offers_handling', 'Handling one OFFERS event.'],
  update: ['update_handling', 'Handling one status update, for a sample of them.'],
  message: ['message_handling', "Handling an executor's message."],
  commit: ['commit', 'One commit to the store.'],
  build: ['build', 'Building one batch of tasks, with the trip to its worker.'],
  'offer-to-accept': ['offer_to_accept', 'From an offer to the ACCEPT that spends it.'],
};

const BUCKETS_SECONDS = [1e-5, 1e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];
/** A scrape must be answered while the store is silent, since that is when it matters. */
const STORE_WAIT_MS = 500;

export class Metrics implements Observer {
  readonly registry = new Registry();
  readonly #timers = new Map<string, Histogram>();

  constructor(sources: MetricSources) {
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    // These are gauges with the name of a counter, which promtool refuses.
    for (const what of ['handles', 'requests', 'resources']) {
      this.registry.removeSingleMetric(`nodejs_active_${what}_total`);
    }
    for (const [timing, [name, help]] of Object.entries(TIMERS)) {
      const options = { name: `paceline_${name}_seconds`, help, buckets: BUCKETS_SECONDS, registers: [this.registry] };
      this.#timers.set(timing, new Histogram(options));
    }
    this.#addCounters(sources);
    this.#addProcessGauges(sources);
    this.#addClusterGauges(() => sources.engine.views?.overview());
  }

  onTiming(what: Timing, elapsedMs: number): void {
    this.#timers.get(what)?.observe(elapsedMs / 1000);
  }

  #addCounters({ engine, streams, fleet, logOutput }: MetricSources): void {
    for (const [total, name, help] of TOTALS) this.#add(Counter, `${name}_total`, help, () => engine.counters[total]);
    for (const [name, help, byResult] of RESULTS) {
      this.#addBy('result', Counter, `${name}_total`, help, () =>
        Object.entries(byResult).map(([result, total]) => [result, engine.counters[total]]),
      );
    }
    this.#addBy('state', Counter, 'updates_total', 'Status updates.', () => engine.counters.updates);
    this.#add(
      Counter,
      'stream_readers_cut_off_total',
      'Readers that fell too far behind.',
      () => streams.readersCutOff,
    );
    this.#add(Counter, 'fleet_handler_failures_total', 'Failed runs of the fleet handler.', () => fleet.failedHandlers);
    this.#add(Counter, 'log_lines_dropped_total', 'Lines that the log had no room for.', () => logOutput.droppedLines);
  }

  #addProcessGauges({ engine, store, streams, reloads }: MetricSources): void {
    this.#addBy('version', Gauge, 'build_info', 'Always 1.', () => [[manifest.version, 1]]);
    this.#add(Gauge, 'leader', '1 on the scheduler that leads.', () => engine.status.role === 'leader');
    this.#add(Gauge, 'subscribed', '1 while subscribed to Mesos.', () => engine.status.subscribed);
    this.#add(Gauge, 'ready', '1 while /readyz answers 200.', () => engine.status.problem === undefined);
    this.#add(Gauge, 'stream_readers', 'Open streams of events and endpoints.', () => streams.readers);
    this.#add(Gauge, 'reload_failed', '1 if the last reload of the settings was refused.', () => reloads.hasFailed);
    let storeSize: Promise<number | undefined> | undefined;
    this.#add(Gauge, 'store_size_bytes', 'The size of the store.', () => {
      storeSize ??= store
        .sizeBytes()
        .catch(() => undefined)
        .finally(() => (storeSize = undefined));
      return Promise.race([storeSize, sleep(STORE_WAIT_MS, undefined, { ref: false })]);
    });
  }

  /** Only the leader has an overview, so a sum over all schedulers is right. */
  #addClusterGauges(overview: () => Overview | undefined): void {
    for (const [field, name, help] of LEVELS) this.#add(Gauge, name, help, () => overview()?.[field]);
    for (const [field, help] of [
      ['capacity', 'What the agents have, with mem in MiB.'],
      ['used', 'What our tasks use, with mem in MiB.'],
    ] as const) {
      this.#addBy('resource', Gauge, `resources_${field}`, help, () => Object.entries(overview()?.[field] ?? {}));
    }
    this.#addBy('status', Gauge, 'fleet_status', "1 for the fleet's status and 0 for the others.", () => {
      const current = overview()?.fleet;
      return current && FLEET_STATUSES.map((status) => [status, Number(status === current)]);
    });
  }

  #add(Type: typeof Counter | typeof Gauge, name: string, help: string, read: Reading<number | boolean>): void {
    const metric = new Type({
      name: `paceline_${name}`,
      help,
      registers: [this.registry],
      async collect() {
        const value = await read();
        metric.remove({});
        if (value !== undefined) metric.inc(Number(value));
      },
    });
  }

  #addBy(
    label: string,
    Type: typeof Counter | typeof Gauge,
    name: string,
    help: string,
    read: () => Iterable<readonly [string, number]> | undefined,
  ): void {
    const metric = new Type({
      name: `paceline_${name}`,
      help,
      labelNames: [label],
      registers: [this.registry],
      collect() {
        metric.reset();
        for (const [key, value] of read() ?? []) metric.inc({ [label]: key }, value);
      },
    });
  }
}
