// What on-call is told: why a task ended, and how each job is doing.
import { taskView, type Commands } from '@paceline/planner';
import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const CHECK = { command: 'true', delay: '0s', interval: '1s', gracePeriod: '0s' };
const firstTask = (world: World) => taskView([...world.store.database.tasks.values()][0]!);

describe('the cause of an end', () => {
  test.each([
    ['It failed its health check', { command: 'never-healthy', healthCheck: CHECK }],
    ['It ran past its time limit', { timeLimit: '5s' }],
  ])('%s, and so it has failed', async (message, fields) => {
    const world = await World.start();
    await world.submit({ kind: 'batch', ...fields });
    await world.until(() => world.views.job('web').status === 'failed');
    await world.run(1000);
    expect(firstTask(world)).toMatchObject({ state: 'failed', mesosState: 'TASK_KILLED', message });
    expect(firstTask(world).mesosMessage).toMatch(/terminated/);
    expect(world.whyText('web')).toContain(message);
  });

  test.each<[string, (commands: Commands, hostname: string) => unknown]>([
    ['Its host was drained', (commands, hostname) => commands.setHostModes([hostname], 'draining')],
    ['Its job was stopped', (commands) => commands.stop('web', OPERATOR)],
    ['Its job was scaled down', (commands) => commands.scale('web', 0, OPERATOR)],
    ['A change to its job replaced it', (commands) => commands.restart('web', OPERATOR)],
    ['An operator restarted its instance', (commands) => commands.restart('web', { ...OPERATOR, instance: 0 })],
    ['An operator killed it', (commands) => commands.kill('web', { ...OPERATOR, instance: 0 })],
    ['The fleet was stopped', (commands) => commands.requestFleet('STOP_REQUESTED')],
  ])('%s', async (message, act) => {
    const world = await World.start();
    await world.deploy({});
    await world.change((commands) => act(commands, firstTask(world).hostname));
    await world.until(() => firstTask(world).ended);
    expect(firstTask(world)).toMatchObject({ state: 'killed', message });
    expect(world.views.job('web')).toMatchObject({ restarts: 0, lastFailure: undefined });
  });
});

describe("a job's condition", () => {
  const TOO_LARGE = { resources: { cpus: 100, mem: 64 } };
  const UNWELL = { command: 'never-healthy', healthCheck: { ...CHECK, maxFailures: 'never' } };

  test.each([
    ['well', 'a service that is ready', {}],
    ['well', 'a batch job that runs', { kind: 'batch' }],
    ['well', 'a service without instances', { instances: 0 }],
    ['waiting', 'a service without room', TOO_LARGE],
    ['waiting', 'a batch job without room', { kind: 'batch', ...TOO_LARGE }],
    ['degraded', 'a service with room for only some', { instances: 5, constraints: [['hostname', 'UNIQUE']] }],
    ['degraded', 'a service at 0 of 5 ready', { instances: 5, ...UNWELL }],
    ['crash-looping', 'a service that keeps failing', { command: 'exit 1' }],
    ['crash-looping', 'a batch job that keeps failing', { kind: 'batch', command: 'exit 1', retries: 20 }],
    ['failed', 'a batch job that has failed', { kind: 'batch', command: 'exit 1' }],
  ] as const)('is %s for %s', async (condition, _job, fields) => {
    const world = await World.start();
    await world.submit(fields);
    await world.run(20_000);
    expect(world.notices.findLast(({ type }) => type === 'job')).toMatchObject({ condition });
    await world.crashAndRestart();
    expect(world.views.job('web').condition).toBe(condition);
    expect(world.views.overview().conditions[condition]).toBe(1);
    expect(world.views.jobs({ limit: 10, condition: [condition] }).total).toBe(1);
  });

  test.each([true, false])('tells of a failed update until the next, with autoRollback: %s', async (autoRollback) => {
    const world = await World.start();
    await world.deploy({});
    await world.submit({ command: 'exit 1', update: { autoRollback } });
    await world.run(120_000);
    expect(world.views.job('web')).toMatchObject({ status: 'running', condition: 'update-failed' });
    await world.deploy({ env: { RELEASE: 'mended' } });
    expect(world.views.job('web').condition).toBe('well');
  });

  test('a crash loop is counted as pending work, with its restarts', async () => {
    const world = await World.start();
    await world.submit({ command: 'exit 1', instances: 2 });
    await world.run(25_000);
    await world.crashAndRestart();
    expect(world.views.job('web')).toMatchObject({ restarts: world.launched.length, counts: { backingOff: 2 } });
    expect(world.views.overview()).toMatchObject({ pendingInstances: 2, backingOffInstances: 2 });
    await world.change((commands) => commands.delete('web', OPERATOR));
    expect(world.views.overview()).toMatchObject({ pendingInstances: 0, conditions: { 'crash-looping': 0 } });
  });

  test('a crash loop ends once a task has run for a minute', async () => {
    const world = await World.start();
    await world.deploy({});
    for (let crashes = 0; crashes < 3; crashes++) {
      world.crashTaskOf('web');
      await world.run(10_000);
    }
    expect(world.views.job('web')).toMatchObject({ condition: 'crash-looping', counts: { ready: 1 } });
    expect(world.whyText('web')).toContain('1 instance has failed 3 times in a row or more');
    await world.run(60_000);
    expect(world.views.job('web')).toMatchObject({ condition: 'well', restarts: 3 });
  });
});
