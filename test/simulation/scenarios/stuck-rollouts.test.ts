import { expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const release = (name: string, fields: object = {}) => ({ instances: 3, env: { RELEASE: name }, ...fields });
const onEachHost = (name: string) => release(name, { constraints: [['hostname', 'UNIQUE']] });
const releases = (world: World) => world.mesos.runningTasks().map(({ env }) => env.RELEASE);

test('an agent that is lost for good during an update blocks neither it nor later ones', async () => {
  const world = await World.start();
  await world.deploy(onEachHost('1'));
  await world.submit(onEachHost('2'));
  world.mesos.replaceAgent('host-2', { resources: 'cpus:0.5;mem:64' });
  await world.run(700_000);
  const statusAfterLoss = world.views.job('web').status;
  await world.submit(onEachHost('3'));
  await world.run(700_000);
  expect([statusAfterLoss, releases(world)]).toEqual(['running', ['3', '3']]);
});

test('an instance that cannot leave a draining host does not keep the others from updating', async () => {
  const world = await World.start();
  await world.deploy(onEachHost('1'));
  await world.change((commands) => commands.setHostModes(['host-0'], 'draining'));
  await world.run(10_000);
  await world.submit(onEachHost('2'));
  await world.run(300_000);
  expect(releases(world).filter((name) => name === '2')).toHaveLength(2);
});

test('a rollback without a version does not return to the update that was just rolled back', async () => {
  const world = await World.start();
  await world.deploy(release('1'));
  await world.submit(release('2', { command: 'cannot-start' }));
  await world.until(() => world.views.job('web').rollout?.kind === 'rollback');
  await world.change((commands) => commands.rollBack('web', undefined, OPERATOR)).catch(() => undefined);
  await world.run(700_000);
  expect(world.views.job('web')).toMatchObject({ status: 'running', spec: { env: { RELEASE: '1' } } });
});

test('scaling does not put off the deadline of an update that makes no progress', async () => {
  const world = await World.start();
  await world.deploy(release('1'));
  const neverReady = { ports: [{ name: 'http' }], healthCheck: { tcp: { port: 'http' }, delay: '1h' } };
  await world.submit(release('2', { ...neverReady, update: { deadline: '1m' } }));
  for (let round = 0; round < 20; round++) {
    await world.run(30_000);
    await world.change((commands) => commands.scale('web', 4 - (round % 2), OPERATOR));
  }
  expect(world.warnings).toEqual(['rollout-failed']);
});

test('an update that fails on its way back to the same task as before is rolled back once', async () => {
  const world = await World.start();
  const brief = { command: 'sleep 5; exit 1' };
  await world.deploy(release('1', brief));
  await world.submit(release('2', brief));
  await world.submit(release('1', { ...brief, update: { minReady: '1m' } }));
  await world.run(60_000);
  expect(world.views.job('web')).toMatchObject({ version: 4, rollout: { kind: 'rollback' } });
});
