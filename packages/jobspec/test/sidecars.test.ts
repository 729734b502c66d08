import { expect, it } from 'vitest';
import { formatJob, parseJob, redactJob, taskDigests, taskSpecOf, validateJob } from '../src/index.js';

const PROXY = { name: 'proxy', resources: { cpus: 0.5 }, command: 'proxy' };
const pod = (fields = {}, ofProxy = {}) =>
  validateJob({
    name: 'web',
    resources: { cpus: 1 },
    command: 'serve',
    sidecars: [{ ...PROXY, ...ofProxy }],
    ...fields,
  });

it('resolves a sidecar as it does a task', () => {
  const job = pod(
    { sharedDirs: ['logs'] },
    { killGracePeriod: '2s', container: { image: 'envoy' }, launchEnv: { AT: 'instance' } },
  );
  expect(taskSpecOf(job).sidecars).toEqual([
    {
      ...PROXY,
      resources: { cpus: 0.5, mem: 128 },
      killGracePeriodMs: 2000,
      container: { image: 'envoy' },
      launchEnv: { AT: 'instance' },
    },
  ]);
  expect(parseJob(formatJob(job))).toEqual(job);
});

it("gives a sidecar its firing's time", () => {
  const job = pod({ kind: 'batch', schedule: { every: '1h' } }, { launchEnv: { AT: 'scheduledTime' } });
  expect(taskSpecOf(job, 0, 'noon').sidecars?.[0]?.env).toEqual({ AT: 'noon' });
});

it("hides a sidecar's variables and logins from readers", () => {
  const sidecars = [{ ...PROXY, env: { KEY: 'hush' }, uris: ['https://me:hush@host/file'] }];
  expect(JSON.stringify(redactJob(pod({ sidecars, overrides: { 0: { sidecars } } })))).not.toContain('hush');
});

it('makes another task of a changed sidecar, and not of a default that is written out', () => {
  const digest = (...given: Parameters<typeof pod>) => taskDigests(pod(...given))();
  expect(digest({ executorResources: { mem: 32 } }, { container: undefined })).toBe(digest());
  expect(new Set([digest(), digest({}, { env: { A: 'b' } }), digest({ executorResources: { mem: 64 } })]).size).toBe(3);
});

it('lets an override replace the sidecars, or have none', () => {
  const job = pod({
    sharedDirs: ['logs'],
    overrides: { 0: { sidecars: [] }, 1: { sidecars: [{ ...PROXY, name: 'other' }] } },
  });
  const plain = pod({ sidecars: undefined });
  expect(taskSpecOf(job, 0)).toEqual(taskSpecOf(plain));
  expect(taskDigests(job)(0)).toBe(taskDigests(plain)());
  expect(taskSpecOf(job, 1)).toMatchObject({ sidecars: [{ name: 'other' }], sharedDirs: ['logs'] });
});

it.each([
  [{ container: { image: 'a' } }, {}, 'container.type must be "mesos" with sidecars'],
  [{}, { container: { type: 'docker', image: 'a' } }, 'sidecars[0].container.type must be "mesos"'],
  [{ executor: {} }, {}, 'executor cannot go with sidecars'],
  [{ overrides: { 1: { executor: {} } } }, {}, 'overrides.1.executor cannot go with sidecars'],
  [{ sidecars: [PROXY, PROXY] }, {}, 'sidecars[1].name is used twice'],
  [{ sidecars: Array.from({ length: 17 }, (_, at) => ({ ...PROXY, name: `s${at}` })) }, {}, 'at most 16'],
  [{}, { timeLimit: '1m' }, 'sidecars[0].timeLimit'],
  [{}, { revocable: true }, 'sidecars[0].revocable'],
  [{}, { container: { network: 'bridge' } }, 'sidecars[0].container.network'],
  [{}, { command: undefined }, 'sidecars[0].command is missing'],
  [{}, { secrets: [{ name: 'key', file: 'key' }] }, 'sidecars[0].secrets[0].file is refused'],
  [{ ports: [{ name: 'http' }] }, { ports: [{ name: 'http' }] }, 'sidecars[0].ports[0].name is already used'],
  [{ executorResources: { cpus: 0.001 } }, {}, 'executorResources.cpus must be at least 0.01'],
  [{ sharedDirs: ['/var/log'] }, {}, 'sharedDirs[0] can be absolute only if'],
  [{ sharedDirs: ['stdout'] }, {}, 'sharedDirs[0] is a name that Mesos uses'],
  [{ sidecars: undefined, sharedDirs: ['logs'] }, {}, 'sharedDirs applies only to a job with sidecars'],
])('refuses %j with a sidecar that has %j', (fields, ofProxy, message) => {
  expect(() => pod(fields, ofProxy)).toThrow(message);
});
