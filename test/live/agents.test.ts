import { expect, test } from 'vitest';
import { begin, eventually, idsOf, on, SYNC_OFTEN } from './story.js';

/** A cluster of two, with the one task of `web` on `home`. */
async function withOneTask(changes, options = {}) {
  const story = await begin({ agents: 2, ...options });
  await story.run(story.web(changes));
  const [task] = await story.tasks();
  const home = story.cluster.hosts.find(({ hostname }) => hostname === task.hostname)!;
  const taskNow = async () => (await story.tasks()).find(({ taskId }) => taskId === task.taskId);
  const modes = async () => {
    const { items } = await story.scheduler.get(`/v1/agents?search=${home.hostname}`);
    return items.map(({ mode }) => mode);
  };
  return { ...story, task, home, taskNow, modes };
}

test('the task of a partitioned agent is replaced, and killed when the agent returns', async () => {
  const { cluster, task, home, job, liveTasks, journal, runningInMesos } = await withOneTask({
    replaceUnreachableAfter: '200ms',
  });
  cluster.partition(home);
  await eventually(journal).toEqual(['listening', 'listening']);
  await eventually(job).toMatchObject({ counts: { healthy: 1 } });

  cluster.heal(home);
  await eventually(() => journal(task.taskId)).toEqual(['listening', 'signalled', 'stopped']);
  await eventually(liveTasks).toMatchObject([
    { health: 'healthy', hostname: expect.not.stringContaining(home.hostname) },
  ]);
  await eventually(runningInMesos).toEqual(idsOf(await liveTasks()));
});

test.each([
  ['is marked gone', ({ operate, task }) => operate('MARK_AGENT_GONE', { agent_id: { value: task.agentId } })],
  ['comes back under a new id', ({ cluster, home }) => cluster.reinstall(home)],
])('the tasks of an unreachable agent end when it %s', async (_name, loseForGood) => {
  const story = await withOneTask({ replaceUnreachableAfter: 'never' }, { args: SYNC_OFTEN });
  story.cluster.partition(story.home);
  await eventually(story.taskNow).toMatchObject({ state: 'unreachable', ended: false });
  await loseForGood(story);
  await eventually(story.taskNow).toMatchObject({
    state: 'lost',
    ended: true,
    health: expect.not.stringMatching(/^healthy/),
  });
  await eventually(story.job).toMatchObject({ counts: { healthy: 1, unreachable: 0 } });
  expect(await story.liveTasks()).toHaveLength(1);
});

test('the tasks of a registered agent end when a new one takes its address, and a drained agent is not up', async () => {
  const { cluster, home, taskNow, modes, scheduler, web, liveTasks, operate } = await withOneTask({});
  await cluster.reinstall(home);
  await eventually(taskNow).toMatchObject({ mesosState: 'TASK_LOST', ended: true });
  await scheduler.submit(web({ name: 'pinned', ...on(home) }));
  await eventually(() => liveTasks('pinned')).toMatchObject([{ health: 'healthy' }]);
  await eventually(modes).toEqual(['up']);

  const [{ agentId }] = await liveTasks('pinned');
  await operate('DRAIN_AGENT', { agent_id: { value: agentId } });
  await eventually(() => liveTasks('pinned')).toEqual([]);
  await eventually(modes).toEqual([expect.not.stringMatching(/^up$/)]);
});

test('maintenance moves a service that is slower than the offer timeout, and a cancelled window frees the host', async () => {
  const options = { offerTimeoutMs: 500, args: SYNC_OFTEN };
  const story = await withOneTask({ update: { minReady: '1500ms' } }, options);
  const { home, task, modes, scheduler, operate, web, tasks } = story;
  const machines = [{ hostname: home.hostname, ip: home.hostname }];
  const windows = [{ machine_ids: machines, unavailability: { start: { nanoseconds: (Date.now() + 600_000) * 1e6 } } }];
  const post = (schedule) => operate('UPDATE_MAINTENANCE_SCHEDULE', { schedule });

  await post({ windows });
  await eventually(tasks).toHaveLength(2);
  await scheduler.submit(web({ name: 'pinned', ...on(home) }));
  await post({ windows });
  await eventually(tasks).toMatchObject([
    { health: 'healthy', hostname: expect.not.stringContaining(home.hostname) },
    { taskId: task.taskId, state: 'killed' },
  ]);
  expect(await tasks('pinned')).toEqual([]);

  await post({});
  await eventually(modes).toEqual(['up']);
  await eventually(() => tasks('pinned')).toMatchObject([{ health: 'healthy' }]);

  await post({ windows });
  await operate('START_MAINTENANCE', { machines });
  await eventually(() => tasks('pinned')).toMatchObject([{ mesosState: 'TASK_LOST', ended: true }]);
  expect(await tasks()).toMatchObject([{ health: 'healthy' }, { state: 'killed' }]);
});
