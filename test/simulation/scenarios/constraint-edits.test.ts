import { convertJobs } from '@paceline/jobspec';
import { expect, test } from 'vitest';
import { jobWith, World } from '../world/world.js';

const AGENTS = [...'aabbcc'].map((rack) => ({ attributes: `rack:${rack}` }));
const SPREAD = ['rack', 'GROUP_BY'];
const like = (pattern: string) => ['rack', 'LIKE', pattern];
const racks = (world: World) =>
  world.mesos
    .runningTasks()
    .map(({ rack }) => rack)
    .sort()
    .join('');

test.each([
  ['a pattern that loses an unused value', [like('a|b|d'), SPREAD], [like('a|b'), SPREAD], 0, /^aaabbb$/],
  ['a pattern that loses a used value', [like('a|b|c'), SPREAD], [like('a|b'), SPREAD], 2, /^aaabbb$/],
  ['a pattern that gains a value', [like('a|b'), SPREAD], [like('a|b|c'), SPREAD], 0, /^aaabbb$/],
  ['no constraint at all', [like('a')], [], 0, /^a{6}$/],
  ['a new UNIQUE', [like('a')], [['hostname', 'UNIQUE']], 4, /^aabbcc$/],
  ['a tighter MAX_PER', [like('a|b'), ['rack', 'MAX_PER', 3]], [['rack', 'MAX_PER', 2]], 2, /^aabbcc$/],
  ['a new CLUSTER', [like('a|b'), ['rack', 'MAX_PER', 3]], [['rack', 'CLUSTER']], 3, /^(.)\1{5}$/],
  ['a new GROUP_BY', [like('a')], [SPREAD], 4, /^aabbcc$/],
])('%s moves only the tasks that break it, as planned', async (_what, before, after, moved, spread) => {
  const world = await World.start({ agents: AGENTS });
  await world.deploy({ instances: 6, constraints: before });
  const file = { instances: 6, constraints: after };
  expect(world.plan(jobWith(file)).instances).toMatchObject({ replace: moved, keep: 6 - moved });
  let fewest = Infinity;
  world.watch = () => (fewest = Math.min(fewest, world.leader?.engine.views?.job('web').counts.ready ?? 6));
  await world.submit(file);
  await world.run(500);
  await world.crashAndRestart();
  await world.run(60_000);
  await world.submit({ ...file, priority: 1 });
  await world.run(10_000);
  expect(world.views.job('web').rollout).toMatchObject({ kind: 'update', state: 'done' });
  expect([world.mesos.startedCount, fewest]).toEqual([6 + moved, 6]);
  expect(racks(world)).toMatch(spread);
});

test.each([
  [['hostname', 'UNIQUE'], 3, {}],
  [['hostname', 'MAX_PER', '2'], 6, {}],
  [['hostname', 'UNIQUE'], 3, { minimumHealthCapacity: 0.9, maximumOverCapacity: 0.5 }],
])('a Marathon app with %j on every host is updated', async (constraint, instances, upgradeStrategy) => {
  const converted = (RELEASE: string) => {
    const app = { id: 'web', cmd: 'sleep 1000000', instances, constraints: [constraint], upgradeStrategy };
    return convertJobs(JSON.stringify({ ...app, env: { RELEASE } }))[0]!.job!;
  };
  const world = await World.start({ agents: Array(3).fill({ resources: 'cpus:8;mem:4096;ports:[31000-31099]' }) });
  await world.deploy(converted('1'));
  await world.submit(converted('2'));
  let fewest = Infinity;
  world.watch = () => (fewest = Math.min(fewest, world.views.job('web').counts.ready));
  await world.until(() => world.views.job('web').rollout?.state === 'done', 300_000);
  expect(world.mesos.runningTasks().map(({ env }) => env.RELEASE)).toEqual(Array(instances).fill('2'));
  expect([fewest, converted('2').scaleDown]).toEqual([instances - 1, 'least-ready']);
});
