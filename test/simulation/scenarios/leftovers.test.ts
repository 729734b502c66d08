import { expect, test } from 'vitest';
import { World } from '../world/world.js';

test('what a launch leaves that no waiting work fits is withheld for a second, and then serves a smaller job', async () => {
  const world = await World.start({ agents: 1 });
  const countOffers = () => world.notices.filter((notice) => notice.type === 'host' && notice.cause === 'offer').length;
  await world.submit({ instances: 3, resources: { cpus: 3, mem: 64 } });
  await world.until(() => world.launched.length === 2);
  const offersAtLaunch = countOffers();
  await world.run(900);
  expect(countOffers()).toBe(offersAtLaunch);
  await world.submit({ name: 'small', instances: 1, resources: { cpus: 2, mem: 64 } });
  await world.until(() => world.launched.length === 3, 1500);
});
