// Times building and encoding on one thread, with no master: `node packages/taskbuilder/benchmarks/build.js`.
// It counts the process's CPU time, garbage collection included, so a busy machine changes little.
import { v1 } from '@paceline/mesos/codec';
import { buildBatch } from '@paceline/taskbuilder';

const FRAMEWORK_ID = '3f1c7a52-9d0e-4b8a-8c55-0e6b1d2a9f47-0000';
const LAUNCHES_PER_BATCH = 16;
const agentPorts = [[31_000, 32_000]];
const scalar = (name, value) => ({ name, type: 'SCALAR', scalar: { value }, allocation_info: { role: '*' } });
const ports = { range: [{ begin: 31_000, end: 32_000 }] };
const offer = v1.Offer.encode(
  v1.Offer.fromObject({
    id: { value: '3f1c7a52-9d0e-4b8a-8c55-0e6b1d2a9f47-O1' },
    framework_id: { value: FRAMEWORK_ID },
    agent_id: { value: '3f1c7a52-9d0e-4b8a-8c55-0e6b1d2a9f47-S1' },
    hostname: 'agent-1',
    allocation_info: { role: '*' },
    resources: [
      scalar('cpus', 32),
      scalar('mem', 131_072),
      scalar('disk', 327_680),
      { name: 'ports', type: 'RANGES', ranges: ports, allocation_info: { role: '*' } },
    ],
  }),
).finish();

const spec = {
  resources: { cpus: 1, mem: 128, disk: 64 },
  command: './run --shard $PELOTON_INSTANCE_ID',
  ports: [{ name: 'http', env: ['PORT'] }],
  healthCheck: { type: 'http', port: 'http', path: '/health' },
};

function measure(title, { taskCount, tasksPerLaunch, jobCount }) {
  const jobs = Array.from({ length: jobCount }, (_, index) => ({
    hash: `${title} ${index}`,
    job: jobCount === 1 ? 'storm' : `job${index}`,
    spec,
  }));
  const firstRun = Date.now() * 1000;
  const startedAt = process.cpuUsage();
  let built = 0;
  let bytes = 0;
  while (built < taskCount) {
    const specs = [];
    const launches = [];
    while (launches.length < LAUNCHES_PER_BATCH) {
      const job = jobs[(built / tasksPerLaunch) % jobCount];
      if (specs.at(-1) !== job) specs.push(job);
      const instances = [];
      for (let index = 0; index < tasksPerLaunch; index++) instances.push(Math.floor(built / jobCount) + index);
      const groups = [{ spec: specs.length - 1, instances, firstRun: firstRun + built }];
      launches.push({ offers: [offer], agentPorts, refuseSeconds: 0, groups });
      built += tasksPerLaunch;
    }
    const result = buildBatch({ frameworkId: FRAMEWORK_ID, naming: {}, specs, launches });
    for (const { failures } of result.launches) if (failures.length > 0) throw new Error(failures[0].message);
    bytes += result.bytes.length;
  }
  const { user, system } = process.cpuUsage(startedAt);
  const perSecond = Math.round((built * 1e6) / (user + system));
  console.log(`${title}: ${perSecond} tasks a CPU second, ${Math.round(bytes / built)} bytes a task`);
}

measure('one job, 32 tasks an offer', { taskCount: 2_000_000, tasksPerLaunch: 32, jobCount: 1 });
measure('5,000 jobs, 1 task an offer', { taskCount: 300_000, tasksPerLaunch: 1, jobCount: 5000 });
measure('a new job for each task', { taskCount: 100_000, tasksPerLaunch: 1, jobCount: 100_000 });
