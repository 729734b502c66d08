import { expect, it } from 'vitest';
import { FailureProtection } from '../src/index.js';

const failure = (job, agent, atMs = 0) => ({
  job: `job-${job}`,
  agentId: `agent-${agent}`,
  hostname: 'shared-hostname',
  taskId: `task-${atMs}`,
  reason: 'REASON_CONTAINER_LAUNCH_FAILED',
  message: undefined,
  atMs,
});

/** Which failure, counted from 1, was the first to trip it. 0 for none. */
function tripsAt(protection, { failures, jobs = 3, agents = 3 }) {
  const trips = Array.from({ length: failures }, (_, n) => protection.recordFailedStart(failure(n % jobs, n % agents)));
  return trips.indexOf(true) + 1;
}

it('trips at the threshold, over three jobs and three agents', () => {
  const protection = new FailureProtection(10);
  expect(tripsAt(protection, { failures: 10 })).toBe(10);
  expect(protection.failures).toHaveLength(10);
});

it.each([
  [1, 50],
  [2, 50],
  [50, 2],
])('does not trip for %d jobs on %d agents', (jobs, agents) => {
  expect(tripsAt(new FailureProtection(10), { failures: 200, jobs, agents })).toBe(0);
});

it('is off at 0, and takes a new threshold', () => {
  const protection = new FailureProtection(0);
  expect(tripsAt(protection, { failures: 100 })).toBe(0);
  protection.threshold = 105;
  expect(tripsAt(protection, { failures: 10 })).toBe(5);
});

it.each(['recordGoodStart', 'reset'])('forgets the count and the spread at %s', (method) => {
  const protection = new FailureProtection(10);
  tripsAt(protection, { failures: 9 });
  protection[method]();
  expect(protection.failures).toEqual([]);
  expect(tripsAt(protection, { failures: 10 })).toBe(10);
  protection[method]();
  expect(tripsAt(protection, { failures: 20, jobs: 1 })).toBe(0);
  protection[method]();
  expect(tripsAt(protection, { failures: 20, agents: 1 })).toBe(0);
});

it('keeps few failures, yet among them the jobs and agents that tripped it', () => {
  const protection = new FailureProtection(10);
  protection.recordFailedStart(failure('a', 'x', 1));
  protection.recordFailedStart(failure('b', 'y', 2));
  for (let atMs = 3; atMs < 5000; atMs++) protection.recordFailedStart(failure('a', 'z', atMs));
  expect(protection.recordFailedStart(failure('c', 'z', 5000))).toBe(true);
  const latest = Array.from({ length: 17 }, (_, n) => 4984 + n);
  expect(protection.failures.map(({ atMs }) => atMs)).toEqual([1, 2, 3, ...latest]);
});
