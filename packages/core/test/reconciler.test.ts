import { describe, expect, it } from 'vitest';
import { Reconciler } from '@paceline/core';
import { runUntil, update } from './messages.js';

const tasks = (count) => Array.from({ length: count }, (_, index) => ({ taskId: `web-${index}-1`, agentId: 'S1' }));
const callsOf = (reconciler, fromMs, untilMs) =>
  runUntil(reconciler, (nowMs) => reconciler.takeCalls(nowMs), fromMs, untilMs);

describe('reconciliation', () => {
  it('names each task with its agent, and asks again with back-off about those that get no answer', () => {
    const reconciler = new Reconciler();
    const [answered, ignored] = tasks(2);
    reconciler.startRound([answered, ignored], 0);
    expect(reconciler.takeCalls(0)).toEqual([{ type: 'reconcile', tasks: [answered, ignored] }]);
    reconciler.noteUpdate(update(answered.taskId, 'TASK_RUNNING'));
    expect(callsOf(reconciler, 0, 60_000)).toEqual(
      [2000, 6000, 14_000, 30_000, 60_000].map((atMs) => ({ atMs, type: 'reconcile', tasks: [ignored] })),
    );
    reconciler.noteUpdate(update(ignored.taskId, 'TASK_UNKNOWN'));
    expect([reconciler.unanswered, reconciler.nextDueAtMs]).toEqual([0, Infinity]);
  });

  it('drops the old round when a new one starts', () => {
    const reconciler = new Reconciler();
    const [old, current] = tasks(2);
    reconciler.startRound([old], 0);
    reconciler.startRound([current], 0);
    expect(reconciler.takeCalls(0)).toEqual([{ type: 'reconcile', tasks: [current] }]);
  });

  it('asks about a launch that stays silent, and not about one that reports in time', () => {
    const reconciler = new Reconciler();
    const [silent, prompt] = tasks(2);
    reconciler.ask(silent, 5000);
    reconciler.ask(prompt, 5000);
    reconciler.noteUpdate(update(prompt.taskId, 'TASK_STARTING'));
    expect(callsOf(reconciler, 0, 5000)).toEqual([{ atMs: 5000, type: 'reconcile', tasks: [silent] }]);
  });

  it('sends an empty list, which asks for every task, only when told to, and once', () => {
    const reconciler = new Reconciler();
    reconciler.startRound([], 0);
    expect(reconciler.takeCalls(0)).toEqual([]);
    reconciler.askForAll();
    expect(callsOf(reconciler, 0, 60_000)).toEqual([{ atMs: 0, type: 'reconcile', tasks: [] }]);
  });

  it('spreads 50,000 tasks over two seconds, in calls of bounded size', () => {
    const reconciler = new Reconciler();
    reconciler.startRound(tasks(50_000), 0);
    const calls = callsOf(reconciler, 0, 1999);
    expect(calls.flatMap((call) => call.tasks)).toHaveLength(50_000);
    expect(Math.max(...calls.map((call) => call.tasks.length))).toBe(1000);
    expect(calls.at(-1).atMs).toBeGreaterThan(1800);
  });
});
