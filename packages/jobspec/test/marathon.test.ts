import { describe, expect, it } from 'vitest';
import { convertJobs, policyOf, taskSpecOf } from '../src/index.js';
import { BASE, converted, convertOne, pathsOf } from './support.js';

const APP = { id: '/prod/web', cmd: './serve' };
const app = (fields = {}) => converted({ ...APP, ...fields });
const docker = (fields = {}, container = {}) => ({
  container: { type: 'DOCKER', docker: { image: 'app', ...fields }, ...container },
});
const namesIn = (value) => convertJobs(JSON.stringify(value)).map(({ job }) => job?.name);

it("gives a bare app Marathon's defaults and variables", () => {
  expect(app({ labels: { 'lb.group': 'public', long: 'x'.repeat(512) } })).toEqual({
    name: 'prod-web',
    kind: 'service',
    instances: 1,
    resources: { cpus: 1, mem: 128 },
    command: './serve',
    env: {
      MARATHON_APP_ID: '/prod/web',
      MARATHON_APP_VERSION: '1970-01-01T00:00:00.000Z',
      MARATHON_APP_RESOURCE_CPUS: '1.0',
      MARATHON_APP_RESOURCE_MEM: '128.0',
      MARATHON_APP_RESOURCE_DISK: '0.0',
      MARATHON_APP_RESOURCE_GPUS: '0',
      MARATHON_APP_ENFORCE_GROUP_ROLE: 'FALSE',
      MARATHON_APP_LABELS: 'LB_GROUP',
      MARATHON_APP_LABEL_LB_GROUP: 'public',
    },
    launchEnv: { HOST: 'hostname', MESOS_TASK_ID: 'taskId', PORTS: 'ports' },
    labels: { 'lb.group': 'public', long: 'x'.repeat(512) },
    ports: [{ name: 'default', env: ['PORT', 'PORT0', 'PORT_DEFAULT'] }],
    backoff: { initial: '1s', factor: 1.15, max: '5m' },
    update: { maxSurge: '100%', maxUnavailable: 0 },
    scaleDown: 'least-ready',
  });
});

it("lets an app's own variables win", () => {
  const { env, launchEnv, ports } = app({ env: { PORT: '8080', HOST: '0.0.0.0', MARATHON_APP_ID: 'mine' } });
  expect(env).toMatchObject({ PORT: '8080', HOST: '0.0.0.0', MARATHON_APP_ID: 'mine' });
  expect(launchEnv).not.toHaveProperty('HOST');
  expect(ports![0]!.env).toEqual(['PORT0', 'PORT_DEFAULT']);
});

