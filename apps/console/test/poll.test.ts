import { expect, onTestFinished, test, vi } from 'vitest';

vi.mock('../src/data/api.js', () => ({}));
// A plain import would bring the browser's types into the project that lints the Node code.
const { refresh, repeat } = await vi.importActual('../src/data/poll.js');

/** Returns when each step began. */
function poll(answerMs, restFactor, onLate?) {
  vi.useFakeTimers();
  vi.stubGlobal('document', new EventTarget());
  const startsMs = [];
  const step = () => {
    startsMs.push(performance.now());
    return new Promise((resolve) => setTimeout(resolve, answerMs));
  };
  const stop = repeat(step, restFactor, onLate);
  onTestFinished(() => {
    stop();
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });
  return startsMs;
}

test.each([
  [20, 9, [0, 1000, 2000, 3000]],
  [450, 0, [0, 1000, 2000, 3000]],
  [450, 9, [0, 1000, 6000, 11_000]],
  [5500, 9, [0, 6000, 17_000]],
])('an answer of %i ms with a rest factor of %i is asked for at %j', async (answerMs, factor, expected) => {
  const startsMs = poll(answerMs, factor);
  await vi.advanceTimersByTimeAsync(expected.at(-1));
  expect(startsMs).toEqual(expected);
});

test('a refresh waits for no rest, and is not lost while an answer is on its way', async () => {
  const startsMs = poll(450, 9);
  await vi.advanceTimersByTimeAsync(1500);
  refresh();
  refresh();
  await vi.advanceTimersByTimeAsync(1000);
  expect(startsMs).toEqual([0, 1000, 1500, 1950]);
});

test('a rest is not lateness, but a sleep of the machine is, as soon as the page is seen', async () => {
  const onLate = vi.fn();
  poll(450, 9, onLate);
  await vi.advanceTimersByTimeAsync(12_000);
  expect(onLate).not.toHaveBeenCalled();
  vi.setSystemTime(Date.now() + 3_600_000);
  document.dispatchEvent(new Event('visibilitychange'));
  expect(onLate).toHaveBeenCalledOnce();
});
