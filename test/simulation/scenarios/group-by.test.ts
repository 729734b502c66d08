import { expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const agentsIn = (...racks: string[]) =>
  racks.map((rack) => ({ resources: 'cpus:16;mem:4096', attributes: `rack:${rack}` }));

/** The tasks of `web` on each host. */
const tally = ({ mesos }: World) =>
  mesos.hostnames.map(
    (host) => mesos.runningTasks().filter((task) => task.job === 'web' && task.hostname === host).length,
  );

/** The rack `full` is filled by another job. */
async function startWith(...racks: string[]) {
  const world = await World.start({ agents: agentsIn(...racks) });
  const instances = racks.filter((rack) => rack.startsWith('full')).length;
  const constraints = [['rack', 'LIKE', 'full.*']];
  await world.deploy({ name: 'filler', instances, resources: { cpus: 16, mem: 64 }, constraints });
  return world;
}

test.each([
  [
    ['hostname', 'GROUP_BY'],
    ['full', 'a'],
    [0, 6],
  ],
  [
    ['hostname', 'GROUP_BY'],
    ['full', 'full', 'full', 'a', 'a'],
    [0, 0, 0, 3, 3],
  ],
  [
    ['rack', 'GROUP_BY'],
    ['full', 'full', 'a', 'b'],
    [0, 0, 3, 3],
  ],
  [
    ['rack', 'GROUP_BY', 2],
    ['full', 'a', 'b'],
    [0, 3, 3],
  ],
  [
    ['rack', 'GROUP_BY', 3],
    ['full', 'a', 'b'],
    [0, 1, 1],
  ],
  [
    ['rack', 'GROUP_BY', 2],
    ['full1', 'full2', 'a'],
    [0, 0, 1],
  ],
])('%j over the racks %j waits 30 s for those without room, and ends as %j', async (constraint, racks, expected) => {
  const world = await startWith(...racks);
  await world.submit({ instances: 6, constraints: [constraint] });
  await world.run(29_000);
  expect(tally(world)).toEqual(expected.map(Math.sign));
  await world.run(5000);
  expect(tally(world)).toEqual(expected);
});

test('why names the value that holds the others back, and the count that keeps it so', async () => {
  const world = await startWith('full', 'a', 'b');
  await world.submit({ instances: 6, constraints: [['rack', 'GROUP_BY', 3]] });
  await world.run(10_000);
  expect(world.whyText('web')).toContain('rack GROUP_BY 3 waits for room in full');
  await world.run(30_000);
  expect(world.whyText('web')).toMatch(/rack GROUP_BY 3 needs room in 3 values of rack.* Lower the count/);
});

test.each([1000, 200_000])('a value whose room returned %i ms ago catches up first', async (afterMs) => {
  const world = await startWith('full', 'a');
  await world.deploy({ instances: 6, constraints: [['rack', 'GROUP_BY']] });
  await world.change((commands) => commands.stop('filler', OPERATOR));
  await world.run(afterMs);
  await world.change((commands) => commands.scale('web', 14, OPERATOR));
  await world.run(5000);
  expect(tally(world)).toEqual([7, 7]);
});

test('an update does not wait 30 s again for each instance', async () => {
  const world = await startWith('full', 'a');
  const web = { instances: 6, constraints: [['rack', 'GROUP_BY']] };
  await world.deploy(web);
  await world.run(200_000);
  await world.submit({ ...web, env: { RELEASE: '2' } });
  await world.until(() => world.views.job('web').rollout?.state === 'done', 60_000);
});

test('a value that another constraint rules out has no room either', async () => {
  const world = await World.start({ agents: agentsIn('a', 'b', 'b', 'b') });
  await world.deploy({
    instances: 4,
    constraints: [
      ['rack', 'GROUP_BY'],
      ['hostname', 'UNIQUE'],
    ],
  });
  expect(tally(world)).toEqual([1, 1, 1, 1]);
});

test('nor has a host that fails every launch', async () => {
  const world = await World.start({ agents: agentsIn('a', 'b') });
  world.mesos.faults.breakAgent({ agent: 'host-0' });
  await world.deploy({ instances: 6, constraints: [['hostname', 'GROUP_BY']] });
  expect(tally(world)).toEqual([0, 6]);
});
