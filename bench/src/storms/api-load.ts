import { pathOf } from '@paceline/api';
import autocannon from 'autocannon';
import { BenchError } from '../errors.js';
import type { Figures } from '../report/result.js';
import { percentile } from '../report/stats.js';
import type { StormContext } from './storm.js';

const READS = ['getJob', 'getStatus', 'listJobs', 'listAgents', 'listTasks'] as const;
const CONNECTIONS = 10;
const READS_PER_SECOND = 200;
const PROBE_INTERVAL_MS = 20;
/** The load is stopped when the storm ends. */
const A_DAY_SECONDS = 86_400;

/**
 * autocannon makes the load, but its connections send nothing while they wait, so a stall would count only once
 * for each. The latency therefore comes from further reads that leave on time whatever became of the last.
 */
export async function loadApi({ scope, api, watch, storm }: StormContext): Promise<Figures> {
  const request = { name: storm.jobs[0]?.name ?? '' };
  const paths = READS.map((route) => pathOf(route, request));
  const startMs = performance.now();
  let answered = 0;
  let failed = 0;
  const options = {
    url: api.url,
    headers: api.headers,
    connections: CONNECTIONS,
    overallRate: READS_PER_SECOND,
    duration: A_DAY_SECONDS,
  };
  const load = autocannon({ ...options, requests: paths.map((path) => ({ method: 'GET', path })) }, () => undefined);
  load.on('response', (_client, status) => (status === 200 ? answered++ : failed++));
  load.on('reqError', () => failed++);
  scope.defer(() => load.stop());

  const probe = async (route: (typeof READS)[number]): Promise<number> => {
    const sentMs = performance.now();
    await api.call(route, request).catch(() => failed++);
    return performance.now() - sentMs;
  };
  const probes: Promise<number>[] = [];
  do {
    probes.push(probe(READS[probes.length % READS.length] ?? 'getJob'));
    await scope.sleep(PROBE_INTERVAL_MS);
  } while (!watch.isOver);
  const apiReadsPerSecond = ((answered + probes.length) * 1000) / (performance.now() - startMs);
  load.stop();
  const latenciesMs = await Promise.all(probes);
  if (failed > 0) throw new BenchError(`${failed} reads of the API failed or were refused.`);
  return { apiP50Ms: percentile(latenciesMs, 0.5), apiP99Ms: percentile(latenciesMs, 0.99), apiReadsPerSecond };
}
