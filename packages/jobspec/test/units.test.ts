import { expect, it } from 'vitest';
import { policyOf, taskSpecOf } from '../src/index.js';
import { A_DURATION, A_SIZE, durationMs, formatDuration, roughDuration, sizeMiB } from '../src/units.js';
import { job, problemsOf } from './support.js';

it.each(Object.entries({ 0: 0, '50ms': 50, '1.5s': 1500, '1h30m': 5_400_000, '1m1ms': 60_001, '1w': 604_800_000 }))(
  'reads the duration %s, alone and in a job',
  (text, ms) => {
    expect(durationMs(text)).toBe(ms);
    expect(policyOf(job({ killDelay: text })).killDelayMs).toBe(ms);
  },
);

it.each(['', '5', '1h30', '-1s', '1 s', '1S', '.5s', '1y', '1e3s', '1s\n'])('refuses the duration %j', (text) => {
  expect(durationMs(text)).toBeNaN();
  for (const key of ['killDelay', 'timeLimit']) {
    expect(problemsOf(() => job({ [key]: text }))[0]!.message).toBe(`${key} must be ${A_DURATION}.`);
  }
});

it('stores every bare zero as 0s, and refuses it where time must pass', () => {
  for (const zero of [0, '0']) {
    expect(job({ killDelay: zero }).killDelay).toBe('0s');
    expect(() => job({ timeLimit: zero })).toThrow('must be at least 1ms');
  }
});

it.each(Object.entries({ 64: 64, '512k': 0.5, '512Mi': 512, '1.5 GB': 1536, '2GiB': 2048, '1t': 2 ** 20 }))(
  'reads the size %s, alone and in a job',
  (text, mebibytes) => {
    expect(sizeMiB(text)).toBe(mebibytes);
    expect(taskSpecOf(job({ resources: { mem: text } })).resources.mem).toBe(mebibytes);
  },
);

it.each(['', 'GiB', '2 gigs', '-1M', '5B'])('refuses the size %j', (text) => {
  expect(sizeMiB(text)).toBeNaN();
  expect(() => job({ resources: { mem: text } })).toThrow(`resources.mem must be ${A_SIZE}.`);
});

it.each([
  [0, '0s', '0s'],
  [1500, '1500ms', '1s'],
  [119_000, '119s', '119s'],
  [5_400_000, '90m', '90m'],
  [9_000_000, '150m', '2h'],
  [1_209_600_000, '14d', '14d'],
])('writes %i ms exactly as %s, and roughly as %s', (ms, exact, rough) => {
  expect([formatDuration(ms), roughDuration(ms)]).toEqual([exact, rough]);
});
