// Each test breaks the scheduler in one way, to show that the referee's rules for volumes can fail.
import type { EngineOptions } from '@paceline/engine';
import { expect, test } from 'vitest';
import { findLeak, plantForeignData } from '../volume-story.js';
import { OPERATOR, World } from '../world/world.js';

const DB = { name: 'db', role: 'prod', persistentVolumes: [{ name: 'data', path: 'data', size: 100 }] };
const AGENT = { resources: 'cpus:4;mem:1024;disk:1000' };

/** Stops a database, and has the next term read its volume's record with these changes, or not at all. */
async function misreading(changes: object | undefined) {
  const sabotage = (options: EngineOptions) => {
    const load = options.store.load.bind(options.store);
    options.store.load = async () => {
      const stored = await load();
      return { ...stored, volumes: stored.volumes.flatMap((record) => (changes ? { ...record, ...changes } : [])) };
    };
    return options;
  };
  const world = await World.start({ agents: [AGENT, AGENT], settings: { roles: ['prod'] }, sabotage });
  await world.deploy(DB);
  await world.change((commands) => commands.stop('db', OPERATOR));
  await world.run(15_000);
  return world;
}

async function takeOver(world: World, job?: object) {
  await world.crashAndRestart();
  if (job) await world.submit(job);
  await world.change((commands) => commands.start('db', OPERATOR));
  await world.run(20_000);
}

test('the referee catches a volume that is destroyed unasked', async () => {
  await expect(takeOver(await misreading({ destroy: 'asked' }))).rejects.toThrow('was destroyed unasked');
});

test('the referee catches an instance that starts on an empty volume', async () => {
  await expect(takeOver(await misreading(undefined))).rejects.toThrow('left its data in');
});

test("the referee catches a task with another job's volume", async () => {
  const world = await misreading({ job: 'thief' });
  await world.submit({ ...DB, instances: 0 });
  await expect(takeOver(world, { ...DB, name: 'thief' })).rejects.toThrow('that is reserved for db.0.');
});

test("the referee catches a change to another framework's reservation", async () => {
  const changes = { id: 'theirs', frameworkId: 'another', reservedMilli: { mem: 64_000 } };
  const world = await misreading(changes);
  Object.assign(changes, { agentId: world.mesos.agentIdOn('host-1'), hostname: 'host-1' });
  plantForeignData(world);
  await world.submit({ ...DB, instances: 0 });
  await expect(takeOver(world)).rejects.toThrow('touched a reservation that is not ours');
});

test('a volume that is not listed counts as a leak', async () => {
  const world = await misreading({});
  const agent = world.mesos.agentIdOn('host-0');
  world.mesos.faults.reserve({ agent, role: 'prod', resources: 'disk:9', persistenceId: 'lost', containerPath: 'x' });
  expect(findLeak(world)).toBe('the volume lost has leaked');
});
