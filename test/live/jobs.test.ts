import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { begin, eventually, idsOf, PROMPTLY, SMALL } from './story.js';

test('a service with a health check is updated, rolls back from a bad version, and is rolled back by hand', async () => {
  const { scheduler, paceline, run, web, job, liveTasks, runningInMesos } = await begin({ agents: 2 });
  const greetings = async () => {
    const tasks = (await liveTasks()).filter(({ state }) => state === 'running');
    return Promise.all(tasks.map(async ({ ports }) => (await fetch(`http://127.0.0.1:${ports[0]}`)).text()));
  };
  await run(web({ instances: 2, env: { GREETING: 'one' } }));
  expect(await greetings()).toEqual(['one', 'one']);
  await run(web({ env: { GREETING: 'two' }, update: { maxSurge: 2, minReady: '100ms' } }));
  expect(await greetings()).toEqual(['two', 'two']);

  const healthy = idsOf(await liveTasks());
  const healthCheck = { ...web().healthCheck, gracePeriod: '0s', maxFailures: 2 };
  await run(web({ env: { STATUS: '500' }, healthCheck, update: { maxFailures: 1 } }), 4);
  await eventually(job).toMatchObject({ status: 'running', rollout: { kind: 'rollback', state: 'done' } });
  await eventually(runningInMesos).toEqual(healthy);

  await paceline(['rollback', 'web', '1', '--wait']);
  expect(await greetings()).toEqual(['one', 'one']);
  expect((await scheduler.get('/v1/jobs/web')).counts).toMatchObject({ healthy: 2 });
});

test('a task whose user the agent lacks is a failure, with back-off and the message of Mesos', async () => {
  const { scheduler, paceline, run, web, job, tasks } = await begin();
  await run(web());
  const [first] = await tasks();
  await run(web({ user: 'no-such-user', update: { maxFailures: 1 } }), 4);
  await eventually(job).toMatchObject({ rollout: { kind: 'rollback', state: 'done' } });
  expect(await tasks()).toMatchObject([
    {
      mesosState: 'TASK_DROPPED',
      reason: expect.stringContaining('EXECUTOR_TERMINATED'),
      message: expect.stringMatching(/^Failed to create executor directory .*: No such user 'no-such-user'$/),
    },
    { taskId: first.taskId, state: 'running' },
  ]);

  await scheduler.submit(web({ name: 'new', instances: 2, user: 'no-such-user', backoff: { initial: '5m' } }));
  await eventually(() => tasks('new')).toMatchObject([{ ended: true }, { ended: true }]);
  expect(await paceline(['status', 'new'])).toContain("No such user 'no-such-user'");
  expect(await tasks('new')).toHaveLength(2);
});

test("a command check sees the task's variables unless shareEnv is false, and the master shows no value", async () => {
  const { cluster, scheduler, job } = await begin();
  const seenBy = async (name, shareEnv) => {
    const file = join(cluster.dir, name);
    const healthCheck = {
      command: `echo "\${PASSWORD-unset} \${PELOTON_JOB_ID-unset}" >> '${file}'`,
      shareEnv,
      ...PROMPTLY,
    };
    await scheduler.submit({
      name,
      resources: SMALL,
      command: 'sleep 600',
      env: { PASSWORD: 'swordfish' },
      healthCheck,
    });
    await eventually(() => job(name)).toMatchObject({ counts: { healthy: 1 } });
    return readFileSync(file, 'utf8').split('\n')[0];
  };
  expect(await Promise.all([seenBy('shared', true), seenBy('apart', false)])).toEqual([
    'swordfish shared',
    'unset unset',
  ]);
  const state = await cluster.publicState();
  expect(state).toContain('${PASSWORD-unset}');
  expect(state).not.toContain('swordfish');
});

test.each(['0', '1'])('with %s workers, the master counts every ack of a batch job as valid', async (workers) => {
  const story = await begin({ args: ['--workers', workers] });
  await story.run({ name: 'many', kind: 'batch', instances: 24, resources: SMALL, command: 'true' });
  // An agent sends a task's next update only once the last one has been acknowledged with the right uuid.
  await eventually(() => story.cluster.acks()).toEqual({ valid: 3 * 24, invalid: 0 });
});
