import { counted } from '@paceline/text';
import { faultsInLaunches } from '../harness/audit.js';
import { takeHolds } from '../harness/hold-meter.js';
import { startRig, type RunOptions } from '../harness/rig.js';
import type { Scope } from '../harness/scope.js';
import { say } from '../progress.js';
import type { Round } from '../report/result.js';
import { LATE_HEALTH_CHECK, plainAgents, splitEvenly, stormJob, TASKS_PER_AGENT } from '../storms/workload.js';

const VICTIM_JOBS = 20;
const CPUS_PER_PREEMPTOR = 4;
const MAX_PREEMPTORS = 100;
/** Several times what launching a task takes. */
const PATIENCE_PER_TASK_MS = 0.5;

/** Times the event loop while a service takes its room from at least `tasks` batch tasks that fill the cluster. */
export async function runPreempting(scope: Scope, tasks: number, { setup, patienceMs }: RunOptions): Promise<Round> {
  const agents = plainAgents(Math.ceil(tasks / TASKS_PER_AGENT));
  const slots = agents.length * TASKS_PER_AGENT;
  const serveArg = ['--preemption=priority', '--preempt-after=0s', ...(setup.serveArg ?? [])];
  const cluster = { agents, seed: 1, taskRunMs: Infinity, tracksTasks: true };
  const { master, child, api } = await startRig(scope, cluster, { ...setup, serveArg, probesHolds: true });
  const timeoutMs = patienceMs + slots * PATIENCE_PER_TASK_MS;

  say(`  Filling the cluster with ${counted(slots, 'task')}`);
  const fillers = splitEvenly(slots, VICTIM_JOBS).map((instances, at) =>
    stormJob(instances, {
      name: `filler${at}`,
      retries: 1,
      priority: at % 4,
      placement: 'spread',
      ...LATE_HEALTH_CHECK,
    }),
  );
  await api.submitAll(fillers);
  await master.call('openOffers');
  const isFull = async (): Promise<boolean> => {
    const jobs = await Promise.all(fillers.map(({ name }) => api.findJob(name)));
    return jobs.every((job) => job && job.counts.running === job.instances);
  };
  await scope.until('the cluster to be full', isFull, timeoutMs);

  await takeHolds(scope, child);
  const instances = Math.min(MAX_PREEMPTORS, agents.length);
  const resources = { cpus: CPUS_PER_PREEMPTOR, mem: 128 };
  await api.submit(
    stormJob(instances, { name: 'urgent', kind: 'service', priority: 10, resources, ...LATE_HEALTH_CHECK }),
  );
  const isPlaced = async (): Promise<boolean> => (await api.findJob('urgent'))?.counts.running === instances;
  await scope.until('the service to have preempted its room', isPlaced, timeoutMs);
  const { holdMs, holdCpuMs } = await takeHolds(scope, child);
  const faults = faultsInLaunches({ ...(await master.call('readBooks')), strays: 0 });
  return { figures: { victimSearchMs: holdMs, victimSearchCpuMs: holdCpuMs }, timeline: [], faults };
}
