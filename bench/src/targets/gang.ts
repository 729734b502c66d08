import { counted } from '@paceline/text';
import { faultsInLaunches } from '../harness/audit.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import type { Scope } from '../harness/scope.js';
import { say } from '../progress.js';
import type { Round } from '../report/result.js';
import { LATE_HEALTH_CHECK, plainAgents, stormJob, TASKS_PER_AGENT } from '../storms/workload.js';

/** Times a gang's start from the moment that room comes free, on a cluster that is full while other work waits. */
export async function runGang(
  scope: Scope,
  agentCount: number,
  size: number,
  { setup, patienceMs }: RunOptions,
): Promise<Round> {
  const agents = plainAgents(agentCount);
  const cluster = { agents, seed: 1, taskRunMs: Infinity, tracksTasks: true };
  const { master, api } = await startRig(scope, cluster, setup);
  // Each task takes half of an agent.
  const cpus = TASKS_PER_AGENT / 2;
  const common = { resources: { cpus, mem: 128 }, ...LATE_HEALTH_CHECK };
  const untilRunning = (name: string, count: number): Promise<unknown> =>
    scope.until(`${name} to run`, async () => (await api.findJob(name))?.counts.running === count, patienceMs);

  say(`  Filling ${counted(agentCount, 'agent')}`);
  const staying = 2 * agentCount - size;
  await api.submit(stormJob(size, { name: 'leaving', placement: 'spread', ...common }));
  await master.call('openOffers');
  await untilRunning('leaving', size);
  await api.submit(stormJob(staying + size, { name: 'backlog', ...common }));
  await untilRunning('backlog', staying);
  const peers = { launchEnv: { PEERS: 'peers:http' } };
  await api.submit(stormJob(size, { name: 'gang', gang: true, priority: 1, ...common, ...peers }));
  const launchedEarly = (await api.findJob('gang'))?.gang?.attempt;

  const startedAtMs = performance.now();
  await api.submit(stormJob(0, { name: 'leaving', placement: 'spread', ...common }));
  await untilRunning('gang', size);
  const gangStartMs = performance.now() - startedAtMs;
  const faults = faultsInLaunches({ ...(await master.call('readBooks')), strays: 0 });
  if (launchedEarly) faults.push('The gang was launched before there was room.');
  return { figures: { gangStartMs }, timeline: [], faults };
}
