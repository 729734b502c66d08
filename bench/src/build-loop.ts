// A program that builds and encodes the storm's task as a worker does, from the offer that the Go peer uses.
import { taskSpecOf, validateJob } from '@paceline/jobspec';
import { v1 } from '@paceline/mesos/codec';
import { buildBatch, type LaunchRequest } from '@paceline/taskbuilder';
import { stormJob, TASKS_PER_AGENT } from './storms/workload.js';

const MASTER_ID = '3f1c7a52-9d0e-4b8a-8c55-0e6b1d2a9f47';
/** As many as the planner gives a worker at once. */
const TASKS_PER_BATCH = 512;
const PORTS = [31_000, 32_000] as const;

const frameworkId = `${MASTER_ID}-0000`;
const allocation_info = { role: '*' };
const scalars = Object.entries({ cpus: TASKS_PER_AGENT, mem: 131_072, disk: 327_680 });
const offer = v1.Offer.encode(
  v1.Offer.fromObject({
    id: { value: `${MASTER_ID}-O1` },
    framework_id: { value: frameworkId },
    agent_id: { value: `${MASTER_ID}-S1` },
    hostname: 'agent-1',
    allocation_info,
    resources: [
      ...scalars.map(([name, value]) => ({ name, type: 'SCALAR', scalar: { value }, allocation_info })),
      { name: 'ports', type: 'RANGES', ranges: { range: [{ begin: PORTS[0], end: PORTS[1] }] }, allocation_info },
    ],
  }),
).finish();

const tasks = Number(process.argv[2]);
const job = validateJob(stormJob(1));
const specs = [{ hash: job.name, job: job.name, spec: taskSpecOf(job) }];
const firstRun = Date.now() * 1000;

function launchFrom(first: number): LaunchRequest {
  const instances = [];
  for (let instance = first; instance < Math.min(tasks, first + TASKS_PER_AGENT); instance++) instances.push(instance);
  const groups = [{ spec: 0, instances, firstRun: firstRun + first }];
  return { offers: [offer], agentPorts: [PORTS], refuseSeconds: 0, groups };
}

const startMs = performance.now();
let bytes = 0;
for (let next = 0; next < tasks;) {
  const launches = [];
  for (const end = Math.min(tasks, next + TASKS_PER_BATCH); next < end; next += TASKS_PER_AGENT)
    launches.push(launchFrom(next));
  const built = buildBatch({ frameworkId, naming: {}, specs, launches });
  for (const { failures } of built.launches) if (failures[0]) throw new Error(failures[0].message);
  bytes += built.bytes.length;
}
const perSecond = (tasks * 1000) / (performance.now() - startMs);
console.log(`${Math.round(perSecond)} tasks/s, ${Math.round(bytes / tasks)} bytes a task`);
