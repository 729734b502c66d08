import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { temporaryDir } from '@paceline/testkit/temporary';
import { FleetManager, MemoryFleetStore, requestFleetStatus } from '../src/index.js';

function setUp(status, options = {}) {
  const store = new MemoryFleetStore({ status, lastStatusUpdatedTime: 'long ago' });
  const events = [];
  const handler = vi.fn(async () => {});
  const manager = new FleetManager({ store, handler, onEvent: (event) => events.push(event), ...options });
  function run() {
    const stopping = new AbortController();
    const ended = manager.run(stopping.signal);
    const stop = () => (stopping.abort(), ended);
    onTestFinished(stop);
    return stop;
  }
  return { store, events, handler, manager, run, stored: async () => (await store.read()).status };
}

describe('a round', () => {
  it.each([
    ['STOP_REQUESTED', 'stop', ['STOPPING', 'STOPPED']],
    ['START_REQUESTED', 'start', ['STARTING', 'RUNNING']],
    ['STOPPING', 'stop', ['STOPPED']],
    ['STARTING', 'start', ['RUNNING']],
  ])('that finds %s runs the %s handler and records %j', async (status, transition, changes) => {
    const { manager, handler, events, store } = setUp(status);
    const beforeMs = Date.now();
    await manager.round();
    expect(handler.mock.calls.map(([given]) => given)).toEqual([transition]);
    expect(events.filter(({ type }) => type === 'changed').map(({ to }) => to)).toEqual(changes);
    const record = await store.read();
    expect([record.status, manager.status]).toEqual([changes.at(-1), changes.at(-1)]);
    expect(Date.parse(record.lastStatusUpdatedTime)).toBeGreaterThanOrEqual(beforeMs);
  });

  it.each(['RUNNING', 'STOPPED', 'PROTECTED'])('leaves %s alone', async (status) => {
    const { manager, handler, store } = setUp(status);
    await manager.round();
    expect(handler).not.toHaveBeenCalled();
    expect(await store.read()).toEqual({ status, lastStatusUpdatedTime: 'long ago' });
  });

  it('runs a failed handler again next time', async () => {
    const { manager, handler, events, stored } = setUp('STOP_REQUESTED');
    const error = new Error('no power');
    handler.mockRejectedValueOnce(error);
    await manager.round();
    expect(events).toContainEqual({ type: 'handler-failed', transition: 'stop', error });
    expect(await stored()).toBe('STOPPING');
    await manager.round();
    expect([await stored(), handler.mock.calls.length]).toEqual(['STOPPED', 2]);
  });

  it('reports a lost race, and the next acts on the new status', async () => {
    const { manager, handler, events, store, stored } = setUp('STOP_REQUESTED');
    vi.spyOn(store, 'update').mockImplementationOnce(async (...change) => {
      await requestFleetStatus(store, 'START_REQUESTED');
      return store.update(...change);
    });
    await manager.round();
    expect(events).toContainEqual({ type: 'race-lost', from: 'STOP_REQUESTED', to: 'STOPPING' });
    expect(handler).not.toHaveBeenCalled();
    await manager.round();
    expect([await stored(), handler.mock.calls[0][0]]).toEqual(['RUNNING', 'start']);
  });

  it.each([
    ['a failed read', () => Promise.reject(new Error('down')), { message: 'down' }],
    ['a missing record', async () => undefined, { code: 'record-missing' }],
    ['an unknown status', async () => ({ status: 'ASLEEP' }), { code: 'status-unknown' }],
  ])('keeps the last known status and runs no handler after %s', async (_name, read, error) => {
    const { manager, handler, events, store } = setUp('STOPPING');
    handler.mockRejectedValueOnce(new Error('no power'));
    await manager.round();
    vi.spyOn(store, 'read').mockImplementationOnce(read);
    await manager.round();
    expect(events.at(-1)).toMatchObject({ type: 'read-failed', lastKnown: 'STOPPING', error });
    expect([manager.status, handler.mock.calls.length]).toEqual(['STOPPING', 1]);
  });

  it('never overlaps another', async () => {
    const { manager, handler } = setUp('STOPPING');
    await Promise.all([manager.round(), manager.round()]);
    expect(handler).toHaveBeenCalledOnce();
  });

  it('finishes with the settings that it began with', async () => {
    const { manager, handler, stored } = setUp('STOPPING');
    const other = new MemoryFleetStore({ status: 'STOPPING' });
    handler.mockImplementationOnce(async () => manager.configure({ store: other }));
    await manager.round();
    expect([await stored(), (await other.read()).status]).toEqual(['STOPPED', 'STOPPING']);
    await manager.round();
    expect((await other.read()).status).toBe('STOPPED');
  });
});

