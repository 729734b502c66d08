import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Timers } from '../src/clock.js';

const plainClock = {
  wallMs: () => Date.now(),
  setTimer(delayMs: number, run: () => void) {
    const timer = setTimeout(run, delayMs);
    return () => clearTimeout(timer);
  },
};

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const plans = fc.array(fc.record({ delayMs: fc.nat(5), cancels: fc.option(fc.nat(20)), isCancelled: fc.boolean() }), {
  maxLength: 20,
});

test('timers that share a millisecond fire and are cancelled as separate ones would be', () => {
  fc.assert(
    fc.property(plans, (plan) => {
      const [shared, separate] = [new Timers(plainClock), plainClock].map((clock) => {
        const startMs = Date.now();
        const fired: number[][] = [];
        const cancels = plan.map(({ delayMs, cancels: other }, index) =>
          clock.setTimer(delayMs, () => {
            fired.push([index, Date.now() - startMs]);
            if (other !== null) cancels[other]?.();
          }),
        );
        plan.forEach(({ isCancelled }, index) => isCancelled && cancels[index]!());
        vi.advanceTimersByTime(10);
        return fired;
      });
      expect(shared).toEqual(separate);
    }),
    { seed: 1 },
  );
});

test('nothing is left with the clock once every timer is cancelled, or all are closed', () => {
  const timers = new Timers(plainClock);
  const run = vi.fn();
  for (const cancel of [timers.setTimer(5, run), timers.setTimer(5, run)]) cancel();
  expect(vi.getTimerCount()).toBe(0);
  timers.setTimer(1, () => timers.close());
  timers.setTimer(1, run);
  timers.setTimer(9, run);
  vi.advanceTimersByTime(1);
  expect(vi.getTimerCount()).toBe(0);
  expect(run).not.toHaveBeenCalled();
});
