import { convertJobs } from '@paceline/jobspec';
import { expect, test } from 'vitest';
import { World } from '../world/world.js';

const command = 'sleep 1000000';
const container = { image: 'app', network: 'BRIDGE', volumes: [{ hostPath: '/srv', containerPath: '/data' }] };
const resources = { cpu: 0.5, ram: 2 ** 26, disk: 2 ** 20 };
const processes = [{ name: 'main', cmdline: `${command} # {{thermos.ports[http]}} {{mesos.instance}}` }];
const defaultConfig = { resource: { cpuLimit: 0.5, memLimitMb: 64 }, command: { value: command } };

test.each([
  ['Chronos', 1, { name: 'a', command, container, schedule: 'R/2020-01-01T00:00/PT1M' }],
  [
    'Metronome',
    1,
    { id: 'a.b', run: { cmd: command, cpus: 0.5, mem: 64, disk: 0 }, schedules: [{ cron: '* * * * *' }] },
  ],
  ['Cook', 1, { jobs: [{ uuid: '0a1b2c3d', command, cpus: 0.5, mem: 64, ports: 2, max_retries: 2 }] }],
  ['Aurora', 2, { role: 'shop', environment: 'prod', service: true, instances: 2, task: { processes, resources } }],
  ["Peloton's gang", 3, { name: 'a', instanceCount: 3, sla: { minimumRunningInstances: 3 }, defaultConfig }],
  ["Peloton's daemon", 2, { name: 'a', type: 'DAEMON', defaultConfig }],
])('a job from %s launches', async (_source, tasks, file) => {
  const world = await World.start({ agents: [{}, {}] });
  const job = convertJobs(JSON.stringify(file))[0]!.job!;
  await world.submit({ ...job, instances: job.kind === 'daemon' ? undefined : job.instances });
  await world.until(() => world.mesos.startedCount >= tasks);
  expect(world.mesos.startedCount).toBe(tasks);
});

test("Marathon's pod launches on a persistent volume that both of its containers mount", async () => {
  const containers = ['db', 'backup'].map((name) => ({
    name,
    resources: { cpus: 0.1, mem: 32 },
    exec: { command: { shell: command } },
    endpoints: [{ name, hostPort: 0 }],
    volumeMounts: [{ name: 'data', mountPath: `${name}-data` }],
  }));
  const pod = { id: '/db', containers, volumes: [{ name: 'data', persistent: { size: 10 } }] };
  const world = await World.start({ agents: [{}], settings: { roles: ['stateful'] } });
  await world.submit(convertJobs(JSON.stringify(pod))[0]!.job!);
  await world.until(() => world.mesos.startedCount >= 2);
  const [group] = world
    .sent('ACCEPT')
    .flatMap(({ operations }) => operations.flatMap((each) => each.launch_group ?? []));
  expect(group!.task_group.tasks![1]!.container!.volumes).toMatchObject([
    { container_path: 'backup-data', source: { sandbox_path: { path: 'db-data' } } },
  ]);
});
