// What a job file and the flags of `serve` ask for, as the master receives it from a worker.
import { startFakeMaster } from '@paceline/fake-master';
import { v1 } from '@paceline/mesos/codec';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { startScheduler, stopAll } from '@paceline/test-programs';
import { batch, isSucceeded } from './serve-support.js';

const received = new Map();
let master;
let scheduler;

beforeAll(async () => {
  master = await startFakeMaster({
    allocationIntervalMs: 10,
    resources: 'cpus:2;mem:1024;gpus:1;licences:3;ports:[31000-31009]',
    revocable: 'cpus:4',
    behaviour({ info }) {
      received.set(info.name, v1.TaskInfo.toObject(info, { enums: String, longs: Number }));
      return { durationMs: 0 };
    },
  });
  const args = '--label-prefix lab --executor-id-prefix own- --executor-name Runner'.split(' ');
  scheduler = await startScheduler({ master: master.url, args });
});

afterAll(async () => {
  await stopAll();
  await master.close();
});

async function taskOf(name, fields) {
  await scheduler.submit(batch(name, fields));
  await scheduler.untilJob(name, isSucceeded);
  return received.get(name);
}

it('takes revocable cpus, a GPU and a named scalar', async () => {
  const { resources } = await taskOf('scalars', {
    revocable: true,
    resources: { cpus: 3, mem: 0, gpus: 1, licences: 2 },
  });
  const amounts = resources.map(({ name, scalar, revocable }) => [name, scalar.value, revocable !== undefined]);
  expect(amounts.sort()).toEqual([
    ['cpus', 3, true],
    ['gpus', 1, false],
    ['licences', 2, false],
  ]);
});

it("maps a bridged container's static and dynamic ports, and checks its health inside", async () => {
  const task = await taskOf('bridged', {
    command: undefined,
    container: { image: 'nginx', network: 'bridge' },
    ports: [
      { name: 'http', containerPort: 80 },
      { name: 'admin', port: 31005, containerPort: 81 },
    ],
    healthCheck: { http: { port: 'http' } },
  });
  const [dynamic] = task.discovery.ports.ports;
  expect(task.container.docker).toMatchObject({
    image: 'nginx',
    network: 'BRIDGE',
    port_mappings: [
      { host_port: dynamic.number, container_port: 80 },
      { host_port: 31005, container_port: 81 },
    ],
  });
  expect(task.command.shell).toBe(false);
  expect(task.health_check.http.port).toBe(80);
});

it('passes on URIs, the grace period and labels, with the prefix of the flag', async () => {
  const task = await taskOf('plain', { uris: ['file:///app.tgz'], killGracePeriod: '7s', labels: { team: 'a' } });
  expect(task.command.uris).toMatchObject([{ value: 'file:///app.tgz' }]);
  expect(task.kill_policy.grace_period.nanoseconds).toBe(7e9);
  expect(task.labels.labels.map(({ key }) => key)).toEqual(['team', 'lab.job_id', 'lab.instance_id', 'lab.task_id']);
});

it('names a custom executor as the flags say', async () => {
  const task = await taskOf('custom', { executor: { type: 'custom', data: 'plan' } });
  expect(task.executor).toMatchObject({ executor_id: { value: `own-${task.task_id.value}` }, name: 'Runner' });
  expect(Buffer.from(task.data).toString()).toBe('plan');
});

it('times the handling of offers and updates', async () => {
  await taskOf('many', { instances: 100 });
  const metrics = await scheduler.metrics();
  expect(metrics.paceline_offers_handling_seconds_count).toBeGreaterThan(0);
  expect(metrics.paceline_update_handling_seconds_count).toBeGreaterThan(0);
});
