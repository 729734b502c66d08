import { expect, test } from 'vitest';
import { jobWith, OPERATOR, World } from '../world/world.js';

const MINUTE_MS = 60_000;
const EACH_MINUTE = { cron: '* * * * *' };
const fileOf = (schedule: object | undefined, fields = {}) => ({
  name: 'tick',
  kind: 'batch',
  command: 'true',
  schedule,
  ...fields,
});
/** Virtual time starts at midnight on this day. */
const childAt = (minute: number) => `tick.20300101T00${String(minute).padStart(2, '0')}00Z`;
const childrenIn = (world: World) => world.views.jobs({ limit: 200, parent: 'tick' }).items;
const namesIn = (world: World) => childrenIn(world).map(({ name }) => name);
const scheduleIn = (world: World) => world.views.job('tick').schedule!;
const trigger = (world: World, request = {}) =>
  world.change((commands) => commands.trigger('tick', { ...OPERATOR, ...request }));
const ask = (world: World, verb: 'stop' | 'start' | 'delete') =>
  world.change((commands) => commands[verb]('tick', OPERATOR));

async function worldWith(schedule: object | undefined, fields = {}) {
  const world = await World.start();
  await world.submit(fileOf(schedule, fields));
  return world;
}

async function outage(world: World, lengthMs: number) {
  world.leader!.clock.die();
  await world.run(lengthMs);
  world.startScheduler();
  await world.untilSubscribed();
  await world.run(1000);
}

test('a template has no tasks, and each firing creates a child of the current spec, which knows its time', async () => {
  const world = await worldWith(EACH_MINUTE, { command: 'sleep 20', launchEnv: { AT: 'scheduledTime' } });
  await world.run(30_000);
  expect(world.views.job('tick')).toMatchObject({ status: 'scheduled', condition: 'well', counts: { pending: 0 } });
  expect(world.launched).toEqual([]);
  expect(world.whyText('tick')).toBe('It fires next at 2030-01-01T00:01:00Z.');
  await world.run(35_000);
  await world.submit(fileOf(EACH_MINUTE, { instances: 2 }));
  await world.run(5000);
  expect(world.mesos.runningTasks()).toMatchObject([{ job: childAt(1), env: { AT: '2030-01-01T00:01:00Z' } }]);
  await world.run(MINUTE_MS);
  expect(childrenIn(world)).toMatchObject([
    { name: childAt(1), parent: 'tick', status: 'succeeded', instances: 1 },
    { name: childAt(2), status: 'succeeded', instances: 2 },
  ]);
  expect(world.views.firingCounts()).toEqual({ fired: 2, skipped: 0, missed: 0 });
});

test('only keep prunes children, and nothing prunes a template', async () => {
  const world = await World.start({ settings: { historyMaxJobs: 1 } });
  await world.submit(fileOf({ every: '1m', start: '2030-01-01', keep: 3 }));
  await world.run(5.5 * MINUTE_MS);
  expect(namesIn(world)).toEqual([3, 4, 5].map(childAt));
});

test('a job that has lost its schedule is not pruned from under its children', async () => {
  const world = await World.start({ settings: { historyMaxJobs: 1 } });
  await world.submit(fileOf({ on: 'trigger' }));
  await trigger(world);
  await world.submit(fileOf(undefined));
  await world.run(5000);
  await world.submit(fileOf(undefined, { name: 'later' }));
  await world.run(10_000);
  expect(namesIn(world)).toEqual(['tick.n1']);
});

test('a trigger is numbered, and repeating its key names the same child, even after a failover', async () => {
  const world = await worldWith({ on: 'trigger', overlap: 'allow' });
  expect(await trigger(world, { idempotencyKey: 'a' })).toEqual({ job: 'tick', child: 'tick.n1', queued: false });
  expect(await trigger(world)).toMatchObject({ child: 'tick.n2' });
  await world.crashAndRestart();
  expect(await trigger(world, { idempotencyKey: 'a' })).toMatchObject({ child: 'tick.n1' });
  expect(namesIn(world)).toEqual(['tick.n1', 'tick.n2']);
  const audited = [...world.store.database.log.values()].filter(({ action }) => action === 'job.trigger');
  expect(audited.map(({ detail }) => detail)).toEqual(['tick.n1', 'tick.n2']);
});

