import { describe, expect, test, vi } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const countersOf = (world: World) => world.leader!.engine.counters;

/** Makes the next call of a type fail. */
function failOnce(world: World, failing: string) {
  let seen = 0;
  world.network.fateOf = ({ type }) => (type === failing && seen++ === 0 ? 'failed' : 'delivered');
}

function injectRunning(world: World, uuid: string) {
  const [{ taskId, agentId }] = world.launched;
  world.leader!.link.inject({ type: 'update', update: { taskId, agentId, state: 'TASK_RUNNING', uuid } });
}

describe('a failed call is counted', () => {
  test('for a KILL, which is then repeated', async () => {
    const world = await World.start();
    await world.deploy({});
    failOnce(world, 'KILL');
    await world.change((commands) => commands.stop('web', OPERATOR));
    await world.until(() => world.views.job('web').status === 'stopped');
    expect(world.sent('KILL')).toHaveLength(2);
    expect(countersOf(world)).toMatchObject({ killCalls: 1, failedKillCalls: 1 });
  });

  test('for a DECLINE', async () => {
    const world = await World.start();
    failOnce(world, 'DECLINE');
    await world.run(10_000);
    expect(countersOf(world).failedDeclineCalls).toBe(1);
  });

  test('for an ack, and the update that the agent resends is acknowledged again', async () => {
    const world = await World.start();
    failOnce(world, 'ACKNOWLEDGE');
    await world.deploy({});
    const [failed, repeated] = world.sent('ACKNOWLEDGE');
    expect(repeated.uuid).toBe(failed.uuid);
    expect(countersOf(world).acksFailed).toBe(1);
  });
});

describe('an ack', () => {
  test('echoes the uuid byte for byte, though it is not valid text', async () => {
    const world = await World.start();
    await world.deploy({});
    const uuid = '00ff80c0fe0a0d22eda080f5000000ff';
    injectRunning(world, uuid);
    await world.run(1000);
    expect(world.sent('ACKNOWLEDGE').at(-1)!.uuid).toBe(uuid);
  });

  test('is sent once for an update that comes twice at once, and the copy is counted', async () => {
    const world = await World.start();
    await world.deploy({});
    const uuid = 'abababababab4bababababababababab';
    world.network.latencyMs = [50, 50];
    injectRunning(world, uuid);
    injectRunning(world, uuid);
    await world.run(1000);
    expect(world.sent('ACKNOWLEDGE').filter((call) => call.uuid === uuid)).toHaveLength(1);
    expect(countersOf(world).acksDeduplicated).toBe(1);
  });
});

test('a rescind wins over an offer that is still queued, as when both come in one chunk', async () => {
  const world = await World.start({ agents: 0 });
  await world.submit({ kind: 'batch', command: 'true' });
  await world.run(5000);
  world.network.latencyMs = [50, 50];
  const events = vi.spyOn(world.referee, 'noteEvent');
  const offered = () => events.mock.calls.flatMap(([event]) => (event.type === 'offers' ? event.offers : []));
  world.mesos.addAgent({});
  await world.until(() => offered().length === 1);
  world.mesos.rescindOffers();
  await world.until(() => world.views.job('web').status === 'succeeded');
  expect(countersOf(world).rescinds).toBe(1);
  expect(world.sent('ACCEPT').map(({ offerIds }) => offerIds)).toEqual([[offered()[1].message.id.value]]);
});

test("a service's task that no agent reported on causes no back-off", async () => {
  const world = await World.start({ agents: 1 });
  await world.submit({ backoff: { initial: '1h', max: '1h' } });
  await world.until(() => world.sent('ACCEPT').length === 1);
  world.mesos.rescindOffers();
  await world.until(() => world.views.job('web').counts.running === 1, 5000);
  expect(countersOf(world).updates.get('TASK_DROPPED')).toBe(1);
});
