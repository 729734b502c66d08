import { describe, expect, test } from 'vitest';
import { jobWith, World } from '../world/world.js';

const release = (name: string, fields: object = {}) => ({ instances: 6, env: { RELEASE: name }, ...fields });
const ready = (world: World) => world.views.job('web').counts.ready;

describe('an update with no room for a surge', () => {
  test('keeps the old task if the new one would not fit in its place', async () => {
    const world = await World.start({ agents: 1 });
    await world.deploy({ name: 'other', instances: 7 });
    await world.deploy({});
    await world.submit({ resources: { cpus: 2, mem: 64 } });
    await world.run(300_000);
    expect(ready(world)).toBe(1);
  });

  test('gives the place that it frees to the new task, and not to waiting batch work', async () => {
    const world = await World.start({ agents: 1 });
    await world.deploy(release('1'));
    await world.submit({ name: 'backlog', kind: 'batch', instances: 100, command: 'sleep 7200' });
    await world.run(5000);
    await world.submit(release('2'));
    await world.run(700_000);
    expect({ ready: ready(world), status: world.views.job('web').status }).toEqual({ ready: 6, status: 'running' });
  });

  test('is not planned as leaving every instance available', async () => {
    const world = await World.start({ agents: 1 });
    await world.deploy({ resources: { cpus: 8, mem: 64 } });
    const next = { resources: { cpus: 8, mem: 128 } };
    const { summary } = world.plan(jobWith(next));
    await world.submit(next);
    await world.until(() => ready(world) === 0);
    expect(summary).toContain('in place');
  });
});

test('one failed update after another never takes down more than maxUnavailable', async () => {
  const world = await World.start();
  const update = { maxSurge: 0, maxUnavailable: 1, autoRollback: false };
  await world.deploy(release('1', { update }));
  for (const name of ['2', '3', '4']) {
    await world.submit(release(name, { update, command: 'cannot-start' }));
    await world.until(() => world.views.job('web').rollout?.state === 'failed');
  }
  expect(ready(world)).toBe(5);
});

test('one failed health check during an update does not cost every old task', async () => {
  const world = await World.start();
  const checkedAfter = (delay: string) => ({
    ports: [{ name: 'http' }],
    healthCheck: { tcp: { port: 'http' }, delay },
  });
  const update = { maxSurge: 1, maxUnavailable: 0 };
  await world.deploy(release('1', { update, ...checkedAfter('1s') }));
  const old = world.launched;
  await world.submit(release('2', { update, ...checkedAfter('1h') }));
  for (const healthy of [false, true]) {
    await world.run(1000);
    for (const { taskId, agentId } of old) {
      const status = { taskId, agentId, state: 'TASK_RUNNING', healthy };
      world.leader!.link.inject({ type: 'update', update: status as never });
    }
  }
  await world.run(60_000);
  expect(ready(world)).toBeGreaterThanOrEqual(5);
});

test('offers that are late are not taken for a lack of room', async () => {
  const world = await World.start();
  await world.deploy(release('1', { instances: 1 }));
  await world.run(10_000);
  let lost = 0;
  world.network.fateOf = ({ type }) => (type === 'REVIVE' && lost++ < 2 ? 'dropped' : 'delivered');
  await world.submit(release('2', { instances: 1 }));
  expect(await world.run(60_000, () => ready(world) === 0)).toBe(false);
});
