// Each test breaks the scheduler in one way, to show that the referee's rules for gangs can fail.
import type { EngineOptions } from '@paceline/engine';
import { expect, test } from 'vitest';
import { watchGangs } from '../gang-rules.js';
import { HANGING } from '../world/mesos.js';
import { World } from '../world/world.js';

const RING = {
  name: 'ring',
  gang: { startTimeout: '20s' },
  instances: 3,
  constraints: [['hostname', 'UNIQUE']],
  launchEnv: { SIZE: 'gangSize' },
};

/** A new term takes the jobs that it finds to have these keys. */
const misreading = (keys: object) => (options: EngineOptions) => {
  const load = options.store.load.bind(options.store);
  options.store.load = async () => {
    const stored = await load();
    return { ...stored, versions: stored.versions.map((one) => ({ ...one, spec: { ...one.spec, ...keys } })) };
  };
  return options;
};

async function watched(sabotage?: (options: EngineOptions) => EngineOptions) {
  const world = await World.start({ ...(sabotage && { sabotage }) });
  watchGangs(world);
  return world;
}

test('the referee catches members that are left running when one has failed', async () => {
  const world = await watched(misreading({ gang: undefined }));
  await world.deploy(RING);
  await world.change((commands) => commands.setLaunchesPaused(true));
  await world.crashAndRestart();
  world.crashTaskOf('ring');
  await expect(world.run(20_000)).rejects.toThrow('was not stopped with its gang');
});

test('the referee catches a startTimeout that is not kept', async () => {
  const world = await watched(misreading({ gang: { startTimeout: '1h' } }));
  world.mesos.behaviourOn.set('host-1', HANGING);
  await world.submit(RING);
  await world.until(() => world.views.job('ring').counts.running === 2);
  await world.crashAndRestart();
  await expect(world.run(40_000)).rejects.toThrow('outlasted the startTimeout');
});

test('the referee catches members that are stopped and never killed', async () => {
  const world = await watched();
  await world.deploy(RING);
  world.network.fateOf = ({ type }) => (type === 'KILL' ? 'dropped' : 'delivered');
  world.crashTaskOf('ring');
  await expect(world.run(220_000)).rejects.toThrow('runs without its gang');
});
