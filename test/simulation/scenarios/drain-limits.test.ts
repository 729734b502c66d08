import { describe, expect, test } from 'vitest';
import { World } from '../world/world.js';

const CHECKED = { ports: [{ name: 'http' }], healthCheck: { tcp: { port: 'http' }, delay: '10s' } };
const drain = (world: World, hostname: string) =>
  world.change((commands) => commands.setHostModes([hostname], 'draining'));
const hosts = (world: World) => world.mesos.runningTasks().map(({ hostname }) => hostname);

describe('a drain', () => {
  test('stays within maxUnavailable across restarts', async () => {
    const world = await World.start({ agents: 1 });
    await world.deploy({ instances: 6, update: { maxSurge: 0, maxUnavailable: 1 } });
    await drain(world, 'host-0');
    await world.run(30_000);
    expect(world.views.job('web').counts.ready).toBe(5);
    for (let restarts = 0; restarts < 3; restarts++) {
      await world.crashAndRestart();
      await world.run(30_000);
    }
    expect(world.views.job('web').counts.ready).toBe(5);
  });

  test('that is called off halfway still leaves a CLUSTER together', async () => {
    const world = await World.start({ agents: 2 });
    await world.deploy({ instances: 4, constraints: [['hostname', 'CLUSTER']], ...CHECKED });
    const drained = hosts(world)[0]!;
    await drain(world, drained);
    await world.run(20_000);
    expect(new Set(hosts(world)).size).toBe(2);
    await world.change((commands) => commands.setHostModes([drained], 'up'));
    await world.run(120_000);
    expect(hosts(world)).toEqual(Array(4).fill(hosts(world)[0]));
  });

  test('keeps its replacement across a restart', async () => {
    const world = await World.start();
    await world.deploy(CHECKED);
    await drain(world, hosts(world)[0]!);
    await world.until(() => hosts(world).length === 2);
    await world.run(1000);
    await world.crashAndRestart();
    await world.run(60_000);
    expect(world.launched).toHaveLength(2);
  });

  test('moves a task to another host of its rack, though each rack may have only one', async () => {
    const world = await World.start({ agents: ['a', 'a', 'b', 'b'].map((rack) => ({ attributes: `rack:${rack}` })) });
    await world.deploy({ instances: 2, constraints: [['rack', 'UNIQUE']] });
    const drained = hosts(world)[0]!;
    await drain(world, drained);
    await world.run(120_000);
    expect(hosts(world)).not.toContain(drained);
  });

  test('goes on beside an instance that stays unhealthy, since a surge takes nothing away', async () => {
    const world = await World.start();
    await world.deploy({ instances: 3, placement: 'spread', ...CHECKED });
    const { taskId, hostname } = world.mesos.runningTasks()[0]!;
    const { agentId } = world.launched.find((task) => task.taskId === taskId)!;
    const update = { taskId, agentId, state: 'TASK_RUNNING', healthy: false };
    world.leader!.link.inject({ type: 'update', update: update as never });
    await world.run(1000);
    const drained = hosts(world).find((other) => other !== hostname)!;
    await drain(world, drained);
    await world.run(120_000);
    expect(hosts(world), world.views.why('web').reasons.join(' ')).not.toContain(drained);
  });
});

test('a drain after a failed update moves a task at its own version', async () => {
  const world = await World.start();
  const update = { autoRollback: false };
  await world.deploy({ instances: 3, update });
  await world.submit({ instances: 3, update, command: 'cannot-start' });
  await world.until(() => world.views.job('web').rollout?.state === 'failed');
  const drained = hosts(world)[0]!;
  const { length } = world.launched;
  await drain(world, drained);
  await world.run(120_000);
  expect(world.launched).toHaveLength(length + 1);
  expect(hosts(world).filter((host) => host !== drained)).toHaveLength(3);
});

test('an update moves the instances on a draining host first', async () => {
  const world = await World.start({ agents: 5 });
  await world.deploy({ instances: 4, ...CHECKED });
  await world.submit({ instances: 4, ...CHECKED, env: { RELEASE: '2' } });
  await world.run(1000);
  const { hostname } = world.mesos.runningTasks().find(({ instance }) => instance === 3)!;
  await drain(world, hostname);
  await world.until(() => world.views.job('web').rollout?.state === 'done');
  expect(world.launched.slice(4, 6).map(({ taskId }) => taskId.slice(0, 5))).toEqual(['web-0', 'web-3']);
});
