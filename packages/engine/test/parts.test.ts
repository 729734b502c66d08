// The engine's parts, one at a time. The simulation tests them together.
import { MesosError } from '@paceline/mesos';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { CallQueue } from '../src/call-queue.js';
import { systemClock, Timers } from '../src/clock.js';
import { Committer } from '../src/committer.js';
import { newCounters } from '../src/counters.js';
import { Lease } from '../src/lease.js';
import { fatalErrorFor, isRefusal } from '../src/master-errors.js';
import { StoreError } from '../src/ports.js';
import { roomInWindow } from '../src/window.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const contextWith = (ports: object) =>
  ({ clock: systemClock, observer: {}, counters: newCounters(), ...ports }) as never;
const down = () => new StoreError('unavailable', 'The database is down.');

test.each([
  [0, 0, { share: 64, limit: 512 }],
  [448, 0, { share: 64, limit: 64 }],
  [449, 0, { share: 0, limit: 0 }],
  [100, 12 * 512, { share: 128, limit: 924 }],
  [0, 1e9, { share: 1024, limit: 8192 }],
])('with %i under way after %i updates, a turn may place %j', (underWay, updates, allowance) => {
  expect(roomInWindow(underWay, updates)).toEqual(allowance);
});

describe('a commit', () => {
  test.each([
    ['that lands', [], { tries: 1, end: 'durable', answer: 'resolved' }],
    ['that fails twice', [down(), down()], { tries: 3, end: 'durable', answer: 'store-unavailable' }],
    [
      'that fails for 30 s',
      Array.from({ length: 99 }, down),
      { tries: 34, end: 'unavailable', answer: 'store-unavailable' },
    ],
    [
      'that is fenced',
      [new StoreError('lease-lost', 'Lost.')],
      { tries: 1, end: 'lease-lost', answer: 'store-unavailable' },
    ],
  ])('%s', async (_what, failures, expected) => {
    const writes = [{ type: 'remove-job', jobId: 1 }] as const;
    const tried: unknown[] = [];
    const commit = (some: unknown) =>
      failures[tried.push(some) - 1] ? Promise.reject(failures[tried.length - 1]) : Promise.resolve();
    const ends: string[] = [];
    const committer = new Committer(contextWith({ store: { commit } }), {
      timers: new Timers(systemClock),
      takeStep: () => ({ writes, calls: [], updates: [], notices: [] }),
      onDurable: () => ends.push('durable'),
      onGiveUp: (error) => ends.push((error as StoreError).code),
    });
    const answer = committer.durable().then(
      () => 'resolved',
      ({ code }) => code,
    );
    committer.flush();
    committer.flush();
    expect(ends).toEqual([]);
    await vi.advanceTimersByTimeAsync(60_000);
    expect(tried).toEqual(Array(expected.tries).fill(writes));
    expect([ends, await answer]).toEqual([[expected.end], expected.answer]);
  });
});

describe('a lease of 3 s', () => {
  test.each([
    ['that is renewed lasts', () => Promise.resolve(), undefined],
    ['lapses on time while renewals fail', () => Promise.reject(down()), 3000],
    ['lapses on time while a renewal hangs', () => new Promise(() => {}), 3000],
    ['lapses at the next look once it is lost', () => Promise.reject(new StoreError('lease-lost', 'Lost.')), 1000],
  ])('%s', async (_what, renewLease, lapsesAfterMs) => {
    const startMs = systemClock.monotonicMs();
    const lease = new Lease(contextWith({ store: { renewLease } }), 3000, startMs);
    let lapsedAfterMs: number | undefined;
    lease.keep(new Timers(systemClock), () => (lapsedAfterMs = systemClock.monotonicMs() - startMs));
    await vi.advanceTimersByTimeAsync(20_000);
    expect([lapsedAfterMs, lease.isValid]).toEqual([lapsesAfterMs, lapsesAfterMs === undefined]);
  });
});

describe('the call queue', () => {
  test.each([
    ['sends a decline before a kill', {}, ['decline', 'kill'], ['decline true', 'kill true']],
    ['sends nothing without a stream', { mayCall: false }, [], ['decline false', 'kill false']],
    ['drops what the planner has called off', { refused: 'decline' }, ['kill'], ['decline false', 'kill true']],
    ['reports a call that failed', { failing: 'kill' }, ['decline', 'kill'], ['decline true', 'kill false']],
  ])(
    '%s',
    async (_what, given: { mayCall?: boolean; refused?: string; failing?: string }, expectedSent, expectedEnds) => {
      const [sent, ends]: string[][] = [[], []];
      const send = ({ type }) => (
        sent.push(type),
        type === given.failing ? Promise.reject(new Error('Reset.')) : Promise.resolve()
      );
      const queue = new CallQueue(contextWith({ master: { send } }), {
        planner: {
          admitCall: ({ message }) => message.type !== given.refused,
          endCall: ({ message }, wasAnswered) => ends.push(`${message.type} ${wasAnswered}`),
        },
        mayCall: () => given.mayCall ?? true,
        wake: () => 0,
      });
      queue.add([
        { message: { type: 'kill', taskId: 'web-0-1', agentId: 'a' } },
        { message: { type: 'decline', offerIds: ['o'], refuseSeconds: 0 } },
      ]);
      await vi.advanceTimersByTimeAsync(0);
      expect([sent, ends, queue.isIdle]).toEqual([expectedSent, expectedEnds, true]);
    },
  );
});

test.each([
  ['Framework failed over', 'rival-scheduler'],
  ['Framework has been removed', 'framework-removed'],
  ['Not authorized to use roles', 'subscription-refused'],
])('the error "%s" means %s', (message, code) => {
  expect(fatalErrorFor(message, 'id').code).toBe(code);
});

test.each([
  ['forbidden', true],
  ['not-found', true],
  ['unreachable', false],
  ['unavailable', false],
] as const)("whether %s is the master's own refusal", (code, expected) => {
  expect(isRefusal(new MesosError(code, 'No.'))).toBe(expected);
});
