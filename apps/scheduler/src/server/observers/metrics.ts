// Serves the declared metrics to Prometheus.
import { setTimeout as sleep } from 'node:timers/promises';
import { TIMINGS, type Observer, type Timing } from '@paceline/engine';
import type { DurableStore } from '@paceline/store';
import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Settings } from '../settings/table.js';
import { METRICS, type Metric, type MetricSources } from './metric-table.js';

const BUCKETS_SECONDS = [1e-5, 1e-4, 5e-4, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10];
/** A scrape must be answered while the store is silent, since that is when it matters. */
const STORE_WAIT_MS = 500;

export class Metrics implements Observer {
  readonly registry = new Registry();
  readonly #histograms = new Map<Timing, Histogram>();
  #maxJobs: number;

  constructor(
    store: DurableStore,
    settings: Settings,
    parts: Omit<MetricSources, 'storeSizeBytes' | 'lastBackupAtMs' | 'activeJobs' | 'pools'>,
  ) {
    this.#maxJobs = settings.metricsMaxJobs;
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    // These are gauges with the name of a counter, which promtool refuses.
    for (const what of ['handles', 'requests', 'resources']) {
      this.registry.removeSingleMetric(`nodejs_active_${what}_total`);
    }
    for (const [name, { timing, help }] of Object.entries(TIMINGS)) {
      const options = { name: `paceline_${name}`, help, buckets: BUCKETS_SECONDS, registers: [this.registry] };
      this.#histograms.set(timing, new Histogram(options));
    }
    const activeJobs = onceInATurn(() => parts.engine.views?.activeJobs(this.#maxJobs));
    const pools = onceInATurn(() => parts.engine.views?.pools({ limit: Infinity }).items);
    const sources = { ...parts, ...storeReadersOf(store), activeJobs, pools };
    for (const [name, metric] of Object.entries(METRICS)) this.#register(name, metric, sources);
  }

  configure({ metricsMaxJobs }: Settings): void {
    this.#maxJobs = metricsMaxJobs;
  }

  onTiming(what: Timing, elapsedMs: number): void {
    this.#histograms.get(what)?.observe(elapsedMs / 1000);
  }

  #register(name: string, { help, labels = [], read }: Metric, sources: MetricSources): void {
    const metric = new (name.endsWith('_total') ? Counter : Gauge)({
      name: `paceline_${name}`,
      help,
      labelNames: labels,
      registers: [this.registry],
      async collect() {
        const reading = await read(sources);
        // Without a label, a reset leaves a 0.
        if (labels.length > 0) metric.reset();
        else metric.remove({});
        if (typeof reading === 'object')
          for (const row of reading) metric.labels(...row.slice(0, -1).map(String)).inc(Number(row.at(-1)));
        else if (reading !== undefined) metric.inc(Number(reading));
      },
    });
  }
}

/** The metrics of one scrape are all read in one turn of the event loop. */
function onceInATurn<Value>(read: () => Value): () => Value {
  let kept: { value: Value } | undefined;
  return () => {
    if (!kept) setImmediate(() => (kept = undefined));
    return (kept ??= { value: read() }).value;
  };
}

function storeReadersOf(store: DurableStore): Pick<MetricSources, 'storeSizeBytes' | 'lastBackupAtMs'> {
  // The last answer stands while the store is silent, or the alert would end just when backups fail.
  let lastBackupAtMs: number | undefined;
  const askForBackup = askingPatiently(async () => (lastBackupAtMs = (await store.lastBackupAtMs()) ?? 0));
  return {
    storeSizeBytes: askingPatiently(() => store.sizeBytes()),
    lastBackupAtMs: async () => (await askForBackup()) ?? lastBackupAtMs,
  };
}

/** Scrapes share one question to the store until it is answered. */
function askingPatiently(ask: () => Promise<number>): () => Promise<number | undefined> {
  let asking: Promise<number | undefined> | undefined;
  return () => {
    asking ??= ask()
      .catch(() => undefined)
      .finally(() => (asking = undefined));
    return Promise.race([asking, sleep(STORE_WAIT_MS, undefined, { ref: false })]);
  };
}