test("the names of a template's children are reserved, whichever job comes first", async () => {
  const world = await worldWith(EACH_MINUTE);
  for (const name of ['tick.n7', childAt(9)])
    await expect(world.submit({ name })).rejects.toMatchObject({ code: 'name-reserved' });
  await world.submit({ name: 'tock.n1' });
  await expect(world.submit(fileOf(EACH_MINUTE, { name: 'tock' }))).rejects.toMatchObject({ code: 'name-reserved' });
});

test.each([
  ['skip', { [childAt(1)]: 'succeeded', [childAt(4)]: 'running' }, 2],
  ['queue', { [childAt(1)]: 'succeeded', [childAt(2)]: 'running' }, 1],
  [
    'replace',
    { [childAt(1)]: 'stopped', [childAt(2)]: 'stopped', [childAt(3)]: 'stopped', [childAt(4)]: 'running' },
    0,
  ],
  [
    'allow',
    { [childAt(1)]: 'succeeded', [childAt(2)]: 'running', [childAt(3)]: 'running', [childAt(4)]: 'running' },
    0,
  ],
])('overlap: %s decides what fires beside a slow child', async (overlap, statuses, skipped) => {
  const world = await worldWith({ ...EACH_MINUTE, overlap }, { command: 'sleep 160' });
  let most = 0;
  world.watch = () => (most = Math.max(most, world.mesos.runningTasks().length));
  await world.run(4.3 * MINUTE_MS);
  expect(Object.fromEntries(childrenIn(world).map(({ name, status }) => [name, status]))).toEqual(statuses);
  expect(scheduleIn(world).skipped).toBe(skipped);
  expect(most).toBe(overlap === 'allow' ? 3 : 1);
});

test('allow stops at 100 children, and a trigger that would be skipped is refused', async () => {
  const world = await worldWith({ on: 'trigger', overlap: 'allow' }, { resources: { cpus: 999, mem: 1 } });
  await world.change((commands) => Array.from({ length: 100 }, () => commands.trigger('tick', OPERATOR)));
  await expect(trigger(world)).rejects.toMatchObject({ code: 'not-triggerable' });
});

test('a child whose task is in doubt holds its replacement up', async () => {
  const world = await worldWith({ on: 'trigger', overlap: 'replace' }, { command: 'sleep 9999' });
  await trigger(world);
  await world.run(5000);
  const [host] = world.hostsOf('tick.n1');
  world.mesos.partition(host!, 0);
  await world.run(5000);
  expect(await trigger(world)).toMatchObject({ queued: true });
  await world.crashAndRestart();
  await world.run(MINUTE_MS);
  expect(world.whyText('tick')).toContain('tick.n2 is created once the earlier children have ended.');
  world.mesos.heal(host!);
  await world.until(() => namesIn(world).includes('tick.n2'));
});

test('after an outage the latest time fires, and the others are counted as missed', async () => {
  const world = await worldWith(EACH_MINUTE);
  await outage(world, 200.5 * MINUTE_MS);
  expect(namesIn(world)).toEqual(['tick.20300101T032000Z']);
  expect(scheduleIn(world).past).toMatchObject([
    { outcome: 'fired' },
    { outcome: 'missed', count: 59 },
    { outcome: 'missed', count: 140, at: '2030-01-01T00:01:00Z', reason: 'its deadline had passed' },
  ]);
});

test.each(['skip', 'allow'])(
  'catchUp: all fires the times within the deadline one by one, under %s',
  async (overlap) => {
    const world = await worldWith({ ...EACH_MINUTE, overlap, catchUp: 'all', deadline: '4m' }, { command: 'sleep 3' });
    await outage(world, 10.1 * MINUTE_MS);
    world.watch = () => expect(world.mesos.runningTasks().length).toBeLessThan(2);
    await world.run(MINUTE_MS + 5000);
    expect(world.launched.map(({ taskId }) => taskId.split('-')[0])).toEqual([7, 8, 9, 10, 11].map(childAt));
    expect(scheduleIn(world)).toMatchObject({ fired: 5, skipped: 0, missed: 6 });
  },
);

