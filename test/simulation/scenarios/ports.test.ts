import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const DYNAMIC = { resources: { cpus: 0.1, mem: 64 }, ports: [{ name: 'http' }] };
const ONCE = { ...DYNAMIC, kind: 'batch', command: 'true' };

const startWith = (last: number) => World.start({ agents: [{ resources: `cpus:8;mem:4096;ports:[31000-${last}]` }] });

const portsOf = (world: World, job: string) =>
  world.launched.filter(({ taskId }) => taskId.startsWith(`${job}-`)).flatMap(({ ports }) => ports);

async function runOneByOne(world: World, count: number) {
  for (let run = 0; run < count; run++) {
    await world.submit({ ...ONCE, name: 'once' }, { start: true });
    await world.run(1000);
  }
}

describe('a dynamic port is not used again soon', () => {
  test("by another service or by the crashed task's replacement", async () => {
    const world = await startWith(31_009);
    await world.deploy(DYNAMIC);
    world.crashTaskOf('web');
    await world.deploy({ ...DYNAMIC, name: 'api' });
    expect(new Set(world.launched.flatMap(({ ports }) => ports)).size).toBe(3);
  });

  test('when a new agent takes the place of its own', async () => {
    const world = await startWith(31_009);
    await world.deploy(DYNAMIC);
    world.mesos.replaceAgent('host-0');
    await world.deploy({ ...DYNAMIC, name: 'api' });
    expect(new Set(world.launched.flatMap(({ ports }) => ports)).size).toBe(3);
  });

  test('by batch tasks that follow each other', async () => {
    const world = await startWith(31_004);
    await runOneByOne(world, 7);
    expect(portsOf(world, 'once')).toEqual([31_000, 31_001, 31_002, 31_003, 31_004, 31_000, 31_001]);
  });

  test('though it is next in turn, unless no other is free', async () => {
    const world = await startWith(31_002);
    await world.deploy(DYNAMIC);
    await runOneByOne(world, 2);
    await world.change((commands) => commands.stop('web', OPERATOR));
    await world.run(5000);
    await runOneByOne(world, 3);
    expect(portsOf(world, 'once')).not.toContain(31_000);
    await world.deploy({ ...DYNAMIC, name: 'api', instances: 3 });
    expect(portsOf(world, 'api').at(-1)).toBe(31_000);
  });

  test.each([1, 3])('after a restart of the scheduler, with %i instances', async (instances) => {
    const world = await startWith(31_019);
    await world.deploy({ ...DYNAMIC, instances, backoff: { initial: '5s' } });
    world.crashTaskOf('web');
    await world.run(1000);
    await world.crashAndRestart();
    await world.deploy({ ...DYNAMIC, name: 'api' });
    await world.run(5000);
    expect(new Set(world.launched.flatMap(({ ports }) => ports)).size).toBe(instances + 2);
  });
});

describe('a dynamic port is never one that a job names', () => {
  const overrides = { 5: { ports: [{ name: 'http', port: 31_000 }] } };

  test.each([
    ['as a fixed port', { instances: 0, ports: [{ name: 'http', port: 31_000 }] }],
    ['as a service port', { instances: 0, ports: [{ name: 'http', servicePort: 31_000 }] }],
    ['in an override', { instances: 6, resources: { cpus: 99, mem: 64 }, ports: [{ name: 'http' }], overrides }],
  ])('%s, until that job is deleted', async (_how, fields) => {
    const world = await startWith(31_002);
    await world.submit({ name: 'db', ...fields });
    await world.crashAndRestart();
    await world.submit({ ...DYNAMIC, instances: 3 });
    await world.run(10_000);
    expect(portsOf(world, 'web').toSorted()).toEqual([31_001, 31_002]);
    expect(world.whyText('web')).toContain('short of free ports');
    expect(world.warnings).toEqual([]);
    await world.change((commands) => commands.delete('db', OPERATOR));
    await world.until(() => portsOf(world, 'web').length === 3, 5000);
  });

  test('in the version that an update may return to', async () => {
    const world = await startWith(31_001);
    const db = { name: 'db', update: { maxSurge: 0, maxUnavailable: 1 } };
    await world.deploy({ ...db, ports: [{ name: 'sql', port: 31_000 }] });
    await world.submit({ ...db, command: 'never-healthy', healthCheck: { command: 'true' } });
    await world.run(10_000);
    await world.submit({ ...DYNAMIC, instances: 2 });
    await world.run(10_000);
    expect(portsOf(world, 'web')).toEqual([31_001]);
  });

  test('or that was assigned to it', async () => {
    const world = await World.start({ agents: [{ resources: 'cpus:8;mem:4096;ports:[20000-20001]' }] });
    await world.deploy({ ports: [{ name: 'http', servicePort: 'auto' }] });
    expect([world.views.job('web').servicePorts, portsOf(world, 'web')]).toEqual([{ http: 20_000 }, [20_001]]);
  });

  test('and the job that names it still gets it', async () => {
    const world = await startWith(31_001);
    await world.deploy({ ports: [{ name: 'http' }, { name: 'sql', port: 31_000 }] });
    expect(portsOf(world, 'web')).toEqual([31_001, 31_000]);
  });
});