describe('shapes of file', () => {
  it('reads an app, a list, saved answers and nested groups', () => {
    const other = { id: 'db', cmd: 'x' };
    expect(namesIn({ app: APP })).toEqual(['prod-web']);
    expect(namesIn([APP, other])).toEqual(['prod-web', 'db']);
    expect(namesIn({ apps: [APP, other] })).toEqual(['prod-web', 'db']);
    const groups = [{ id: 'eu', apps: [other, { ...other, id: '../cache' }, APP], groups: [], pods: [] }];
    expect(namesIn({ id: '/prod', groups })).toEqual(['prod-eu-db', 'prod-cache', 'prod-web']);
  });

  it("ignores a saved answer's status and its empty fields", () => {
    const saved = {
      ...{ args: null, user: null, executor: '', storeUrls: [], dependencies: [], readinessChecks: [], secrets: {} },
      ...{ ipAddress: null, residency: null, tty: false, role: '*', killSelection: 'YOUNGEST_FIRST' },
      ...{ tasksRunning: 3, tasks: [{ id: 'x' }], deployments: [{ id: 'y' }], versionInfo: { lastScalingAt: 'z' } },
      ...{
        uris: ['a.zip'],
        fetch: [{ uri: 'a.zip', extract: true }],
        ports: [10_001],
        portDefinitions: [{ port: 10_001 }],
      },
      version: '2020-01-02T03:04:05.678Z',
    };
    const { job, findings } = convertOne({ ...APP, ...saved });
    expect(findings).toEqual([]);
    expect(job).toMatchObject({ uris: [{ uri: 'a.zip' }], ports: [{ servicePort: 10_001 }] });
    expect(job!.env!.MARATHON_APP_VERSION).toBe(saved.version);
  });

  it('refuses app by app', () => {
    expect(
      namesIn({ apps: [{ ...APP, tty: true }, { id: 'b', cmd: 'x' }, null], pods: [{ id: 'p', containers: [{}] }] }),
    ).toEqual([undefined, 'b', undefined, undefined]);
    expect(pathsOf({ id: '/g', owner: 'me', apps: [APP] }, 'unsupported')).toEqual(['group.owner']);
  });

  it('refuses both apps whose names collide, even when lossy', () => {
    const conversions = convertJobs(JSON.stringify([APP, { ...APP, id: '/prod-web' }]), { lossy: true });
    expect(conversions.map(({ job }) => job)).toEqual([undefined, undefined]);
    expect(conversions[0]!.findings[0]!.message).toContain('so does /prod-web');
  });

  it('imports at zero instances', () => {
    expect(converted({ ...APP, instances: 5 }, { zeroInstances: true }).instances).toBe(0);
  });

  it('says so when the file is something else', () => {
    expect(() => convertJobs('{"apps":[]}')).toThrow('no app');
    expect(() => convertJobs('apiVersion: v1\nspec: {}')).toThrow('neither');
    expect(() => convertJobs(JSON.stringify(BASE))).toThrow('already');
    expect(() => convertJobs('{"id": "a",\n "cmd": "x" "mem": 1}')).toThrow('line 2');
  });
});

describe('ports', () => {
  it('takes a defined port as the service port, and as the host port only when required', () => {
    const env = ['PORT', 'PORT0', 'PORT_8080'];
    expect(app({ ports: [8080, 0] }).ports).toEqual([
      { name: 'port0', servicePort: 8080, env },
      { name: 'port1', env: ['PORT1'] },
    ]);
    expect(app({ portDefinitions: [{ port: 8080, name: 'api' }], requirePorts: true }).ports).toEqual([
      { name: 'api', port: 8080, servicePort: 8080, env: [...env, 'PORT_API'] },
    ]);
    expect(app({ portDefinitions: [] })).not.toHaveProperty('ports');
  });

  it('reads the old and the new spelling of a bridge alike', () => {
    const portMappings = [{ containerPort: 80, servicePort: 10_000, protocol: 'tcp,udp' }];
    const old = app({ ...docker({ network: 'BRIDGE', portMappings }), ports: [10_000] });
    expect(old).toEqual(app({ ...docker({}, { portMappings }), networks: [{ mode: 'container/bridge' }] }));
    expect(old.container).toEqual({ type: 'docker', image: 'app', network: 'bridge' });
    expect(old.ports).toEqual([
      { name: 'port0', containerPort: 80, servicePort: 10_000, protocol: 'udp,tcp', env: ['PORT', 'PORT0', 'PORT_80'] },
    ]);
  });

  it('reads the old and the new spelling of a named network alike', () => {
    const old = app({ ...docker({ network: 'USER' }), ipAddress: { networkName: 'overlay' } });
    expect(old).toEqual(app({ ...docker(), networks: [{ name: 'overlay' }] }));
    expect(old.container).toMatchObject({ network: 'user', networkName: 'overlay' });
  });

  it('joins a fixed port that is listed for each protocol', () => {
    const portMappings = ['udp', 'tcp'].map((protocol) => ({ containerPort: 53, hostPort: 53, protocol }));
    const job = app({
      ...docker({ network: 'BRIDGE', portMappings }),
      healthChecks: [{ protocol: 'TCP', portIndex: 1 }],
    });
    expect(job.ports).toMatchObject([{ name: 'port0', port: 53, protocol: 'udp,tcp' }]);
    expect(job.healthCheck).toMatchObject({ tcp: { port: 'port0' } });
  });
});

