import { expect, test } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const ACK = 'ACKNOWLEDGE_OPERATION_STATUS';
/** Mesos refuses one without a version. */
const UUID = '4a'.repeat(16);

function feedback(uuid: string | undefined) {
  const ids = { operationId: 'op', agentId: 'a', resourceProviderId: undefined };
  return {
    type: 'operation-update',
    update: { ...ids, state: 'OPERATION_FINISHED', message: undefined, uuid },
  } as const;
}

test('acknowledges operation feedback that has a uuid, even if it changes nothing', async () => {
  const world = await World.start({ agents: 1 });
  for (const uuid of [UUID, undefined]) world.leader!.link.inject(feedback(uuid));
  await world.run(200);
  expect(world.sent(ACK)).toHaveLength(1);
});

test('acknowledges operation feedback only once all that was decided before it is stored', async () => {
  const world = await World.start({ agents: 1 });
  await world.deploy({ instances: 1 });
  world.store.commitMs = [500, 500];
  const scaled = world.leader!.engine.change((commands) => commands.scale('web', 0, OPERATOR));
  world.leader!.link.inject(feedback(UUID));
  await world.run(400);
  expect(world.sent(ACK)).toHaveLength(0);
  await world.run(1000);
  await scaled;
  expect(world.sent(ACK)).toHaveLength(1);
});