describe('the status file', () => {
  let folder, statusFilePath;
  beforeEach(() => {
    folder = temporaryDir();
    statusFilePath = join(folder, 'status.json');
  });

  it('holds the record before each run of the handler, and the record stays as it was', async () => {
    const queues = { gpu: { status: 'RUNNING', lastStatusUpdatedTime: 'earlier' } };
    const record = { status: 'STOPPING', lastStatusUpdatedTime: 'long ago', queues };
    const store = { read: async () => record, update: async () => false };
    const { manager, handler } = setUp('RUNNING', { store, statusFilePath });
    const seen = [];
    handler.mockImplementation(async () => seen.push(JSON.parse(readFileSync(statusFilePath, 'utf8'))));
    await manager.round();
    await manager.round();
    expect(seen).toEqual(Array(2).fill({ ...record, status: 'STOP_REQUESTED' }));
    expect([record.status, manager.status]).toEqual(['STOPPING', 'STOPPING']);
  });

  it('is replaced whole, so a reader that has it open sees no mixture', async () => {
    const { manager, store } = setUp('STOP_REQUESTED', { statusFilePath });
    await manager.round();
    const reader = await open(statusFilePath);
    onTestFinished(() => reader.close());
    await requestFleetStatus(store, 'START_REQUESTED');
    await manager.round();
    expect(JSON.parse(await reader.readFile('utf8')).status).toBe('STOP_REQUESTED');
    expect(JSON.parse(readFileSync(statusFilePath, 'utf8')).status).toBe('START_REQUESTED');
    expect(readdirSync(folder)).toEqual(['status.json']);
  });

  it('holds the handler back while it cannot be written', async () => {
    const { manager, handler, events, stored } = setUp('STOPPING', { statusFilePath: join(folder, 'new/s.json') });
    await manager.round();
    expect(events.at(-1)).toMatchObject({ type: 'round-failed', error: { code: 'ENOENT' } });
    expect(handler).not.toHaveBeenCalled();
    mkdirSync(join(folder, 'new'));
    await manager.round();
    expect(await stored()).toBe('STOPPED');
  });
});

describe('the loop', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  it('starts rounds 60 s apart however long the work took, and at once after an overrun', async () => {
    const { handler, run } = setUp('STOPPING');
    const startsMs = [];
    const workMs = [45_000, 1000, 70_000];
    handler.mockImplementation(async () => {
      startsMs.push(performance.now());
      if (workMs.length > 0) await new Promise((resolve) => setTimeout(resolve, workMs.shift()));
      throw new Error('not yet');
    });
    run();
    await vi.advanceTimersByTimeAsync(260_000);
    expect(startsMs.map((ms) => Math.round((ms - startsMs[0]) / 1000))).toEqual([0, 60, 120, 190, 250]);
  });

  it('applies a loop time set at the start of a round to that round', async () => {
    const beforeRound = vi.fn(async () => manager.configure({ loopTimeMs: 1000 }));
    const { manager, run } = setUp('RUNNING', { beforeRound });
    run();
    await vi.advanceTimersByTimeAsync(3500);
    expect(beforeRound).toHaveBeenCalledTimes(4);
  });

  it('outlives errors from the store, the handler, the hook and the listener', async () => {
    const fail = () => {
      throw new Error('broken');
    };
    const { store, handler, run, stored } = setUp('STOP_REQUESTED', { onEvent: fail, beforeRound: async () => fail() });
    vi.spyOn(store, 'read').mockImplementationOnce(fail);
    vi.spyOn(store, 'update').mockImplementationOnce(fail);
    handler.mockImplementationOnce(fail);
    run();
    await vi.advanceTimersByTimeAsync(181_000);
    expect(await stored()).toBe('STOPPED');
  });

  it.each([0, -1, NaN, 2 ** 31])('refuses a loop time of %d ms', (loopTimeMs) => {
    expect(() => setUp('RUNNING', { loopTimeMs })).toThrow(/loopTimeMs/);
  });
});

describe('waking', () => {
  it('starts a round without waiting for the loop time', async () => {
    const { manager, store, events, run, stored } = setUp('RUNNING');
    run();
    await expect.poll(() => events.length).toBe(1);
    await requestFleetStatus(store, 'STOP_REQUESTED');
    manager.wake();
    await expect.poll(stored).toBe('STOPPED');
  });

  it('ends a waiting handler that an opposite request has overtaken', async () => {
    const { manager, store, handler, events, run, stored } = setUp('STOP_REQUESTED');
    handler.mockImplementationOnce((_transition, signal) => once(signal, 'abort'));
    run();
    await expect.poll(() => handler.mock.calls.length).toBe(1);
    await requestFleetStatus(store, 'START_REQUESTED');
    manager.wake();
    await expect.poll(stored).toBe('RUNNING');
    expect(events).toContainEqual({ type: 'handler-interrupted', transition: 'stop', by: 'request' });
    expect(handler.mock.calls[0][2].shutdown.aborted).toBe(false);
  });

  it('is not lost when it comes just before the handler starts', async () => {
    const { manager, store, handler, run, stored } = setUp('STOPPING');
    vi.spyOn(store, 'read').mockImplementationOnce(async () => {
      const record = await store.read();
      await requestFleetStatus(store, 'START_REQUESTED');
      manager.wake();
      return record;
    });
    handler.mockImplementationOnce((_transition, signal) => once(signal, 'abort'));
    run();
    await expect.poll(stored).toBe('RUNNING');
  });

  it('leaves the handler alone when the status has not changed', async () => {
    const { manager, handler, stored } = setUp('STOPPING');
    handler.mockImplementationOnce(() => (manager.wake(), new Promise((resolve) => setImmediate(resolve))));
    await manager.round();
    expect([handler.mock.calls[0][1].aborted, await stored()]).toEqual([false, 'STOPPED']);
  });
});

it('does not count a handler that returns early at shutdown as complete', async () => {
  const { handler, run, stored } = setUp('STOP_REQUESTED');
  handler.mockImplementationOnce((_transition, signal) => once(signal, 'abort'));
  const stop = run();
  await expect.poll(() => handler.mock.calls.length).toBe(1);
  await stop();
  expect(await stored()).toBe('STOPPING');
});
