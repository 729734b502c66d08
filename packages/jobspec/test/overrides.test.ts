import { describe, expect, it } from 'vitest';
import { taskSpecOf } from '../src/index.js';
import { job, problemsOf } from './support.js';

const overridden = (fields, override) => taskSpecOf(job({ ...fields, overrides: { 0: override } }), 0);
const volumes = [{ hostPath: '/srv/db', containerPath: '/data', mode: 'rw' }];
const DOCKER = { type: 'docker', image: 'db:1', network: 'user', networkName: 'back', privileged: true, volumes };

describe("an override's container", () => {
  it.each([
    [{ image: 'db:2' }, { ...DOCKER, image: 'db:2' }],
    [{ forcePull: true }, { ...DOCKER, forcePull: true }],
    [{ volumes: [] }, { ...DOCKER, volumes: [] }],
    [{ network: 'user' }, DOCKER],
    [{ network: 'host' }, { ...DOCKER, network: 'host', networkName: undefined }],
    [{ type: 'mesos' }, { ...DOCKER, type: 'mesos', privileged: undefined }],
  ])('%j keeps the keys that can go with it', (container, expected) => {
    expect(overridden({ container: DOCKER }, { container }).container).toEqual(expected);
  });

  it("keeps the job's containerizer, unless it replaces the container", () => {
    const [fields, container] = [{ container: { type: 'mesos', volumes } }, { image: 'db:2' }];
    expect(overridden(fields, { container }).container).toEqual({ type: 'mesos', image: 'db:2', volumes });
    expect(overridden(fields, { container, replace: ['container'] }).container).toEqual({
      type: 'docker',
      ...container,
    });
  });

  it('gives the same JSON as a job that is written out, so that moving a key restarts nothing', () => {
    const { image, ...rest } = DOCKER;
    const merged = overridden({ container: { image: 'other', forcePull: true } }, { container: DOCKER });
    const plain = taskSpecOf(job({ container: { ...rest, image, forcePull: true } }));
    expect(JSON.stringify(merged)).toBe(JSON.stringify(plain));
  });
});

describe("an override's health check", () => {
  const HTTP = { http: { port: 80, path: '/up' }, interval: '5s' };

  it.each([
    [HTTP, { maxFailures: 9 }, { type: 'http', port: 80, path: '/up', maxFailures: 9 }],
    [HTTP, { http: { port: 81 } }, { type: 'http', port: 81, path: '/up' }],
    [HTTP, { http: { path: '/' } }, { type: 'http', port: 80, path: '/' }],
    [HTTP, { command: 'true' }, { type: 'command', command: 'true' }],
    [{ command: 'a', shareEnv: false }, { command: 'b' }, { type: 'command', command: 'b', shareEnv: false }],
    [{ command: 'a', shareEnv: false }, { tcp: { port: 80 } }, { type: 'tcp', port: 80 }],
  ])('over %j, %j keeps the timings and has one probe', (own, healthCheck, expected) => {
    const task = overridden({ healthCheck: { ...own, interval: '5s' } }, { healthCheck });
    expect(task.healthCheck).toEqual({ ...expected, intervalMs: 5000 });
  });
});

it("merges an override's executor, whose data has one spelling", () => {
  const fields = { executor: { name: 'runner', data: 'a' } };
  expect(overridden(fields, { executor: { name: 'b' } }).executor).toMatchObject({ name: 'b', dataBase64: 'YQ==' });
  const executor = { dataBase64: 'Yg==' };
  expect(overridden(fields, { executor }).executor).toEqual({ type: 'custom', name: 'runner', ...executor });
});

it('takes nothing from the job for the keys in replace', () => {
  const fields = { user: 'app', env: { A: 'a' }, container: DOCKER };
  expect(overridden(fields, { replace: ['user', 'env', 'container'], env: { B: 'b' } })).toEqual(
    taskSpecOf(job({ env: { B: 'b' } })),
  );
});

it.each([
  ['healthCheck.http.port', { healthCheck: { http: { path: '/' } } }],
  ['healthCheck', { healthCheck: { interval: '1s' } }],
  ['container.image', { container: { forcePull: true } }],
  ['command', { replace: ['command'] }],
  ['resources', { replace: ['resources'] }],
  ['replace[0]', { replace: ['volumes'] }],
])('refuses an override that leaves %s incomplete', (path, override) => {
  expect(problemsOf(() => overridden({}, override))).toMatchObject([{ path: `overrides.0.${path}` }]);
});
