import { describe, expect, test, vi } from 'vitest';
import { OPERATOR, World } from '../world/world.js';

const LEASE_MS = 3000;

async function startPair() {
  const world = await World.start({ leaseMs: LEASE_MS });
  const [first, second] = [world.leader!, world.startScheduler()];
  await world.deploy({ instances: 2 });
  const untilTakeover = (withinMs: number) => world.until(() => second.engine.status.subscribed, withinMs);
  const cutOffFirst = () => {
    first.store.isCutOff = true;
    first.store.endSession();
  };
  return { world, first, second, untilTakeover, cutOffFirst };
}

test('a leader that is killed is succeeded long before its lease runs out', async () => {
  const { world, first, untilTakeover } = await startPair();
  first.clock.die();
  await untilTakeover(400);
  expect(world.views.job('web').counts.running).toBe(2);
});

test('a leader whose machine is lost is succeeded when its lease runs out', async () => {
  const { world, first, second, untilTakeover } = await startPair();
  first.store.isCutOff = true;
  first.clock.die();
  await world.run(LEASE_MS - 600);
  expect(second.engine.status.role).toBe('standby');
  await untilTakeover(800);
});

describe('a standby loads the store while the leader is silent', () => {
  async function silenceFirst() {
    const pair = await startPair();
    const load = vi.spyOn(pair.second.store, 'load');
    await pair.world.run(2 * LEASE_MS);
    expect(load).not.toHaveBeenCalled();
    pair.first.clock.freeze();
    await pair.world.until(() => load.mock.calls.length === 1, LEASE_MS / 2);
    await pair.world.run(100);
    return { ...pair, load };
  }

  test('and not again when it takes over', async () => {
    const { world, untilTakeover, load } = await silenceFirst();
    await untilTakeover(LEASE_MS);
    expect(load).toHaveBeenCalledTimes(1);
    expect(world.views.job('web').counts.running).toBe(2);
  });

  test('and again if a commit lands between two of its looks', async () => {
    const { world, first, untilTakeover, load } = await silenceFirst();
    const record = { ...world.store.database.scheduler!, launchesPaused: true };
    world.store.commitMs = [0, 0];
    void first.store.commit([{ type: 'scheduler', record }]);
    world.store.holder!.untilMs = 0;
    await untilTakeover(200);
    expect(load).toHaveBeenCalledTimes(2);
    expect(world.views.overview().launchesPaused).toBe(true);
  });
});

describe('a leader whose session ends while it lives', () => {
  test('keeps its term if it can connect again', async () => {
    const { world, first } = await startPair();
    first.store.endSession();
    await world.run(2 * LEASE_MS);
    expect(first.lifecycle.map(({ type }) => type)).toEqual(['leading', 'subscribed']);
  });

  test('leaves its batch job to its successor, and no instance runs twice', async () => {
    const { world, first, second, untilTakeover, cutOffFirst } = await startPair();
    await world.submit({ name: 'busy', kind: 'batch', instances: 100, command: 'sleep 1' });
    await world.run(1060);
    cutOffFirst();
    await untilTakeover(400);
    expect(first.engine.status.role).toBe('leader');
    await world.until(() => world.views.job('busy').status === 'succeeded');
    expect(first.engine.status.role).toBe('standby');
    expect(second.engine.counters.disconnects).toBe(0);
    expect(world.mesos.startedCount).toBe(102);
  });

  test.each([
    ['finds nothing to change', (commands) => commands.setLaunchesPaused(false)],
    ['it would refuse', (commands) => commands.stop('newer', OPERATOR)],
  ])('does not answer a command that %s', async (_what, command) => {
    const { world, first, untilTakeover, cutOffFirst } = await startPair();
    cutOffFirst();
    await untilTakeover(400);
    await world.submit({ name: 'newer' });
    await world.change((commands) => commands.setLaunchesPaused(true));
    await expect(world.await(first.engine.change(command))).rejects.toMatchObject({ code: 'store-unavailable' });
  });

  test("makes no call if its SUBSCRIBE lands after its successor's, which subscribes again at once", async () => {
    const { world, first, second, untilTakeover, cutOffFirst } = await startPair();
    first.link.subscribeDelayMs = 1500;
    first.link.cut();
    await world.until(() => first.link.subscribeDelayMs === 0);
    cutOffFirst();
    await untilTakeover(400);
    await world.submit({ name: 'busy', kind: 'batch', instances: 20, command: 'sleep 1' });
    await world.until(() => second.engine.counters.disconnects === 1, 1500);
    await untilTakeover(100);
    await world.until(() => world.views.job('busy').status === 'succeeded');
    expect(first.engine.counters.resubscriptions).toBe(1);
    expect(second.engine.counters.resubscriptions).toBe(1);
    expect(world.sent('KILL')).toEqual([]);
    expect(world.mesos.startedCount).toBe(22);
  });
});
