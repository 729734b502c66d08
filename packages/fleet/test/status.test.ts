import { describe, expect, it } from 'vitest';
import { describeFleetStore } from '@paceline/testkit/fleet-store-contract';
import * as fleetPackage from '../src/index.js';
import { MemoryFleetStore, parseStatusTime, requestFleetStatus, statusAfterRequest } from '../src/index.js';
import { statusShownToHandler } from '../src/status.js';

describeFleetStore(fleetPackage, 'memory', async () => ({ store: new MemoryFleetStore(), close() {} }));

describe('requests', () => {
  it.each([
    ['RUNNING', 'STOP_REQUESTED', 'RUNNING'],
    ['STOP_REQUESTED', 'STOP_REQUESTED', 'START_REQUESTED'],
    ['STOPPING', 'STOPPING', 'START_REQUESTED'],
    ['STOPPED', 'STOPPED', 'START_REQUESTED'],
    ['START_REQUESTED', 'STOP_REQUESTED', 'START_REQUESTED'],
    ['STARTING', 'STOP_REQUESTED', 'STARTING'],
    ['PROTECTED', 'STOP_REQUESTED', 'START_REQUESTED'],
  ])('from %s, a stop gives %s and a start gives %s', async (status, afterStop, afterStart) => {
    for (const [request, expected] of [
      ['STOP_REQUESTED', afterStop],
      ['START_REQUESTED', afterStart],
    ]) {
      expect(statusAfterRequest(status, request)).toBe(expected);
      const store = new MemoryFleetStore({ status, lastStatusUpdatedTime: 'long ago' });
      const answer = await requestFleetStatus(store, request);
      expect(answer).toEqual(await store.read());
      expect(answer.status).toBe(expected);
      expect(answer.lastStatusUpdatedTime === 'long ago').toBe(expected === status);
    }
  });

  it('decides again after losing a race', async () => {
    const store = new MemoryFleetStore({ status: 'STOPPING' });
    const request = requestFleetStatus(store, 'START_REQUESTED');
    expect(await store.update('STOPPING', 'STOPPED', new Date())).toBe(true);
    await request;
    expect((await store.read()).status).toBe('START_REQUESTED');
  });

  it.each([
    [undefined, 'record-missing'],
    [{ status: 'ASLEEP' }, 'status-unknown'],
    [{ status: 'RUNNING' }, 'contended'],
  ])('fails when the store holds %j and takes no update', async (record, code) => {
    const store = { read: async () => record, update: async () => false };
    await expect(requestFleetStatus(store, 'STOP_REQUESTED')).rejects.toMatchObject({ code });
  });
});

it('shows a handler its request, and any other status as UNKNOWN', () => {
  expect(['STOPPING', 'STARTING'].map(statusShownToHandler)).toEqual(['STOP_REQUESTED', 'START_REQUESTED']);
  for (const status of ['RUNNING', 'STOPPED', 'PROTECTED', 'STOP_REQUESTED', 'START_REQUESTED']) {
    expect(statusShownToHandler(status)).toBe('UNKNOWN');
  }
});

it.each([
  ['2021-12-21 18:12:07.485674+00:00', '2021-12-21T18:12:07.485Z'],
  ['2021-12-21 18:12:07+00:00', '2021-12-21T18:12:07.000Z'],
  ['2021-12-21 18:12:07 UTC', '2021-12-21T18:12:07.000Z'],
  ['2021-12-21T18:12:07.485Z', '2021-12-21T18:12:07.485Z'],
  ['2021-12-21T18:12:07-0530', '2021-12-21T23:42:07.000Z'],
  ['2021-12-21T18:12:07', '2021-12-21T18:12:07.000Z'],
  ['2021-13-21 18:12:07 UTC', undefined],
  ['yesterday', undefined],
])('reads the time %s as %s', (text, iso) => {
  expect(parseStatusTime(text)?.toISOString()).toBe(iso);
});
