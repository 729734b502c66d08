import { Random } from '@paceline/fake-master';
import type { PoolSpec } from '@paceline/jobspec';
import type { JobFile } from '../harness/api-client.js';
import type { AgentPlan } from '../harness/master-protocol.js';
import { loadApi } from './api-load.js';
import { failMasterOver } from './master-failover.js';
import type { Storm, StormSize } from './storm.js';
import { LATE_HEALTH_CHECK, plainAgents, PLAIN_AGENT, splitEvenly, stormJob, TASKS_PER_AGENT } from './workload.js';

interface NamedStorm {
  readonly summary: string;
  readonly plan: (size: StormSize) => Storm;
}

const RACKS = 20;
const ZONES = 3;
const TEAMS = 20;
const POOLS_PER_TEAM = 9;
const RESCINDED_SHARE = 0.2;
/** Long enough for the cluster to be full of running tasks when the master fails. */
const FAILOVER_TASK_MS = 3000;

/** By default the scheduler forgets finished jobs beyond this many, and the audit would miss their tasks. */
export const MAX_JOBS = 20_000;

export const DEFAULT_SIZE = { tasks: 200_000, agents: 2000, seed: 1 } as const satisfies StormSize;

export const STORMS = {
  'huge-job': { summary: 'one batch job', plan: plainStorm },
  'small-jobs': { summary: 'jobs of 40 tasks, in different shapes', plan: smallJobs },
  pools: { summary: 'jobs of 40 tasks in 200 pools, with shares, reservations and limits', plan: pooled },
  rescinds: {
    summary: 'a fifth of all offers are rescinded',
    plan: (size) => withCluster(plainStorm(size), { rescindedShare: RESCINDED_SHARE }),
  },
  fragmented: { summary: 'resources split between reservations, and scattered ports', plan: fragmented },
  constraints: { summary: 'jobs of 400 tasks, each with a placement constraint', plan: constrained },
  failover: {
    summary: 'the master fails over halfway, and every running task is reconciled',
    plan: failover,
  },
  'api-load': {
    summary: 'autocannon reads the API throughout',
    plan: (size) => ({ ...plainStorm(size), alongside: loadApi }),
  },
} as const satisfies Record<string, NamedStorm>;

export type StormName = keyof typeof STORMS;

export function plainStorm({ tasks, agents, jobs = 1, seed }: StormSize): Storm {
  return {
    tasks,
    cluster: { agents: plainAgents(agents), seed },
    jobs: jobs === 1 ? [stormJob(tasks)] : splitIntoJobs(tasks, jobs, () => ({})),
  };
}

function withCluster(storm: Storm, changes: Partial<Storm['cluster']>): Storm {
  return { ...storm, cluster: { ...storm.cluster, ...changes } };
}

function splitIntoJobs(tasks: number, jobs: number, vary: (index: number) => Partial<JobFile>): JobFile[] {
  return splitEvenly(tasks, jobs).map((instances, index) =>
    stormJob(instances, { name: `job${index}`, ...vary(index) }),
  );
}

function smallJobCount({ jobs, tasks }: StormSize): number {
  return jobs ?? Math.min(MAX_JOBS, Math.ceil(tasks / 40));
}

function smallJobs(size: StormSize): Storm {
  const random = new Random(size.seed);
  const jobs = splitIntoJobs(size.tasks, smallJobCount(size), () => ({
    resources: { cpus: random.oneOf([0.5, 1, 1, 2]), mem: 64 * random.between(1, 32), disk: 64 },
    env: { INPUT: `part-${random.between(0, 999_999)}` },
  }));
  return { ...plainStorm(size), jobs };
}

/** Each team may use a tenth of the cluster, and every other one has a reservation that its first pool shares in. */
function pooled(size: StormSize): Storm {
  const random = new Random(size.seed);
  const cpusOf = (part: number): Record<string, number> => ({ cpus: Math.ceil(size.agents * TASKS_PER_AGENT * part) });
  const pools = Array.from({ length: TEAMS }, (_, team): PoolSpec[] => {
    const reserves = team % 2 === 0;
    const name = `team${team}`;
    const children = Array.from({ length: POOLS_PER_TEAM }, (_, at) => ({
      name: `${name}.pool${at}`,
      share: random.between(1, 4),
      ...(reserves && at === 0 && { reservation: cpusOf(0.005) }),
    }));
    const own = { name, share: random.between(1, 4), limit: cpusOf(0.1) };
    return [{ ...own, ...(reserves && { reservation: cpusOf(0.01) }) }, ...children];
  });
  const leaves = pools.flatMap(([, ...children]) => children);
  const jobs = splitIntoJobs(size.tasks, smallJobCount(size), (index) => ({
    pool: leaves[index % leaves.length]?.name,
  }));
  return { ...plainStorm(size), pools: pools.flat(), jobs };
}

function failover(size: StormSize): Storm {
  const storm = withCluster(plainStorm(size), { taskRunMs: FAILOVER_TASK_MS });
  return { ...storm, jobs: storm.jobs.map((job) => ({ ...job, ...LATE_HEALTH_CHECK })), alongside: failMasterOver };
}

function fragmented(size: StormSize): Storm {
  const random = new Random(size.seed);
  const scatteredPorts = (first: number): string =>
    Array.from({ length: 40 }, (_, index) => first + index * 10)
      .map((begin) => `${begin}-${begin + random.between(0, 2)}`)
      .join(',');
  const agents = Array.from({ length: size.agents }, (): AgentPlan => {
    const reservedTenths = random.between(10, 310);
    const reservedMiB = random.between(100, 4000);
    const unreserved = `cpus:${(320 - reservedTenths) / 10};mem:65536;disk:327680;ports:[${scatteredPorts(31_000)}]`;
    const reserved = `cpus(prod):${reservedTenths / 10};mem(prod):${reservedMiB};ports(prod):[${scatteredPorts(32_000)}]`;
    return { resources: `${unreserved};${reserved}` };
  });
  const jobs = splitIntoJobs(size.tasks, size.jobs ?? 10, () => ({
    resources: { cpus: random.between(7, 13) / 10, mem: random.between(100, 900), disk: 64 },
    ports: [{ name: 'http', env: 'PORT' }, { name: 'admin' }, { name: 'metrics' }],
  }));
  return { ...withCluster(plainStorm(size), { agents }), jobs, serveArgs: ['--role', 'prod'] };
}

function constrained(size: StormSize): Storm {
  const random = new Random(size.seed);
  const agents = Array.from({ length: size.agents }, (_, index) => ({
    ...PLAIN_AGENT,
    attributes: `rack:r${index % RACKS};zone:z${index % ZONES}`,
  }));
  // Each can be met by a cluster of any size.
  const jobs = splitIntoJobs(size.tasks, size.jobs ?? Math.ceil(size.tasks / 400), () => ({
    constraints: [
      random.oneOf([
        ['hostname', 'UNIQUE'],
        ['hostname', 'MAX_PER', 4],
        ['rack', 'GROUP_BY'],
        ['rack', 'CLUSTER'],
        ['rack', 'LIKE', 'r1?[0-4]'],
        ['rack', 'UNLIKE', 'r1.*'],
        ['zone', 'IS', `z${random.between(0, Math.min(ZONES, size.agents) - 1)}`],
      ]),
    ],
  }));
  return { ...withCluster(plainStorm(size), { agents }), jobs };
}
