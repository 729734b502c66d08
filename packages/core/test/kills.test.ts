import { describe, expect, it } from 'vitest';
import { KillTracker, Pace, Reconciler } from '@paceline/core';
import { runUntil, update } from './messages.js';

const TASK = { taskId: 'web-0-1', agentId: 'S1' };
const callsOf = (kills, fromMs, untilMs) => runUntil(kills, (nowMs) => kills.takeCalls(nowMs), fromMs, untilMs);

function afterFirstKill() {
  const kills = new KillTracker();
  kills.kill(TASK, 0);
  expect(kills.takeCalls(0)).toEqual([{ type: 'kill', taskId: 'web-0-1', agentId: 'S1' }]);
  return kills;
}

describe('a kill', () => {
  it('names the task and its agent, and is repeated with a capped back-off', () => {
    const seconds = callsOf(afterFirstKill(), 0, 100_000).map(({ atMs }) => atMs / 1000);
    expect(seconds).toEqual([2, 6, 14, 30, 60, 90]);
  });

  it('keeps its schedule when it is asked for again, or the task only says that it is dying', () => {
    const kills = afterFirstKill();
    kills.kill(TASK, 100);
    kills.noteUpdate(update(TASK.taskId, 'TASK_KILLING'), 200);
    expect(callsOf(kills, 200, 2000)).toMatchObject([{ atMs: 2000 }]);
  });

  it.each(['TASK_KILLED', 'TASK_FINISHED', 'TASK_FAILED', 'TASK_GONE'])('ends with %s', (state) => {
    const kills = afterFirstKill();
    kills.noteUpdate(update(TASK.taskId, state), 100);
    expect([kills.nextDueAtMs, kills.takeCalls(60_000)]).toEqual([Infinity, []]);
  });

  it.each(['TASK_UNREACHABLE', 'TASK_LOST', 'TASK_UNKNOWN'])(
    'is parked by %s, and sent when the task returns',
    (state) => {
      const kills = afterFirstKill();
      kills.noteUpdate(update(TASK.taskId, state), 100);
      kills.kill(TASK, 200);
      expect(kills.takeCalls(500_000)).toEqual([]);
      kills.noteUpdate(update(TASK.taskId, 'TASK_RUNNING'), 600_000);
      expect(kills.takeCalls(600_000)).toEqual([{ type: 'kill', ...TASK }]);
    },
  );

  it('can be forgotten while it is parked', () => {
    const kills = afterFirstKill();
    kills.noteUpdate(update(TASK.taskId, 'TASK_UNREACHABLE'), 100);
    kills.forget(TASK.taskId);
    kills.noteUpdate(update(TASK.taskId, 'TASK_RUNNING'), 200);
    expect(kills.takeCalls(60_000)).toEqual([]);
  });
});

describe('thousands of kills', () => {
  function stopping(count) {
    const kills = new KillTracker({ perSecond: 1000 });
    for (let index = 0; index < count; index++) kills.kill({ taskId: `web-${index}-1`, agentId: 'S1' }, 0);
    return kills;
  }

  it('are paced, and each is sent once before any is repeated', () => {
    const calls = callsOf(stopping(5000), 0, 6000);
    expect(calls.filter(({ atMs }) => atMs <= 1000)).toHaveLength(1101);
    expect(new Set(calls.slice(0, 5000).map(({ taskId }) => taskId)).size).toBe(5000);
  });

  it("follow a new rate and the caller's limit", () => {
    const kills = stopping(5000);
    kills.setRate(Infinity);
    expect(kills.takeCalls(0, 10)).toHaveLength(10);
    expect(kills.takeCalls(0)).toHaveLength(4990);
  });
});

describe.each(['perSecond', 'firstRetryMs', 'maxRetryMs'])('the option %s', (name) => {
  it('has its default when it is undefined', () => {
    const [given, plain] = [new KillTracker({ [name]: undefined }), new KillTracker()];
    for (const kills of [given, plain]) kills.kill(TASK, 0);
    expect(callsOf(given, 0, 100_000)).toEqual(callsOf(plain, 0, 100_000));
  });

  it.each([0, -1, NaN])('is refused when it is %d', (value) => {
    expect(() => new KillTracker({ [name]: value })).toThrow(`${name} must be a number above 0`);
    expect(() => new Reconciler({ [name]: value })).toThrow(RangeError);
  });
});

it.each([0, NaN, undefined])('refuses a rate of %s, which would stop all work', (rate) => {
  expect(() => new KillTracker().setRate(rate)).toThrow(RangeError);
  expect(() => new Pace(rate)).toThrow(RangeError);
});
