// The cluster and the task that every storm starts from: the same that the Go peer is written for.
import type { JobFile } from '../harness/api-client.js';
import type { AgentPlan } from '../harness/master-protocol.js';

export const TASKS_PER_AGENT = 32;
export const PLAIN_AGENT: AgentPlan = {
  resources: `cpus:${TASKS_PER_AGENT};mem:131072;disk:327680;ports:[31000-32000]`,
};

/** For tasks that run for a while: the first health check would otherwise send a fourth update. */
export const LATE_HEALTH_CHECK = { healthCheck: { http: { port: 'http', path: '/health' }, delay: '1h' } };

export function plainAgents(count: number): AgentPlan[] {
  return Array.from({ length: count }, () => PLAIN_AGENT);
}

export function stormJob(instances: number, changes: Partial<JobFile> = {}): JobFile {
  return {
    name: 'storm',
    kind: 'batch',
    instances,
    resources: { cpus: 1, mem: 128, disk: 64 },
    command: './run --shard $PELOTON_INSTANCE_ID',
    ports: [{ name: 'http', env: 'PORT' }],
    healthCheck: { http: { port: 'http', path: '/health' } },
    ...changes,
  };
}

/** At most `parts` whole numbers above 0, as equal as can be, that add up to `total`. */
export function splitEvenly(total: number, parts: number): number[] {
  const length = Math.min(total, parts);
  return Array.from({ length }, (_, index) => Math.floor((total + index) / length));
}
