import { expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const startup = (world: World) => world.views.job('web').startup;
const untilJudged = (world: World) => world.until(() => startup(world)?.state !== 'waiting', 900_000);

test.each([
  ['dies before minReady', { command: 'sleep 3; exit 1', update: { minReady: '10s' } }, '3 new tasks failed'],
  ['exits at once', { command: 'exit 1' }, '3 new tasks failed'],
  ['fits nowhere', { resources: { cpus: 64, mem: 64 }, update: { deadline: '1m' } }, 'deadline of 60 s'],
])('a new service that %s fails its startup, across a failover', async (_what, fields, reason) => {
  const world = await World.start();
  await world.submit(fields);
  await world.run(1500);
  await world.crashAndRestart();
  await untilJudged(world);
  expect(startup(world)).toMatchObject({ state: 'failed', reason: expect.stringContaining(reason) });
  expect(world.views.versions('web')).toMatchObject([{ version: 1, result: 'failed' }]);
  expect(world.views.why('web').reasons.join(' ')).toContain(reason);
});

test('a service that failed to come up is still retried, and is judged afresh when it is asked for again', async () => {
  const world = await World.start();
  await world.submit({ command: 'exit 1' });
  await untilJudged(world);
  const { length } = world.launched;
  await world.run(60_000);
  expect(world.launched.length).toBeGreaterThan(length);
  const { job } = await world.submit({ command: 'exit 1' }, { start: true });
  expect(job.startup).toMatchObject({ state: 'waiting', failures: 0 });
});

test('starting and scaling wait for minReady, and a failure ends once there is room', async () => {
  const world = await World.start({ agents: 1 });
  await world.deploy({ update: { minReady: '10s', deadline: '1m' } });
  expect((await world.change((commands) => commands.stop('web', OPERATOR))).startup).toBeUndefined();
  await world.change((commands) => commands.start('web', OPERATOR));
  await world.run(9000);
  expect(startup(world)?.state).toBe('waiting');
  await world.run(9000);
  expect(startup(world)).toBeUndefined();

  await world.change((commands) => commands.scale('web', 9, OPERATOR));
  await untilJudged(world);
  expect(startup(world)?.state).toBe('failed');
  world.mesos.addAgent({});
  await world.until(() => startup(world) === undefined);
});

test('a rollback that never comes up is judged too', async () => {
  const world = await World.start();
  await world.submit({ command: 'exit 1' });
  await world.deploy({});
  await world.change((commands) => commands.rollBack('web', 1, OPERATOR));
  await untilJudged(world);
  expect(world.views.job('web')).toMatchObject({ status: 'rolling-back', startup: { state: 'failed' } });
});
