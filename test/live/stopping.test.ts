import { expect, test } from 'vitest';
import { begin, SERVER } from './story.js';

/** Longer than the second for which the command executor outlives a task's first process. */
const env = { STOP_MS: '1300' };
const GRACEFUL = ['listening', 'signalled', 'stopped'];

test.each([
  ['simple', `${SERVER} --port $PORT`],
  ['compound', `cd . && ${SERVER} | cat; echo over`],
])(
  'a %s command gets its grace period, and its port is not used again before it has stopped',
  async (_kind, command) => {
    const { cluster, paceline, run, web, tasks, journal } = await begin();
    const ports = [{ name: 'http', env: 'PORT', port: cluster.hosts[0].firstPort }];
    await run(web({ command, env, ports, update: { maxSurge: 0, minReady: '100ms' } }));
    await paceline(['restart', 'web', '--wait']);
    expect(journal()).toEqual([...GRACEFUL, 'listening']);
    expect(await tasks()).toMatchObject([{ state: 'running' }, { state: 'killed' }]);
  },
);

test('a command that outlasts its grace period is killed', async () => {
  const { paceline, run, web, tasks, journal } = await begin();
  await run(web({ command: `true && ${SERVER}; true`, env: { STOP_MS: '600000' }, killGracePeriod: '1s' }));
  await paceline(['stop', 'web', '--wait']);
  expect(journal()).toEqual(['listening', 'signalled']);
  await expect(fetch(`http://127.0.0.1:${(await tasks())[0].ports[0]}`)).rejects.toMatchObject({
    cause: { code: 'ECONNREFUSED' },
  });
});

test('a task at its time limit gets its grace period, and fails', async () => {
  const { run, web, job, journal } = await begin();
  const { resources, command, ports, launchEnv, env: variables } = web({ env });
  await run({ name: 'work', kind: 'batch', resources, command, ports, launchEnv, env: variables, timeLimit: '2s' }, 4);
  expect(journal()).toEqual(GRACEFUL);
  expect(await job('work')).toMatchObject({ status: 'failed', counts: { failed: 1 } });
});
