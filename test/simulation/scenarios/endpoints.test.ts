import { describe, expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const at = (servicePort: number, name = 'http') => ({ ports: [{ name, servicePort }] });

/** As a load balancer reads the endpoints: the tasks behind one service port. */
function behind(world: World, wanted: number) {
  return world.views.endpoints().flatMap(({ ports, endpoints }) => {
    const name = ports.find(({ servicePort }) => servicePort === wanted)?.name;
    return endpoints.filter((endpoint) => name && endpoint.ports[name]).map(({ taskId }) => taskId);
  });
}

describe('a service port', () => {
  const TAKEN = { code: 'service-port-taken', message: expect.stringContaining('the job web') };

  test('is refused to a second job, also in an override, by a rollback, and while its holder is stopped', async () => {
    const world = await World.start();
    await world.deploy({ name: 'api', ...at(80) });
    await world.deploy({ name: 'api', ...at(81) });
    await world.deploy(at(80));
    await world.change((commands) => commands.stop('web', OPERATOR));
    await expect(world.submit({ name: 'other', ...at(80) })).rejects.toMatchObject(TAKEN);
    await expect(world.submit({ name: 'other', overrides: { 0: at(80) } })).rejects.toMatchObject(TAKEN);
    await expect(world.change((commands) => commands.rollBack('api', 1, OPERATOR))).rejects.toMatchObject(TAKEN);
  });

  test('is held while an update could still return to it', async () => {
    const world = await World.start();
    await world.deploy(at(80));
    await world.submit({ ...at(81), command: 'exit 1' });
    await expect(world.submit({ name: 'other', ...at(80) })).rejects.toMatchObject(TAKEN);
  });

  test("that two stored jobs have is the older one's", async () => {
    const world = await World.start();
    await world.deploy(at(80));
    await world.deploy({ name: 'api', ...at(81) });
    const { versions } = world.store.database;
    for (const [key, version] of versions) versions.set(key, { ...version, spec: { ...version.spec, ...at(80) } });
    await world.crashAndRestart();
    expect(behind(world, 80)).toEqual([expect.stringMatching(/^web-/)]);
    expect(world.views.why('api').reasons.join(' ')).toContain('belongs to the job web');
  });

  test.each([80, 81])('never goes empty while a port is renamed and served on %i', async (servicePort) => {
    const world = await World.start();
    await world.deploy({ instances: 3, ...at(80) });
    let fewest = Infinity;
    world.watch = () => (fewest = Math.min(fewest, new Set([...behind(world, 80), ...behind(world, 81)]).size));
    await world.deploy({ instances: 3, ...at(servicePort, 'web') });
    expect(fewest).toBe(3);
    expect(world.views.endpoints()[0]!.ports).toMatchObject([{ name: 'web', servicePort }]);
  });
});

describe('when the master loses sight of', () => {
  async function serving() {
    const world = await World.start();
    await world.deploy({ instances: 3, ...at(80) });
    return { world, before: behind(world, 80) };
  }

  test('one agent, its task leaves the endpoints', async () => {
    const { world } = await serving();
    world.mesos.partition('host-0');
    await world.run(3000);
    expect(behind(world, 80)).toHaveLength(2);
  });

  test('every agent, each address stays until its replacement is ready, across a restart', async () => {
    const { world, before } = await serving();
    for (const host of world.mesos.hostnames) world.mesos.partition(host);
    await world.run(120_000);
    expect(behind(world, 80)).toEqual(before);
    expect(world.views.endpoints()[0]!.endpoints[0]!.inDoubt).toBe(true);

    world.mesos.addAgent({ resources: 'cpus:1;mem:128;ports:[31000-31001]' });
    await world.until(() => world.views.job('web').counts.ready === 1);
    await world.run(1000);
    await world.crashAndRestart();
    expect(behind(world, 80).map((taskId) => before.includes(taskId))).toEqual([false, true, true]);
    await world.change((commands) => commands.stop('web', OPERATOR));
    expect(behind(world, 80)).toEqual([]);
  });
});
