import { runSlices, type JobChangeRequest, type Secrets } from '@paceline/planner';
import { expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const plan = (world: World, request: JobChangeRequest, secrets?: Secrets) =>
  runSlices(world.views.planChange('web', request, secrets), Infinity).value!;

function make(world: World, request: JobChangeRequest) {
  return world.change((commands) => {
    if (request.type === 'scale') return commands.scale('web', request.instances, OPERATOR);
    const asked = { ...OPERATOR, ...request };
    return request.type === 'restart'
      ? commands.restart('web', asked)
      : commands.rollBack('web', request.version, asked);
  });
}

const STATES = {
  async 'a service'(world: World) {
    for (const TOKEN of ['old', 'new']) await world.deploy({ instances: 3, env: { TOKEN } });
  },
  async 'a stopped service'(world: World) {
    await STATES['a service'](world);
    await world.change((commands) => commands.stop('web', OPERATOR));
  },
  async 'a finished batch job'(world: World) {
    const job = { kind: 'batch', instances: 3, command: 'true', overrides: { 1: { command: 'exit 1' } } };
    await world.submit(job);
    await world.run(5000);
    await world.change((commands) => commands.scale('web', 4, OPERATOR));
  },
};

test.each<[keyof typeof STATES, JobChangeRequest, string]>([
  ['a service', { type: 'scale', instances: 5 }, 'Starts 2 instances.'],
  ['a service', { type: 'scale', instances: 1 }, 'Stops 2 instances.'],
  ['a service', { type: 'restart' }, 'Replaces 3 instances, with at most 1 extra and 0 unavailable at a time.'],
  ['a service', { type: 'restart', instance: 1 }, 'Replaces the task of instance 1'],
  ['a service', { type: 'rollback' }, 'Returns to version 1. Replaces 3 instances'],
  ['a stopped service', { type: 'scale', instances: 5 }, 'stays stopped'],
  ['a stopped service', { type: 'rollback' }, 'stays stopped'],
  ['a stopped service', { type: 'restart' }, 'Starts 3 instances.'],
  ['a finished batch job', { type: 'scale', instances: 6 }, 'Starts 2 instances.'],
  ['a finished batch job', { type: 'scale', instances: 2 }, 'nothing runs again'],
  ['a finished batch job', { type: 'rollback', version: 1 }, 'nothing runs again'],
  ['a finished batch job', { type: 'rollback', version: 1, rerun: 'unfinished' }, 'Starts 1 instance.'],
  ['a finished batch job', { type: 'rollback', version: 1, rerun: 'all' }, 'Starts execution 2, with 4 instances.'],
  ['a finished batch job', { type: 'restart', instance: 1 }, 'with all its retries'],
])('for %s, the plan of %j comes true', async (state, request, summary) => {
  const world = await World.start();
  await STATES[state](world);
  await world.run(20_000);
  const planned = plan(world, request);
  const [launched, running] = [world.launched.length, world.mesos.runningTasks().map(({ taskId }) => taskId)];
  await make(world, request);
  await world.run(60_000);
  const killed = running.filter((id) => !world.mesos.runningTasks().some(({ taskId }) => taskId === id));
  const { start, replace, stop } = planned.instances;
  expect([world.launched.length - launched, killed.length]).toEqual([start + replace, stop + replace]);
  expect(planned.summary).toContain(summary);
});

test('a scale does not claim what an update under way replaces, and tells of a pause', async () => {
  const world = await World.start();
  await world.deploy({ instances: 3 });
  await world.change((commands) => commands.setLaunchesPaused(true));
  await world.submit({ instances: 3, command: 'sleep 999999' });
  expect(plan(world, { type: 'scale', instances: 4 })).toMatchObject({
    instances: { start: 1, replace: 0 },
    summary: expect.stringContaining('launches are paused'),
  });
});

test('a plan or a difference without secrets does not tell that one changed', async () => {
  const world = await World.start();
  await STATES['a service'](world);
  const blind = plan(world, { type: 'rollback', version: 1 }, 'ignored');
  expect(blind).toMatchObject({ action: 'update', changes: [], instances: { replace: 0 } });
  expect(world.views.diff('web', { secrets: 'ignored' }).changes).toEqual([]);
  expect(world.views.diff('web', {}).changes).toEqual([{ path: 'env.TOKEN', before: '[hidden]', after: '[hidden]' }]);
});
