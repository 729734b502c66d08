import { expect, test } from 'vitest';
import { World } from '../world/world.js';

test.each([0, 100])('a stream of small tasks cannot starve one large task of priority %i', async (priority) => {
  const world = await World.start({ agents: 1 });
  const huge = { name: 'huge', kind: 'batch', command: 'sleep 40' };
  // Its tasks start, and so end, one at a time.
  for (let instances = 1; instances <= 8; instances++) {
    await world.submit({ ...huge, instances });
    await world.run(4900);
  }
  await world.submit({ ...huge, instances: 100_000 });
  await world.run(1000);
  await world.submit({ name: 'large', kind: 'batch', priority, resources: { cpus: 4, mem: 64 }, command: 'true' });
  await world.run(1_800_000, () => world.views.job('large').status === 'succeeded');
  expect(world.views.job('large').status).toBe('succeeded');
});

test.each([
  ['scaled', (round: number) => ({ instances: 1 + (round % 2) })],
  ['updated', (round: number) => ({ env: { ROUND: String(round) } })],
])('a large service that is %s every 45 s keeps the time that it has waited', async (_how, changeIn) => {
  const world = await World.start({ agents: 1 });
  const small = { name: 'small', kind: 'batch', command: 'sleep 40' };
  for (let instances = 1; instances <= 8; instances++) {
    await world.submit({ ...small, instances });
    await world.run(4900);
  }
  await world.submit({ ...small, instances: 100_000 });
  for (let round = 0; round < 3; round++) {
    await world.submit({ resources: { cpus: 4, mem: 64 }, ...changeIn(round) });
    await world.run(45_000);
  }
  expect(world.views.job('web').counts.running).toBe(1);
});
