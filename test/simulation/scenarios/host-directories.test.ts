import { expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const mounting = (mode: string) => ({
  container: { type: 'mesos', volumes: [{ hostPath: '/srv/db', containerPath: 'db', mode }] },
});
const PINNED = { constraints: [['hostname', 'IS', 'host-0']] };

/** Restarts the job, and tells the most tasks that ran at once on one host, and in all. */
async function restart(fields: object) {
  const world = await World.start();
  await world.deploy(fields);
  const most = { onOneHost: 0, inAll: 0 };
  world.watch = () => {
    const hosts = world.mesos.runningTasks().map(({ hostname }) => hostname);
    most.inAll = Math.max(most.inAll, hosts.length);
    for (const host of hosts) most.onOneHost = Math.max(most.onOneHost, hosts.filter((it) => it === host).length);
  };
  await world.change((commands) => commands.restart('web', OPERATOR));
  await world.until(() => world.views.job('web').rollout?.state === 'done');
  return most;
}

test.each([
  ['pinned to a directory that it writes', { ...PINNED, ...mounting('rw') }, 1, 1],
  [
    'pinned, whose maxUnavailable rounds to 0',
    { ...PINNED, ...mounting('rw'), update: { maxUnavailable: '50%' } },
    1,
    1,
  ],
  ['free to write on another host', { ...mounting('rw'), placement: 'pack' }, 1, 2],
  ['writing on two hosts of three', { ...mounting('rw'), instances: 2 }, 1, 3],
  ['that only reads', { ...PINNED, ...mounting('ro') }, 2, 2],
  ['that asks for a surge', { ...PINNED, ...mounting('rw'), update: { maxSurge: 1 } }, 2, 2],
  ['whose limits round to 0', { update: { maxSurge: 0, maxUnavailable: '50%' } }, 1, 1],
  ['with only maxSurge 0', { update: { maxSurge: 0 } }, 1, 1],
])('a job %s restarts with the right overlap', async (_name, fields, onOneHost, inAll) => {
  expect(await restart(fields)).toEqual({ onOneHost, inAll });
});

test('a writer that was given up is not joined by its replacement when its agent returns', async () => {
  const world = await World.start();
  await world.deploy({ ...PINNED, ...mounting('rw') });
  world.mesos.partition('host-0');
  await world.run(120_000);
  world.mesos.heal('host-0');
  await world.run(30_000);
  expect(world.launched).toHaveLength(1);
  expect(world.views.job('web').counts.ready).toBe(1);
});

test('a writer that waits for another host still moves after its job is scaled', async () => {
  const world = await World.start({ agents: 1 });
  await world.deploy(mounting('rw'));
  await world.change((commands) => commands.restart('web', OPERATOR));
  await world.change((commands) => commands.scale('web', 2, OPERATOR));
  await world.until(() => world.views.job('web').rollout?.state === 'done');
  await world.run(10_000);
  expect(
    world.mesos
      .runningTasks()
      .map(({ instance }) => instance)
      .sort(),
  ).toEqual([0, 1]);
  expect(world.launched).toHaveLength(3);
});
