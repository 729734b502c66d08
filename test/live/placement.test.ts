import { expect, test } from 'vitest';
import { begin, eventually, SMALL, SYNC_OFTEN } from './story.js';

const sleeper = (name, changes) => ({ name, resources: SMALL, command: 'sleep 600', ...changes });

test("work stays in the master's region unless it asks for another", async () => {
  const { cluster, scheduler, tasks } = await begin({ agents: 2, regions: ['near', 'far'] });
  const [near, far] = cluster.hosts.map(({ hostname }) => ({ hostname, state: 'running' }));
  await scheduler.submit(sleeper('home', { instances: 2, constraints: [['hostname', 'UNIQUE']] }));
  await scheduler.submit(sleeper('away', { constraints: [['@region', 'IS', 'far']] }));
  await eventually(() => tasks('away')).toMatchObject([far]);
  await eventually(() => tasks('home')).toMatchObject([near]);
});

test("why names a quota, and another role's reservation is not capacity", async () => {
  const options = {
    reserved: 'cpus(other):4',
    quota: { role: 'prod', cpus: 1 },
    args: ['--role', 'prod', ...SYNC_OFTEN],
  };
  const { scheduler, job } = await begin(options);
  const why = async (name) => (await scheduler.get(`/v1/jobs/${name}/why`)).reasons.join('\n');
  await scheduler.submit(sleeper('capped', { instances: 2, resources: { cpus: 1, mem: 64 } }));
  await eventually(() => job('capped')).toMatchObject({ counts: { running: 1, pending: 1 } });
  await eventually(() => why('capped')).toContain('quota');
  expect((await scheduler.get('/v1/agents')).items).toMatchObject([{ capacity: { scalars: { cpus: 2 } } }]);
});

test('a reservation that the master does not show is used, and stays in the capacity', async () => {
  const args = ['--role', 'prod', ...SYNC_OFTEN];
  const { scheduler, run, operate } = await begin({ reserved: 'cpus(prod):4', hiddenRole: 'prod', args });
  expect(JSON.stringify(await operate('GET_AGENTS'))).not.toContain('prod');
  const large = { kind: 'batch', resources: { cpus: 5, mem: 64 } };
  // The first outlasts a reading of the agent list.
  await run(sleeper('first', { ...large, command: 'sleep 1.2' }));
  expect((await scheduler.get('/v1/agents')).items).toMatchObject([{ capacity: { scalars: { cpus: 6 } } }]);
  await run(sleeper('second', { ...large, command: 'true' }));
});
