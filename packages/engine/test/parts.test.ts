// The engine's parts, one at a time. The simulation tests them together.
import { MesosError } from '@paceline/mesos';
import { Planner, RECORD_KINDS } from '@paceline/planner';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { StandbyAgents } from '../src/agents-ahead.js';
import { CallQueue } from '../src/call-queue.js';
import { Alarm, systemClock, Timers } from '../src/clock.js';
import { Committer } from '../src/committer.js';
import { newCounters } from '../src/counters.js';
import { Lease } from '../src/lease.js';
import { Loader } from '../src/loading.js';
import { fatalErrorFor, isRefusal } from '../src/master-errors.js';
import { StoreError } from '../src/ports.js';
import { DEFAULT_ENGINE_SETTINGS } from '../src/settings.js';
import { runInTurns } from '../src/slices.js';
import { Term } from '../src/term.js';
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
  [0, 1e9, { share: 1024, limit: 16_384 }],
])('with %i under way after %i updates, a turn may place %j', (underWay, updates, allowance) => {
  expect(roomInWindow(underWay, updates, false)).toEqual(allowance);
});

test.each([
  [0, 0, { share: 64, limit: 512 }],
  [0, 1e9, { share: 256, limit: 2048 }],
  [1793, 1e9, { share: 0, limit: 0 }],
])('while users ask, with %i under way after %i updates, a turn may place %j', (underWay, updates, allowance) => {
  expect(roomInWindow(underWay, updates, true)).toEqual(allowance);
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
      const queue = new CallQueue(contextWith({ master: { send }, settings: DEFAULT_ENGINE_SETTINGS }), {
        planner: {
          exposure: { ofAnyTask: () => [] },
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

  test('keeps 50,000 kills in their order, drops the rest, and lets a later decline pass them', async () => {
    const sent: string[] = [];
    const send = ({ type, taskId = type }) => (sent.push(taskId), Promise.resolve());
    const planner = { admitCall: () => true, endCall() {} };
    const queue = new CallQueue(contextWith({ master: { send } }), { planner, mayCall: () => true, wake: () => 0 });
    const ids = Array.from({ length: 50_001 }, (_, run) => `web-0-${run}`);
    const killOf = (taskId) => ({ message: { type: 'kill', taskId } });
    queue.add(ids.map(killOf));
    queue.add([killOf('last'), { message: { type: 'decline', offerIds: ['o'] } }]);
    await vi.advanceTimersByTimeAsync(0);
    expect(sent).toEqual([...ids.slice(0, 64), 'decline', ...ids.slice(64, 50_000), 'last']);
  });
});

test('an alarm rings once, at the earliest time that it was set for', async () => {
  const rungAtMs: number[] = [];
  const startMs = systemClock.monotonicMs();
  const alarm = new Alarm(new Timers(systemClock), () => rungAtMs.push(systemClock.monotonicMs() - startMs));
  for (const delayMs of [500, 200, 900]) alarm.ringWithin(delayMs, startMs);
  await vi.advanceTimersByTimeAsync(1000);
  expect([rungAtMs, alarm.isSet]).toEqual([[200], false]);
});

test.each([
  ['list of agents', 'beginAgentSync'],
  ['maintenance schedule', 'beginScheduleSync'],
])('a fault in applying the %s ends the term, and not the process', async (_what, begin) => {
  const fail = () => {
    throw new TypeError('a bug');
  };
  const lists = Object.values(RECORD_KINDS).filter(({ key }) => key.length > 0);
  const stored = { ...Object.fromEntries(lists.map(({ loadedAs }) => [loadedAs, []])), tasks: [] };
  const planner = await runInTurns(systemClock, Planner.load(stored, DEFAULT_ENGINE_SETTINGS, Date.now()));
  planner[begin] = () => (begin === 'beginAgentSync' ? () => ({ next: fail }) : fail);
  const context = contextWith({
    settings: { ...DEFAULT_ENGINE_SETTINGS, agentSyncIntervalMs: 10 },
    store: { commit: () => Promise.resolve() },
    master: { subscribe() {}, unsubscribe() {} },
    operator: { getAgents: () => Promise.resolve({}), getMaintenanceSchedule: () => Promise.resolve({}) },
    builder: { concurrency: 1 },
  });
  const term = new Term(context, new Lease(context, Infinity, 0), planner);
  await vi.advanceTimersByTimeAsync(100);
  expect(await term.ended).toMatchObject({ name: 'BrokenChange', message: 'A change failed midway: TypeError: a bug' });
});

test("a term begins with the standby's list of agents, unless that is older than a leader's could be", async () => {
  let nowMs = 0;
  const getAgents = vi.fn(() => Promise.resolve({ readAtMs: nowMs }));
  const context = { clock: { monotonicMs: () => nowMs }, settings: DEFAULT_ENGINE_SETTINGS, operator: { getAgents } };
  const agents = new StandbyAgents(contextWith(context));
  for (nowMs of [0, 59_000, 60_000, 61_000]) {
    agents.readIfDue();
    await vi.advanceTimersByTimeAsync(0);
  }
  expect(getAgents).toHaveBeenCalledTimes(2);
  const kept = agents.forTerm();
  expect([kept.isOld, await kept.answer]).toEqual([true, { readAtMs: 60_000 }]);
  nowMs = 130_000;
  const fresh = agents.forTerm();
  expect([fresh.isOld, await fresh.answer]).toEqual([false, { readAtMs: 130_000 }]);
});

test('a standby reads the store once at a time, however often a silent leader commits', () => {
  const load = vi.fn(() => new Promise(() => undefined));
  const context = contextWith({ store: { load } });
  const loader = new Loader(context, new StandbyAgents(context));
  for (const revision of ['t 1', 't 2', 't 3']) loader.loadAhead(revision);
  expect(load).toHaveBeenCalledOnce();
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
