import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const RACKS = ['a', 'a', 'a', 'b', 'b', 'c'].map((rack) => ({ attributes: `rack:${rack}` }));

function tally(world: World, field: 'rack' | 'hostname', job = 'web') {
  const counts: Record<string, number> = {};
  for (const task of world.mesos.runningTasks())
    if (task.job === job) counts[task[field] ?? 'none'] = (counts[task[field] ?? 'none'] ?? 0) + 1;
  return counts;
}

describe('constraints', () => {
  test.each([
    [['rack', 'UNIQUE'], 9, { a: 1, b: 1, c: 1 }],
    [['rack', 'MAX_PER', 2], 9, { a: 2, b: 2, c: 2 }],
    [['rack', 'IS', 'b'], 4, { b: 4 }],
    [['rack', 'CLUSTER', 'c'], 4, { c: 4 }],
    [['rack', 'LIKE', '[bc]'], 3, { b: 2, c: 1 }],
    [['rack', 'UNLIKE', 'a|b'], 2, { c: 1, none: 1 }],
    [['rack', 'GROUP_BY'], 9, { a: 3, b: 3, c: 3 }],
    [['rack', 'GROUP_BY', 4], 9, { a: 1, b: 1, c: 1 }],
  ])('%j places %i instances as %j', async (constraint, instances, expected) => {
    const world = await World.start({ agents: [...RACKS, {}] });
    await world.submit({ instances, constraints: [constraint] });
    await world.run(20_000);
    expect(tally(world, 'rack')).toEqual(expected);
  });

  test('CLUSTER without a value follows the first instance, across a restart', async () => {
    const world = await World.start({ agents: RACKS });
    const constraints = [['rack', 'CLUSTER']];
    await world.deploy({ instances: 2, constraints });
    await world.crashAndRestart();
    await world.deploy({ instances: 7, constraints });
    expect(Object.values(tally(world, 'rack'))).toEqual([7]);
  });

  test('scaling down keeps GROUP_BY even', async () => {
    const world = await World.start({ agents: RACKS.slice(0, 3) });
    await world.deploy({ instances: 3, constraints: [['rack', 'GROUP_BY']] });
    for (const plan of RACKS.slice(3)) world.mesos.addAgent(plan);
    await world.run(61_000);
    for (const instances of [9, 3]) {
      await world.change((commands) => commands.scale('web', instances, OPERATOR));
      await world.run(20_000);
    }
    expect(tally(world, 'rack')).toEqual({ a: 1, b: 1, c: 1 });
  });
});

describe('choosing an agent', () => {
  test.each([
    ['spread', [2, 2, 2]],
    ['pack', [6]],
  ])('%s', async (placement, counts) => {
    const world = await World.start();
    await world.deploy({ instances: 6, placement });
    expect(Object.values(tally(world, 'hostname'))).toEqual(counts);
  });

  test('GPU agents are kept for GPU work while there is room elsewhere', async () => {
    const world = await World.start({ agents: [{ resources: 'cpus:8;mem:4096;gpus:2' }, {}] });
    await world.deploy({ instances: 8 });
    expect(tally(world, 'hostname')).toEqual({ 'host-1': 8 });
    await world.deploy({ name: 'train', resources: { cpus: 1, mem: 64, gpus: 1 } });
    await world.deploy({ instances: 9 });
    expect(tally(world, 'hostname')).toEqual({ 'host-0': 1, 'host-1': 8 });
  });

  test('a job with a role uses only offers made to it', async () => {
    const agents = [{ resources: 'cpus(dev):4;mem(dev):512' }, { resources: 'cpus(prod):4;mem(prod):512' }];
    const world = await World.start({ agents, settings: { roles: ['dev', 'prod'] } });
    await world.deploy({ instances: 3, role: 'prod' });
    expect(tally(world, 'hostname')).toEqual({ 'host-1': 3 });
  });
});

describe('the queue', () => {
  const batch = (name: string, instances: number, priority = 0) => ({
    name,
    kind: 'batch',
    command: 'sleep 5',
    instances,
    priority,
  });

  test('higher priority goes first', async () => {
    const world = await World.start();
    await world.submit(batch('low', 1000));
    await world.run(1000);
    await world.submit(batch('high', 48, 1));
    await world.until(() => world.launched.length >= 72);
    expect(world.launched.slice(24, 72).every(({ taskId }) => taskId.startsWith('high'))).toBe(true);
  });

  test('a huge job cannot starve a small one of the same priority', async () => {
    const world = await World.start();
    await world.submit(batch('huge', 1_000_000));
    await world.run(1000);
    await world.submit(batch('small', 24));
    await world.until(() => world.views.job('small').status === 'succeeded', 16_000);
    expect(world.views.job('huge').counts.succeeded).toBeGreaterThan(24);
  });

  test('work that cannot fit is parked, blocks nothing, and starts when a large enough agent comes', async () => {
    const world = await World.start();
    await world.submit({ name: 'giant', priority: 9, resources: { cpus: 64, mem: 64 } });
    await world.run(100_000);
    await world.submit({});
    await world.until(() => world.launched.length === 1, 500);
    world.mesos.addAgent({ resources: 'cpus:64;mem:1024' });
    await world.until(() => world.launched.length === 2, 500);
  });
});

test('why tells how many agents failed on what, and the nearest miss', async () => {
  const small = { resources: 'cpus:2;mem:4096', attributes: 'rack:a' };
  const world = await World.start({ agents: [small, small, { attributes: 'rack:b' }, { attributes: 'rack:a' }] });
  await world.deploy({ name: 'other', resources: { cpus: 5, mem: 64 }, constraints: [['rack', 'IS', 'a']] });
  await world.submit({ resources: { cpus: 4, mem: 64 }, constraints: [['rack', 'IS', 'a']] });
  await world.run(10_000);
  expect(world.views.why('web')).toMatchObject({
    waiting: true,
    reasons: [
      expect.stringMatching(
        /^1 instance waits for room. Of 4 agents: 2 too small for the cpus, 1 ruled out by .*rack.*, 1 short of free cpus\.$/,
      ),
      'The nearest miss is host-3: it has 3 cpus free, and a task needs 4.',
      'The job that holds the cpus there is other (1 task). Scale a job down, ask for less, or add agents.',
    ],
  });
  expect(world.views.why('other').waiting).toBe(false);
});
