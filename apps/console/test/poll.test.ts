import { expect, onTestFinished, test, vi } from 'vitest';

vi.mock('../src/data/api.js', () => ({}));
// A plain import would bring the browser's types into the project that lints the Node code.
const { refresh, repeat } = await vi.importActual('../src/data/poll.js');

/** Returns when each step began. */
function poll(answerMs, restFactor) {
  vi.useFakeTimers();
  vi.stubGlobal('document', new EventTarget());
  const startsMs = [];
  const step = () => {
    startsMs.push(performance.now());
    return new Promise((resolve) => setTimeout(resolve, answerMs));
  };
  const stop = repeat(step, restFactor);
  onTestFinished(() => {
    stop();
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });
  return startsMs;
}

test.each([
  [20, 9, 1000],
  [450, 0, 1000],
  [450, 9, 5000],
  [9500, 9, 40_000],
])('an answer of %i ms with a rest factor of %i is asked for every %i ms', async (answerMs, factor, everyMs) => {
  const startsMs = poll(answerMs, factor);
  await vi.advanceTimersByTimeAsync(2 * everyMs);
  expect(startsMs).toEqual([0, everyMs, 2 * everyMs]);
});

test('a refresh does not wait for the rest to end', async () => {
  const startsMs = poll(450, 9);
  await vi.advanceTimersByTimeAsync(500);
  refresh();
  expect(startsMs).toEqual([0, 500]);
});
