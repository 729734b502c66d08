import { describe, expect, it } from 'vitest';
import { diffJobs, overriddenInstances, policyOf, redactJob, taskSpecOf } from '../src/index.js';
import { job, problemsOf } from './support.js';

const docker = (fields = {}) => ({ container: { image: 'app', ...fields } });

describe('validation', () => {
  it.each([
    ['name', { name: 'prod/web' }],
    ['name', { name: 'a'.repeat(129) }],
    ['instances', { instances: 1_000_001 }],
    ['instances', { instances: 1.5 }],
    ['resources', { resources: { mem: 0 } }],
    ['resources.cpus', { resources: { cpus: 0, mem: 1 } }],
    ['resources.cpus', { resources: { cpus: 0.0001 } }],
    ['resources.mem', { resources: { mem: '2 gigs' } }],
    ['resources.gpus', { resources: { gpus: 0.5 } }],
    ['resources.memory', { resources: { cpus: 1, memory: 1 } }],
    ['resources.ports', { resources: { cpus: 1, ports: 1 } }],
    ['command', { command: undefined }],
    ['args', { args: ['x'] }],
    ['env["A=B"]', { env: { 'A=B': 'x' } }],
    ['env.A', { env: { A: 'a\0b' } }],
    [
      'ports[1].port',
      {
        ports: [
          { name: 'a', port: 80 },
          { name: 'b', port: 80 },
        ],
      },
    ],
    [
      'ports[1].env',
      {
        ports: [
          { name: 'a', env: 'P' },
          { name: 'b', env: ['P'] },
        ],
      },
    ],
    ['ports[0].containerPort', { ports: [{ name: 'a', containerPort: 80 }] }],
    ['container.networkName', docker({ network: 'user' })],
    ['container.privileged', docker({ type: 'mesos', privileged: true })],
    ['container.parameters[0].key', docker({ parameters: [{ key: 'name', value: 'x' }] })],
    ['executor.type', { executor: { type: 'default' } }],
    ['healthCheck', { healthCheck: { command: 'x', tcp: { port: 1 } } }],
    ['healthCheck.http.port', { healthCheck: { http: { port: 'http' } } }],
    ['healthCheck.maxFailures', { healthCheck: { command: 'x', maxFailures: 0 } }],
    ['retries', { kind: 'batch', retries: 51 }],
    ['retries', { retries: 1 }],
    ['update', { kind: 'batch', update: { maxSurge: 1 } }],
    ['update.maxSurge', { update: { maxSurge: 0, maxUnavailable: '0%' } }],
    ['update.minReady', { update: { minReady: '1h' } }],
    ['constraints[0]', { constraints: [['rack', 'MAX_PER']] }],
    ['constraints[0]', { constraints: [['rack', 'LIKE', '(?=x)']] }],
    ['constraints[0]', { constraints: [['rack', 'LIKE', '(abcdefghijklmnop){1000}']] }],
    ['constraints[0]', { constraints: [['rack', 'LIKE', '(a{1000})'.repeat(400)]] }],
    ['constraints[0]', { constraints: [['rack', 'LIKE', String.raw`(?i)[B-\x{1e900}]`]] }],
    ['overrides.0-9999', { description: 'x'.repeat(10_000), overrides: { '0-9999': {} } }],
    ['constraints[0]', { constraints: [['@rack', 'UNIQUE']] }],
    ['overrides.2-3', { overrides: { '0-2': {}, '2-3': {} } }],
    ['overrides.0-10000', { overrides: { '0-10000': {} } }],
    [
      'overrides.0.healthCheck.tcp.port',
      { ports: [{ name: 'a' }], healthCheck: { tcp: { port: 'a' } }, overrides: { 0: { ports: [] } } },
    ],
  ])('refuses a bad %s (%#)', (path, fields) => {
    expect(problemsOf(() => job(fields)).map((problem) => problem.path)).toEqual([path]);
  });
});

