import { expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const BATCH = { kind: 'batch', instances: 4, command: 'true', overrides: { '1,3': { command: 'exit 1' } } };
const failedIn = (world: World, execution?: number) =>
  [...world.views.failedInstances('web', execution).flags()].flatMap((flag, instance) => (flag ? [instance] : []));

test('a batch job remembers which instances failed in its last ten executions', async () => {
  const world = await World.start();
  await world.submit(BATCH);
  for (let again = 0; again < 11; again++) {
    await world.run(5000);
    await world.change((commands) => commands.start('web', OPERATOR));
  }
  await world.crashAndRestart();
  await world.run(5000);
  const kept = world.views.failedInstances('web').executions.map(({ execution }) => execution);
  expect(kept).toEqual([12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2]);
  expect(failedIn(world, 2)).toEqual([1, 3]);
  expect(() => failedIn(world, 1)).toThrow('knows of no failed instance');
});

test('an edit that runs fewer instances again keeps all failures of the execution before it', async () => {
  const world = await World.start();
  await world.submit(BATCH);
  await world.run(5000);
  await world.submit({ kind: 'batch', instances: 2, command: 'exit 0' });
  await world.run(5000);
  expect([failedIn(world), failedIn(world, 1)]).toEqual([[], [1, 3]]);
});