describe('health checks', () => {
  const check = (fields, others = {}) => taskSpecOf(app({ healthChecks: [fields], ...others })).healthCheck;

  it("keep Marathon's defaults", () => {
    expect(check({})).toEqual({
      ...{ type: 'http', port: 'default', path: '/' },
      ...{ delayMs: 15_000, intervalMs: 60_000, timeoutMs: 20_000, gracePeriodMs: 300_000, maxFailures: 3 },
    });
  });

  it("never kill with 0 failures, and do not turn 0 seconds into Mesos' default", () => {
    const zeros = { maxConsecutiveFailures: 0, gracePeriodSeconds: 0, delaySeconds: 0 };
    expect(check(zeros)).toMatchObject({ maxFailures: 2 ** 32 - 1, gracePeriodMs: 'none', delayMs: 'none' });
  });

  it('keep their protocol and port', () => {
    expect(check({ protocol: 'MESOS_HTTPS', port: 8443, path: 'up' })).toMatchObject({
      scheme: 'https',
      port: 8443,
      path: '/up',
    });
    expect(check({ protocol: 'COMMAND', command: { value: 'ok' } })).toMatchObject({ type: 'command', command: 'ok' });
    const bridge = docker({ network: 'BRIDGE', portMappings: [{ hostPort: 8080, containerPort: 80, name: 'http' }] });
    expect(check({ protocol: 'TCP', port: 8080 }, bridge)).toMatchObject({ type: 'tcp', port: 'http' });
  });

  it('get an update deadline that outlasts a slow start', () => {
    expect(policyOf(app({ healthChecks: [{ gracePeriodSeconds: 1800 }] })).update.deadlineMs).toBeGreaterThan(
      1_800_000,
    );
  });
});

it.each([
  [10, 1, 1, 10, 0],
  [10, 0.7, 0.2, 2, 3],
  [3, 0.5, 0.2, 0, 1],
  [4, 0, 0, 0, 4],
  [4, 1, 0, 1, 0],
  [1, 0.5, 0, 1, 0],
])(
  'upgrades %i instances at %d healthy and %d over as Marathon does',
  (instances, healthy, over, maxSurge, maxUnavailable) => {
    const upgradeStrategy = { minimumHealthCapacity: healthy, maximumOverCapacity: over };
    expect(policyOf(app({ instances, upgradeStrategy })).update).toMatchObject({ maxSurge, maxUnavailable });
  },
);

it.each([
  ['RW', undefined, undefined],
  ['RW', { minimumHealthCapacity: 0.5, maximumOverCapacity: 0 }, undefined],
  ['RW', { maximumOverCapacity: 1 }, '100%'],
  ['RO', undefined, '100%'],
  ['RO', { minimumHealthCapacity: 0.5, maximumOverCapacity: 0 }, 1],
])('gives one instance with an %s volume and the strategy %j the surge %j', (mode, upgradeStrategy, maxSurge) => {
  const volumes = [{ hostPath: '/srv/db', containerPath: '/data', mode }];
  expect(app({ upgradeStrategy, ...docker({}, { volumes }) }).update?.maxSurge).toBe(maxSurge);
});

it('lets an app with a read-write volume and no strategy be updated on the one host that it can use', () => {
  const volumes = [{ hostPath: '/srv/db', containerPath: '/data', mode: 'RW' }];
  expect(policyOf(app(docker({}, { volumes }))).update).toMatchObject({ surgesApart: true, inPlaceWhenApart: true });
});