describe('the task', () => {
  it('has everything that the builder can do', () => {
    const passed = {
      revocable: true,
      user: 'app',
      env: { A: 'b' },
      launchEnv: { HOST: 'hostname' },
      labels: { team: 'x' },
      container: { type: 'docker', image: 'app', network: 'bridge', parameters: [{ key: 'init', value: 'true' }] },
    };
    const port = { name: 'dns', port: 53, containerPort: 5353, protocol: 'udp,tcp', labels: { a: 'b' } };
    const spec = job({
      ...passed,
      resources: { cpus: 0.5, mem: '1.5GiB', disk: '512Mi', gpus: 0, fpga: 2 },
      uris: ['a.tgz', { uri: 'b', executable: true }],
      ports: [{ ...port, env: 'PORT', servicePort: 10_053 }],
      executor: { name: 'thermos', data: 'é' },
      healthCheck: { command: 'ok', shareEnv: false, delay: '1.5s', interval: '1m30s', maxFailures: 'never' },
      killGracePeriod: '500ms',
      timeLimit: '1d',
    });
    expect(taskSpecOf(spec)).toEqual({
      ...passed,
      command: './serve',
      resources: { cpus: 0.5, mem: 1536, disk: 512, fpga: 2 },
      uris: [{ uri: 'a.tgz' }, { uri: 'b', executable: true }],
      ports: [{ ...port, env: ['PORT'] }],
      executor: { type: 'custom', name: 'thermos', dataBase64: 'w6k=' },
      healthCheck: {
        type: 'command',
        command: 'ok',
        shareEnv: false,
        delayMs: 1500,
        intervalMs: 90_000,
        maxFailures: 2 ** 32 - 1,
      },
      killGracePeriodMs: 500,
      timeLimitMs: 86_400_000,
    });
  });

  it('does not change with the order of keys, the spelling of amounts, or what only the scheduler reads', () => {
    const a = job({
      resources: { mem: 1024, cpus: 1 },
      env: { A: '1', B: '2' },
      killGracePeriod: '60s',
      ports: [{ name: 'p' }],
    });
    const b = job({
      resources: { cpus: 1, mem: '1GiB', disk: 0 },
      env: { B: '2', A: '1' },
      killGracePeriod: '1m',
      ports: [{ servicePort: 80, name: 'p' }],
      instances: 9,
      priority: 3,
    });
    expect(JSON.stringify(taskSpecOf(a))).toBe(JSON.stringify(taskSpecOf(b)));
  });

  it("merges an override's maps and replaces its other fields", () => {
    const spec = job({
      ...docker(),
      env: { A: '1', B: '1' },
      healthCheck: { command: 'ok' },
      overrides: { '10,2-3': { env: { B: '2' }, resources: { mem: 256 } }, 0: { args: ['x'], healthCheck: false } },
    });
    expect(overriddenInstances(spec)).toEqual([0, 2, 3, 10]);
    expect(taskSpecOf(spec, 3)).toEqual({
      ...taskSpecOf(spec),
      env: { A: '1', B: '2' },
      resources: { cpus: 1, mem: 256 },
    });
    expect(taskSpecOf(spec, 0)).toEqual({
      ...taskSpecOf(spec),
      args: ['x'],
      command: undefined,
      healthCheck: undefined,
    });
    expect(taskSpecOf(spec, 1)).toEqual(taskSpecOf(spec));
  });
});

describe('the policy', () => {
  it('has defaults', () => {
    expect(policyOf(job({ ports: [{ name: 'http' }] }))).toMatchObject({
      priority: 0,
      placement: 'spread',
      constraints: [],
      retries: 0,
      backoff: { initialMs: 1000, factor: 2, maxMs: 300_000 },
      update: {
        maxSurge: 1,
        maxUnavailable: 0,
        surgesApart: true,
        inPlaceWhenApart: true,
        inPlaceWhenFull: true,
        minReadyMs: 1000,
        deadlineMs: 600_000,
        maxFailures: 3,
        autoRollback: true,
      },
      replaceUnreachableAfterMs: 30_000,
      killDelayMs: 2000,
    });
    expect(policyOf(job({ kind: 'batch' }))).toMatchObject({ placement: 'pack', killDelayMs: 0 });
    expect(policyOf(job({ replaceUnreachableAfter: 'never' })).replaceUnreachableAfterMs).toBe(Infinity);
  });

  it.each([
    [10, '25%', '25%', 3, 2],
    [100, '7%', '29%', 7, 29],
    [1, 0, '50%', 0, 1],
  ])('rounds shares of %i instances so that an update can move', (instances, surge, down, maxSurge, maxUnavailable) => {
    const { update } = policyOf(job({ instances, update: { maxSurge: surge, maxUnavailable: down } }));
    expect(update).toMatchObject({ maxSurge, maxUnavailable, inPlaceWhenFull: false });
  });

  it.each([
    [0, false],
    ['0%', false],
    ['50%', true],
  ])(
    'with maxUnavailable %j, lets a task that cannot surge apart stop first: %s',
    (maxUnavailable, inPlaceWhenApart) => {
      expect(policyOf(job({ update: { maxUnavailable } })).update).toMatchObject({ inPlaceWhenApart });
    },
  );

  const compiled = (...constraint) => policyOf(job({ constraints: [constraint] })).constraints[0]!;

  it('compiles constraints that count', () => {
    expect(compiled('@hostname', 'UNIQUE')).toEqual({
      field: 'hostname',
      text: '@hostname UNIQUE',
      kind: 'limit',
      maxPerValue: 1,
    });
    expect(compiled('rack', 'MAX_PER', '2')).toMatchObject({ kind: 'limit', maxPerValue: 2 });
    expect(compiled('@zone', 'GROUP_BY', 3)).toMatchObject({ field: '@zone', kind: 'even', minValues: 3 });
    expect(compiled('rack', 'CLUSTER')).toMatchObject({ kind: 'together' });
  });

  it.each([
    ['IS', '3.0', ['3', '3.0'], ['30', undefined]],
    ['CLUSTER', '{b, a}', ['{a,b}'], ['a']],
    ['LIKE', 'r1|r2', ['r1', 'r2'], ['r10', 'xr2', undefined]],
    ['UNLIKE', 'r.', ['r10', undefined], ['r1']],
    ['LIKE', String.raw`(?i)([a-z-]{1,63}\.){1,3}[a-z]{2,63}`, ['A.b.test'], ['test']],
    ['LIKE', '(a+)+b', ['aab'], ['a'.repeat(5000)]],
  ])('matches %s %s against the whole value', (operator, value, admitted, refused) => {
    const { admits } = compiled('field', operator, value) as { admits(value?: string): boolean };
    expect([...admitted, ...refused].filter(admits)).toEqual(admitted);
  });
});

