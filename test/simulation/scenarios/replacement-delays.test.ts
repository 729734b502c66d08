import { expect, test } from 'vitest';
import { World } from '../world/world.js';

test('a changed replaceUnreachableAfter holds for tasks that are already unreachable', async () => {
  const world = await World.start();
  await world.deploy({ replaceUnreachableAfter: 'never' });
  world.mesos.partition(world.mesos.runningTasks()[0]!.hostname);
  await world.run(60_000);
  await world.submit({ replaceUnreachableAfter: '10s' });
  await world.run(15_000);
  expect(world.views.job('web').counts.ready, world.views.why('web').reasons.join(' ')).toBe(1);
});

test('a partition spends no retry: the batch task is replaced, and goes on if it returns', async () => {
  const world = await World.start();
  await world.submit({ kind: 'batch', command: 'sleep 600', retries: 0, replaceUnreachableAfter: '30s' });
  await world.run(5000);
  const { hostname, taskId } = world.mesos.runningTasks()[0]!;
  world.mesos.partition(hostname);
  await world.run(5000);
  expect(world.views.why('web').reasons.join(' ')).toContain('will be replaced');
  await world.run(60_000);
  expect(world.launched).toHaveLength(2);
  world.mesos.heal(hostname);
  await world.run(30_000);
  expect(world.mesos.runningTasks()).toMatchObject([{ taskId }]);
  await world.until(() => world.views.job('web').status === 'succeeded', 600_000);
});

test('an instance is launched when its back-off ends, though its task returned, ran well and was stopped', async () => {
  const world = await World.start();
  await world.deploy({ backoff: { initial: '10m', max: '10m' } });
  const { hostname } = world.mesos.runningTasks()[0]!;
  world.mesos.partition(hostname);
  await world.run(40_000);
  world.mesos.heal(hostname);
  await world.run(90_000);
  await world.change((commands) => commands.requestFleet('STOP_REQUESTED'));
  await world.until(() => world.views.overview().liveTasks === 0);
  await world.change((commands) => commands.moveFleet('STOP_REQUESTED', 'RUNNING', new Date()));
  await world.until(() => world.views.job('web').counts.ready === 1, 600_000);
  expect(world.launched).toHaveLength(2);
});

test('a task that was healthy for long before its health check ended it starts the back-off afresh', async () => {
  const world = await World.start({ settings: { reconcileIntervalMs: 60_000 } });
  await world.deploy({ ports: [{ name: 'http' }], healthCheck: { tcp: { port: 'http' }, delay: '1s' } });
  const delaysSeconds = [];
  for (let round = 1; round <= 6; round++) {
    await world.run(130_000);
    const { taskId, agentId } = world.launched.at(-1)!;
    for (const state of ['TASK_RUNNING', 'TASK_KILLING', 'TASK_KILLED']) {
      world.leader!.link.inject({ type: 'update', update: { taskId, agentId, state, healthy: false } as never });
    }
    const endedAtMs = world.time.nowMs;
    await world.until(() => world.launched.length > round);
    delaysSeconds.push(Math.round((world.time.nowMs - endedAtMs) / 1000));
  }
  expect(Math.max(...delaysSeconds), String(delaysSeconds)).toBeLessThanOrEqual(2);
});
