import { describe, expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

const CHECKED = { ports: [{ name: 'http' }], healthCheck: { tcp: { port: 'http' }, delay: '1s', interval: '1h' } };
const UNIQUE = { constraints: [['hostname', 'UNIQUE']] };
const scale = (world: World, count: number) => world.change((commands) => commands.scale('web', count, OPERATOR));
const served = (world: World) => world.views.endpoints()[0]!.endpoints.map(({ instance }) => instance);
const taskOf = (world: World, number: number) =>
  world.mesos.runningTasks().find(({ instance }) => instance === number)!;

async function setHealth(world: World, number: number, healthy: boolean) {
  const { taskId, agentId } = world.launched.find(({ taskId }) => taskId === taskOf(world, number).taskId)!;
  world.leader!.link.inject({ type: 'update', update: { taskId, agentId, state: 'TASK_RUNNING', healthy } as never });
  await world.run(100);
}

async function loseHostOf(world: World, number: number) {
  world.mesos.replaceAgent(taskOf(world, number).hostname, { resources: 'cpus:0.5;mem:64' });
  await world.run(10_000);
}

describe('a ready task that was scaled away', () => {
  test('serves for as long as the instance that stays has no host, across a failover', async () => {
    const world = await World.start({ agents: 2 });
    await world.deploy({ instances: 2, ...UNIQUE });
    await loseHostOf(world, 0);
    expect(world.plan(jobWith({ instances: 1, ...UNIQUE })).summary).toContain('1 of them keeps serving');
    expect(await scale(world, 1)).toMatchObject({ standIns: 1 });
    await world.crashAndRestart();
    await world.run(1_200_000);
    expect(served(world)).toEqual([1]);
    expect(world.views.why('web').reasons.join(' ')).toContain('scaled away');
    world.mesos.addAgent({});
    await world.run(10_000);
    expect(served(world)).toEqual([0]);
  });

  test('serves only if it is needed, and until the one that stays has been ready for minReady', async () => {
    const world = await World.start();
    await world.deploy({ instances: 4, ...CHECKED, update: { minReady: '5s' } });
    await world.run(5000);
    await setHealth(world, 0, false);
    await scale(world, 2);
    await world.run(40_000);
    expect(served(world)).toEqual([1, 2]);
    await setHealth(world, 0, true);
    await world.run(4000);
    expect(served(world)).toEqual([0, 1, 2]);
    await world.run(2000);
    expect(served(world)).toEqual([0, 1]);
  });

  test('outlasts an instance that is out of reach, and is its own instance again after scaling up', async () => {
    const world = await World.start();
    await world.deploy({ instances: 2, ...UNIQUE, replaceUnreachableAfter: 'never' });
    const { taskId } = taskOf(world, 1);
    world.mesos.partition(taskOf(world, 0).hostname);
    await world.run(1000);
    await scale(world, 1);
    await world.run(60_000);
    expect(await scale(world, 2)).toMatchObject({ standIns: 0, counts: { ready: 1 } });
    expect(taskOf(world, 1).taskId).toBe(taskId);
  });

  test('makes way for an update within its limits, where it holds the only room', async () => {
    const world = await World.start({ agents: 4 });
    await world.deploy({ instances: 4, ...UNIQUE });
    for (const number of [0, 1]) await loseHostOf(world, number);
    await scale(world, 2);
    let fewest = Infinity;
    world.watch = () => (fewest = Math.min(fewest, served(world).length));
    await world.submit({ instances: 2, ...UNIQUE, env: { RELEASE: '2' } });
    await world.run(120_000);
    expect([served(world), fewest]).toEqual([[0, 1], 1]);
    expect(world.views.job('web').rollout).toMatchObject({ kind: 'update', state: 'done' });
  });
});

test('least-ready drops pending, then unready, then the youngest instances', async () => {
  const world = await World.start({ agents: 5 });
  await world.deploy({ instances: 5, ...UNIQUE, ...CHECKED, scaleDown: 'least-ready' });
  world.mesos.replaceAgent(taskOf(world, 2).hostname);
  await world.run(20_000);
  await loseHostOf(world, 1);
  await setHealth(world, 0, false);
  const left: number[][] = [];
  for (const count of [4, 3, 2]) {
    await scale(world, count);
    await world.run(10_000);
    left.push(
      world.mesos
        .runningTasks()
        .map(({ instance }) => instance)
        .sort(),
    );
  }
  expect(left).toEqual([
    [0, 2, 3, 4],
    [2, 3, 4],
    [3, 4],
  ]);
});