it.each([
  [{ cmd: null, args: ['a', 'b'] }, { command: ['a', 'b'] }],
  [
    { cmd: null, args: ['-v'], ...docker() },
    { args: ['-v'], env: { MARATHON_APP_DOCKER_IMAGE: 'app' } },
  ],
  [
    { executor: '/bin/exe' },
    { command: "chmod ug+rx '/bin/exe' && exec '/bin/exe' ./serve", executor: { type: 'custom' } },
  ],
  [{ uris: ['a.tgz?x', 'b.jar'] }, { uris: [{ extract: true }, { extract: false }] }],
  [
    {
      constraints: [
        ['rack', 'GROUP_BY', '3'],
        ['rack', 'cluster', ''],
      ],
    },
    {
      constraints: [
        ['rack', 'GROUP_BY', 3],
        ['rack', 'CLUSTER'],
      ],
    },
  ],
  [
    { backoffSeconds: 5, backoffFactor: 2, maxLaunchDelaySeconds: 3600 },
    { backoff: { initial: '5s', factor: 2, max: '1h' } },
  ],
  [{ unreachableStrategy: 'disabled' }, { replaceUnreachableAfter: 'never' }],
  [{ unreachableStrategy: { inactiveAfterSeconds: 300 } }, { replaceUnreachableAfter: '5m' }],
  [
    { role: 'prod', cpus: 0, gpus: 1, taskKillGracePeriodSeconds: 7 },
    { role: 'prod', resources: { cpus: 0.001, gpus: 1 }, killGracePeriod: '7s' },
  ],
])('carries over %j', (fields, expected) => {
  expect(app(fields)).toMatchObject(expected);
});

it.each([
  ['env.KEY', { env: { KEY: { secret: 's' } }, secrets: { s: { source: 'db' } }, ...docker() }],
  ['readinessChecks[0].protocol', { readinessChecks: [{ protocol: 'HTTPS' }] }],
  ['healthChecks[1]', { healthChecks: [{}, { protocol: 'TCP' }] }],
  ['container.volumes[0].external', docker({}, { volumes: [{ containerPath: 'd', external: { size: 1 } }] })],
  ['container.docker.parameters[0]', docker({ parameters: [{ key: 'name', value: 'x' }] })],
  [
    'container.portMappings[0]',
    { ...docker({}, { portMappings: [{ containerPort: 80 }] }), networks: [{ name: 'a' }] },
  ],
  ['networks[1]', { networks: [{ name: 'a' }, { name: 'b' }] }],
  ['acceptedResourceRoles', { role: 'dev', acceptedResourceRoles: ['slave_public'] }],
  ['constraints[0]', { constraints: [['hostname', 'LIKE', '(?!gpu).*']] }],
  ['container.docker.imagePolicy', docker({ imagePolicy: 'always' })],
])('refuses %s by name, and drops it when lossy', (path, fields) => {
  expect(convertOne({ ...APP, ...fields }).job).toBeUndefined();
  expect(pathsOf({ ...APP, ...fields }, 'unsupported')).toEqual([path]);
  expect(converted({ ...APP, ...fields }, { lossy: true }).name).toBe('prod-web');
});

it.each([
  ['mem', { mem: 'lots' }],
  ['cmd', { cmd: '' }],
  ['id', { id: null }],
  ['healthChecks[0].portIndex', { healthChecks: [{ portIndex: 2 }] }],
  ['instances', { instances: 2e6 }],
])('never converts an app with a bad %s', (path, fields) => {
  expect(pathsOf({ ...APP, ...fields }, 'invalid')).toEqual([path]);
  expect(convertOne({ ...APP, ...fields }, { lossy: true }).job).toBeUndefined();
});

it('keeps the spelling of a number that is meant as text, in JSON as in YAML', () => {
  const json = '{"id":"a","args":["x",1.0],"env":{"V":1.10,"N":12345678901234567890},"labels":{"L":1e3}}';
  const [conversion] = convertJobs(json);
  expect(conversion.job).toMatchObject({
    command: ['x', '1.0'],
    env: { V: '1.10', N: '12345678901234567890' },
    labels: { L: '1e3' },
  });
  expect(convertJobs(`# Not JSON\n${json}`)).toEqual([conversion]);
});