test('a crash at any step of a firing leaves exactly one child, which runs once', async () => {
  for (let steps = 1; steps < 25; steps++) {
    const world = await worldWith({ every: '1h', start: '2030-01-01T00:00:03Z' });
    await world.run(Date.UTC(2030, 0, 1, 0, 0, 3) - 1 - world.time.nowMs);
    const { clock } = world.leader!;
    clock.stepsToLive = steps;
    await world.until(() => clock.isDead);
    world.startScheduler();
    await world.run(5000);
    expect(namesIn(world)).toEqual(['tick.20300101T000003Z']);
    expect(scheduleIn(world).fired).toBe(1);
  }
});

test('firings follow a clock that is set forward, and none repeats when it is set back', async () => {
  const world = await worldWith({ ...EACH_MINUTE, keep: 0 });
  world.leader!.clock.skewMs = 3 * MINUTE_MS;
  await world.run(5000);
  expect(namesIn(world)).toEqual([childAt(3)]);
  await world.crashAndRestart();
  await world.run(4 * MINUTE_MS);
  expect(namesIn(world)).toEqual([childAt(4)]);
  expect(scheduleIn(world).fired).toBe(2);
});

test('a held restore fires nothing, and the times before its confirmation are missed', async () => {
  const world = await worldWith(EACH_MINUTE);
  world.leader!.clock.die();
  const { database } = world.store;
  database.apply({ type: 'scheduler', record: { ...database.load().scheduler!, restore: 'held' } });
  world.startScheduler();
  await world.run(2.5 * MINUTE_MS);
  await expect(trigger(world)).rejects.toMatchObject({ code: 'not-triggerable' });
  await world.change((commands) => commands.confirmRecovery());
  await world.run(MINUTE_MS);
  expect(namesIn(world)).toEqual([childAt(3)]);
  expect(scheduleIn(world).missed).toBe(2);
});

test('stop leaves children running, start does not catch up, and delete takes the children', async () => {
  const world = await worldWith({ ...EACH_MINUTE, overlap: 'allow', catchUp: 'all' }, { command: 'sleep 9999' });
  await world.run(1.5 * MINUTE_MS);
  expect(await ask(world, 'stop')).toMatchObject({ status: 'stopped', schedule: { next: [] } });
  await world.run(2 * MINUTE_MS);
  await ask(world, 'start');
  await world.run(MINUTE_MS);
  expect(
    world.mesos
      .runningTasks()
      .map(({ job }) => job)
      .sort(),
  ).toEqual([1, 4].map(childAt));
  await ask(world, 'delete');
  await world.crashAndRestart();
  await world.until(() => world.views.overview().jobs === 0);
  expect(world.mesos.runningTasks()).toEqual([]);
});

test('nothing fires with 0 instances, and scaling up does not catch up', async () => {
  const world = await worldWith(EACH_MINUTE, { instances: 0 });
  await world.run(2.5 * MINUTE_MS);
  await world.change((commands) => commands.scale('tick', 1, OPERATOR));
  await world.run(MINUTE_MS);
  expect(namesIn(world)).toEqual([childAt(3)]);
});

test('a batch job without tasks can gain a schedule, and runs once when it loses it', async () => {
  const world = await worldWith(undefined, { command: 'sleep 5' });
  await world.run(3000);
  await expect(world.submit(fileOf(EACH_MINUTE))).rejects.toMatchObject({ code: 'wrong-kind' });
  await world.run(10_000);
  const zoned = { cron: '30 2 * * *', timeZone: 'Europe/Berlin' };
  expect(world.plan(jobWith(fileOf(zoned))).summary).toContain('It fires next at 2030-01-01T02:30:00+01:00, ');
  expect((await world.submit(fileOf(zoned))).job).toMatchObject({ status: 'scheduled', counts: { succeeded: 0 } });
  expect(world.plan(jobWith(fileOf(undefined)))).toMatchObject({ action: 'run-again', instances: { start: 1 } });
  await world.change((commands) => commands.rollBack('tick', 1, OPERATOR));
  await world.until(() => world.views.job('tick').status === 'succeeded');
  expect(world.launched).toHaveLength(2);
  expect((await world.change((commands) => commands.rollBack('tick', 2, OPERATOR))).status).toBe('scheduled');
});
