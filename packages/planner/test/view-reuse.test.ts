import { expect, test } from 'vitest';
import { resourcesView } from '../src/views/agents.js';
import { taskView } from '../src/views/tasks.js';

test('each task shows its own times, whichever were shown before it', () => {
  const timesMs = [0, 1, 1_700_000_000_000];
  const pairs = timesMs.flatMap((launchedAtMs) => timesMs.map((sinceMs) => [launchedAtMs, sinceMs]));
  for (const [launchedAtMs, sinceMs] of pairs.flatMap((first) => pairs.flatMap((second) => [first, second]))) {
    const record = { job: 'web', instance: 0, run: 1, version: 1, launchedAtMs, status: { sinceMs } };
    expect(taskView(record as never)).toMatchObject({
      launchedAt: new Date(launchedAtMs).toISOString(),
      since: new Date(sinceMs).toISOString(),
    });
  }
});

test('each total shows its own resources, however often it is shown', () => {
  const totals = [500, 2000].map((milli) => ({
    scalarsMilli: new Map([['cpus', milli]]),
    revocableCpusMilli: 0,
    ports: [],
  }));
  expect([...totals, ...totals].map((total) => resourcesView(total).scalars.cpus)).toEqual([0.5, 2, 0.5, 2]);
});
