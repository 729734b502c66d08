// A broken agent is always the emptiest, and may have the only room that there is.
import { describe, expect, test } from 'vitest';
import { World } from '../world/world.js';

const SMALL = { resources: 'cpus:2;mem:4096' };
const UNIQUE = { constraints: [['hostname', 'UNIQUE']] };
const web = (world: World) => world.views.job('web');

/** Submits the change, and returns the fewest instances that were ready until its rollout, or the rollback, was done. */
async function rollOut(world: World, file: object) {
  let fewest = Infinity;
  await world.submit({ env: { RELEASE: '2' }, ...file });
  world.watch = () => (fewest = Math.min(fewest, web(world).counts.ready));
  await world.until(() => web(world).rollout?.state === 'done');
  return fewest;
}

describe('where a broken agent has the only room, a sound update', () => {
  test.each([
    ['the others are full', { instances: 4 }, 3],
    ['its constraint rules the others out', { instances: 2, ...UNIQUE }, 1],
    ['it surges by several at a time', { instances: 4, update: { maxSurge: 4 } }, 3],
  ])('replaces in place if %s', async (_when, file, fewest) => {
    const world = await World.start({ agents: [SMALL, SMALL] });
    await world.deploy(file);
    world.mesos.addAgent({});
    world.mesos.faults.breakAgent({ agent: 'host-2' });
    await world.run(1000);
    expect(await rollOut(world, file)).toBe(fewest);
    expect(web(world)).toMatchObject({ version: 2, counts: { ready: file.instances } });
  });

  test('waits for the room that a batch task will leave', async () => {
    const world = await World.start({ agents: [SMALL] });
    await world.deploy({});
    await world.submit({ name: 'report', kind: 'batch', instances: 100, command: 'sleep 40' });
    await world.run(1000);
    world.mesos.addAgent({ resources: 'cpus:1;mem:4096' });
    world.mesos.faults.breakAgent({ agent: 'host-1' });
    expect(await rollOut(world, { priority: 1 })).toBe(1);
    expect(web(world).version).toBe(2);
  });
});

test.each([
  ['cannot-start', 1, {}, 1],
  ['cannot-start', 2, {}, 1],
  ['cannot-start', 2, { maxUnavailable: 0 }, 2],
  ['exit 1', 2, {}, 2],
])(
  'with room on one agent, an update to "%s" of %i instances with %j is rolled back, and keeps %i ready',
  async (command, instances, update, fewest) => {
    const world = await World.start({ agents: instances + 1 });
    await world.deploy({ instances, update, ...UNIQUE });
    expect(await rollOut(world, { instances, update, ...UNIQUE, command })).toBe(fewest);
    expect(web(world).rollout?.kind).toBe('rollback');
  },
);

test.each(['launch-failed', 'failed'] as const)(
  'a new service comes up beside an agent where it is %s',
  async (outcome) => {
    const world = await World.start();
    world.mesos.behaviourOn.set('host-0', { outcome, durationMs: 0 });
    await world.submit({ instances: 9 });
    await world.until(() => web(world).startup?.state !== 'waiting');
    expect(web(world)).toMatchObject({ startup: undefined, counts: { ready: 9 } });
  },
);

describe('a long batch job without retries', () => {
  async function start() {
    const world = await World.start({ agents: [SMALL, SMALL] });
    world.mesos.faults.breakAgent({ agent: 'host-0' });
    await world.submit({ kind: 'batch', instances: 30, command: 'sleep 5' });
    return world;
  }

  test('loses only the tasks that it sent there before it knew', async () => {
    const world = await start();
    await world.until(() => web(world).finishedAt !== undefined);
    expect(web(world).counts).toMatchObject({ succeeded: 28, failed: 2 });
  });

  test('uses the whole agent again once it is mended', async () => {
    const world = await start();
    await world.run(10_000);
    world.mesos.faults.mendAgent({ agent: 'host-0' });
    await world.until(() => web(world).counts.running === 4, 8000);
  });
});
