import { describe, expect, test } from 'vitest';
import { World, type WorldOptions } from '../world/world.js';

const PRIVATE = { resources: 'cpus:4;mem:1024;ports:[31000-31009]' };
const PUBLIC = { resources: 'cpus(edge):4;mem(edge):1024;ports(edge):[80-89];disk(edge):10' };
const MIXED = {
  resources: 'cpus:4;mem:1024;ports:[31000-31001];cpus(edge):4;mem(edge):1024;ports(edge):[32000-32001]',
};
const PORT = { ports: [{ name: 'http' }] };

const cpus = (count: number) => ({ resources: { cpus: count, mem: 64 } });
const start = (agents: WorldOptions['agents'], settings: WorldOptions['settings'] = {}) =>
  World.start({ agents, settings: { roles: ['edge'], ...settings } });
const hostsOf = (world: World, name: string) =>
  world.mesos.runningTasks().flatMap(({ job, hostname }) => (job === name ? hostname : []));
const untilRunning = (world: World, name: string, count: number) =>
  world.until(() => world.views.job(name).counts.running === count, 120_000);

describe('a job that keeps to reserved or unreserved resources', () => {
  test.each([[['edge']], [['*', 'edge']]])('stays on or off reserved agents with the roles %j', async (roles) => {
    const world = await start([PRIVATE, PUBLIC], { roles });
    await world.deploy({ name: 'proxy', instances: 2, reservations: 'reserved', ...cpus(1), ...PORT });
    await world.submit({ instances: 5, reservations: 'unreserved', ...cpus(1), ...PORT });
    await world.run(20_000);
    expect(hostsOf(world, 'proxy')).toEqual(['host-1', 'host-1']);
    expect(hostsOf(world, 'web')).toEqual(Array(4).fill('host-0'));
    expect(world.whyText('web')).toContain('too small for the unreserved cpus');
  });

  test('is replaced when the key changes, and not when the default is written out', async () => {
    const world = await start([MIXED]);
    await world.deploy({});
    await world.deploy({ reservations: 'any' });
    expect(world.launched).toHaveLength(1);
    await world.deploy({ reservations: 'unreserved' });
    expect(world.launched).toHaveLength(2);
  });

  test('shares an offer with a job that may use both, whichever comes first', async () => {
    const world = await start([MIXED]);
    await world.change((commands) => commands.setLaunchesPaused(true));
    await world.submit({ name: 'any', priority: 5, instances: 2, ...cpus(2), ...PORT });
    await world.submit({ instances: 2, reservations: 'reserved', ...cpus(2), ...PORT });
    await world.change((commands) => commands.setLaunchesPaused(false));
    await untilRunning(world, 'web', 2);
    expect(world.sent('ACCEPT')).toHaveLength(1);
    expect(hostsOf(world, 'any')).toHaveLength(2);
  });

  test('waits for a fixed port of the other part, and says why', async () => {
    const world = await start([MIXED]);
    await world.submit({ reservations: 'unreserved', ports: [{ name: 'http', port: 32_000 }] });
    await world.run(10_000);
    expect(world.launched).toEqual([]);
    expect(world.whyText('web')).toContain('port 32000 is not among its free unreserved ports');
  });

  test('is told that its part is full, and not that Mesos withholds the rest', async () => {
    const world = await start([MIXED]);
    await world.submit({ instances: 3, reservations: 'reserved', ...cpus(2) });
    await world.run(20_000);
    expect(world.whyText('web')).toContain('it has 0 reserved cpus free, and a task needs 2');
  });

  test('is refused if it has no role that anything can be reserved for', async () => {
    const world = await start([PRIVATE], { roles: ['*'] });
    await expect(world.submit({ reservations: 'reserved' })).rejects.toMatchObject({ code: 'unknown-role' });
  });

  test('gathers its own part with an earmark', async () => {
    const world = await start([MIXED]);
    const batch = { kind: 'batch', instances: 5000, reservations: 'reserved', ...cpus(1) };
    const overrides = { 0: { command: 'sleep 3' }, 1: { command: 'sleep 5' } };
    await world.submit({ name: 'low', ...batch, command: 'sleep 7', overrides });
    await untilRunning(world, 'low', 4);
    await world.submit({ priority: 10, reservations: 'reserved', ...cpus(4) });
    await untilRunning(world, 'web', 1);
    expect(world.sent('KILL')).toEqual([]);
  });

  test.each([
    ['reserved', 'unreserved'],
    ['unreserved', 'reserved'],
  ])('preempts for %s room only the tasks that hold it', async (own, other) => {
    const world = await start([MIXED], { preemption: 'all' });
    const batch = { kind: 'batch', retries: 1, instances: 4, ...cpus(1) };
    await world.submit({ name: 'rival', ...batch, priority: 1, reservations: own });
    await world.submit({ name: 'bystander', ...batch, reservations: other });
    await untilRunning(world, 'bystander', 4);
    await world.submit({ priority: 10, reservations: own, ...cpus(2) });
    await untilRunning(world, 'web', 1);
    expect(world.sent('KILL').flatMap(({ taskIds }) => taskIds.map((id) => id.split('-')[0]))).toEqual([
      'rival',
      'rival',
    ]);
  });
});