it('lists the fields that differ', () => {
  const before = job({ env: { A: '1', B: '1' }, ports: [{ name: 'a' }], command: ['a', 'b'] });
  const after = job({ env: { A: '2', constructor: 'x' }, ports: [{ name: 'a', port: 80 }], command: ['a', 'c'] });
  expect(diffJobs(before, after)).toStrictEqual([
    { path: 'command', before: ['a', 'b'], after: ['a', 'c'] },
    { path: 'env.A', before: '1', after: '2' },
    { path: 'env.B', before: '1' },
    { path: 'env.constructor', after: 'x' },
    { path: 'ports[0].port', after: 80 },
  ]);
  expect(diffJobs(before, structuredClone(before))).toEqual([]);
});

it('hides the places where secrets are kept, in overrides too', () => {
  const secrets = {
    env: { TOKEN: 'hunter2' },
    uris: ['https://me:hunter2@files.test/a', { uri: 'https://files.test/b?signature=hunter2' }],
    executor: { data: 'hunter2' },
    ...docker({ parameters: [{ key: 'env', value: 'A=hunter2' }] }),
  };
  const spec = job({ ...secrets, overrides: { 0: secrets } });
  expect(JSON.stringify(redactJob(spec))).not.toContain('hunter2');
  expect(redactJob(spec)).toMatchObject({ command: './serve', env: { TOKEN: '[hidden]' } });
  expect(redactJob(spec).uris![0]).toBe('https://[hidden]@files.test/a');
  expect(spec.env).toEqual(secrets.env);
});

it.each([
  ['Hostname', 'hostname'],
  ['hostname ', 'hostname'],
  ['@Zone', '@zone'],
  [' @REGION', '@region'],
])('refuses the constraint field "%s", and names the right one', (field, right) => {
  expect(() => job({ constraints: [[field, 'UNLIKE', 'a']] })).toThrow(`write "${right}"`);
});

it('takes any other constraint field as an attribute, in its own letter case', () => {
  expect(policyOf(job({ constraints: [['Zone', 'UNIQUE']] })).constraints).toMatchObject([{ field: 'Zone' }]);
});

describe('a scalar that is named like a standard one', () => {
  it.each(Object.entries({ disk1: 'disk', storage: 'disk', pmem: 'mem', cpsu: 'cpus', gpsu: 'gpus' }))(
    'is a slip as %s, unless %s is given too',
    (name, standard) => {
      expect(problemsOf(() => job({ resources: { [name]: 1 } }))).toMatchObject([{ suggestion: standard }]);
      expect(job({ resources: { [name]: 1, [standard]: 1 } }).resources[name]).toBe(1);
    },
  );

  it('needs none of the standard one', () => {
    const resources = { cpus: 1, disk: 0, disk1: 2, tpus: 1 };
    expect(taskSpecOf(job({ resources })).resources).toEqual({ cpus: 1, mem: 128, disk1: 2, tpus: 1 });
  });
});

describe('a variable that is set in two ways', () => {
  const [env, launchEnv, ports] = [{ PORT: '80' }, { PORT: 'ports' }, [{ name: 'http', env: 'PORT' }]];

  it.each([
    ['ports[0].env', { env, ports }],
    ['ports[0].env', { launchEnv, ports }],
    ['launchEnv.PORT', { env, launchEnv }],
    ['overrides.0.ports[0].env', { ports, overrides: { 0: { env } } }],
    ['overrides.0.ports[0].env', { env, overrides: { 0: { env: { A: 'b' }, ports } } }],
    ['overrides.0.launchEnv.PORT', { launchEnv, overrides: { 0: { env, launchEnv: { A: 'ports' } } } }],
  ])('is refused at %s (%#)', (path, fields) => {
    expect(problemsOf(() => job(fields))).toMatchObject([{ path, message: expect.stringContaining('also set in') }]);
  });

  it('is free again in an override that replaces the ports', () => {
    expect(taskSpecOf(job({ ports, overrides: { 0: { env, ports: [] } } }), 0).env).toEqual(env);
  });
});
