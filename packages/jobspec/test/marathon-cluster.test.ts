// What ties a Marathon app to the rest of its cluster: agents, routes, other apps and secrets.
import { describe, expect, it } from 'vitest';
import { convertJobs } from '../src/index.js';
import { converted, convertOne, pathsOf } from './support.js';

const APP = { id: '/prod/web', cmd: './serve' };
const app = (fields: object, options = {}) => converted({ ...APP, ...fields }, options);
const jobsIn = (value: object) => convertJobs(JSON.stringify(value)).map(({ job }) => job!);
const messagesOf = (fields: object) =>
  convertOne({ ...APP, ...fields })
    .findings.map(({ message }) => message)
    .join('\n');
const bridge = (portMappings: object[], older?: object[]) => ({
  container: { docker: { image: 'app', network: 'BRIDGE', portMappings: older }, portMappings },
});

describe('acceptedResourceRoles', () => {
  it.each([
    [['*'], undefined, undefined, 'unreserved'],
    [['slave_public'], undefined, 'slave_public', 'reserved'],
    [['slave_public', '*'], undefined, 'slave_public', undefined],
    [['*'], 'slave_public', 'slave_public', 'unreserved'],
    [['slave_public', '*'], 'dev', 'dev', 'unreserved'],
    [['a', 'b'], undefined, undefined, 'reserved'],
    [[], 'dev', 'dev', undefined],
  ])('%j with the role %s gives the role %s and the reservations %s', (acceptedResourceRoles, role, ...expected) => {
    const job = app({ acceptedResourceRoles, role });
    expect([job.role, job.reservations]).toEqual(expected);
  });

  it('tells which role the scheduler needs', () => {
    expect(messagesOf({ acceptedResourceRoles: ['slave_public'] })).toContain('must run with --role slave_public');
  });

  it('is ["*"] by default beside an app for the public agents', () => {
    const apps = [APP, { id: 'lb', cmd: 'x', acceptedResourceRoles: ['slave_public'] }];
    expect(jobsIn({ apps }).map(({ reservations }) => reservations)).toEqual(['unreserved', 'reserved']);
  });
});

describe('a field in both its spellings', () => {
  it('converts if the two agree', () => {
    const full = [{ containerPort: 80, hostPort: 0, protocol: 'tcp', servicePort: 10_000, labels: {} }];
    expect(app(bridge(full, full))).toEqual(app(bridge(full)));
    expect(app(bridge([{ containerPort: 80 }], full))).toEqual(app(bridge(full)));
    expect(app({ fetch: [{ uri: 'a', destPath: 'b', outputFile: 'b' }] }).uris).toMatchObject([{ outputFile: 'b' }]);
  });

  it.each([[[{ containerPort: 81 }]], [[{ containerPort: 80 }, { containerPort: 81 }]]])(
    'is refused once if the older is %j, and the newer wins when lossy',
    (older) => {
      const fields = bridge([{ containerPort: 80 }], older);
      expect(pathsOf({ ...APP, ...fields }, 'unsupported')).toEqual(['container.docker.portMappings']);
      expect(app(fields, { lossy: true }).ports).toMatchObject([{ containerPort: 80 }]);
    },
  );
});

describe('routing', () => {
  it('takes HAPROXY_n_PORT as the service port', () => {
    const { ports } = app({ ports: [10_000, 10_001, 0], labels: { HAPROXY_0_PORT: '80', HAPROXY_2_PORT: '443' } });
    expect(ports!.map(({ servicePort }) => servicePort)).toEqual([80, 10_001, 443]);
  });

  it.each([
    ['labels', { labels: { HAPROXY_GROUP: 'external', HAPROXY_0_VHOST: 'example.com' } }],
    ['labels', { labels: { 'traefik.frontend.rule': 'Host:example.com' } }],
    ['labels', { labels: { DCOS_SERVICE_NAME: 'web', DCOS_SERVICE_PORT_INDEX: '0' } }],
    ['labels.HAPROXY_0_PORT', { labels: { HAPROXY_0_PORT: 'http' } }],
    ['labels.HAPROXY_1_PORT', { labels: { HAPROXY_1_PORT: '80' } }],
    ['portDefinitions[0].labels.VIP_0', { portDefinitions: [{ labels: { VIP_0: '/web:80' } }] }],
    ['container.portMappings[0].labels.vip0', bridge([{ labels: { vip0: '10.1.1.1:80' } }])],
    ['cmd', { cmd: 'serve --db db.marathon.l4lb.thisdcos.directory:5432' }],
    ['args', { cmd: null, args: ['serve', 'http://api.marathon.mesos/'] }],
    ['env.DB', { env: { DB: 'postgres://me:hunter2@db.marathon.autoip.dcos.thisdcos.directory' } }],
  ])('is refused at %s with a remedy, and converts when lossy', (path, fields) => {
    expect(pathsOf({ ...APP, ...fields }, 'unsupported')).toEqual([path]);
    expect(messagesOf(fields)).not.toContain('hunter2');
    expect(app(fields, { lossy: true }).name).toBe('prod-web');
  });

  it("leaves alone the names that are no app's, and a router that is turned off", () => {
    const env = { ZK: 'leader.mesos:2181', API: 'http://marathon.mesos:8080' };
    expect(messagesOf({ env, labels: { 'traefik.enable': 'false', VIPER: 'x' } })).toBe('');
  });
});

describe('dependencies', () => {
  const named = (id: string, dependencies?: string[]) => ({ id, cmd: 'x', dependencies });

  it('of apps and groups, on apps and groups, become after', () => {
    const groups = [
      { id: 'data', apps: [named('db'), named('cache', ['db'])] },
      { id: 'front', dependencies: ['../data'], apps: [named('api'), named('web', ['../api', '/shop/data/db'])] },
    ];
    const data = ['shop-data-db', 'shop-data-cache'];
    expect(jobsIn({ id: '/shop', groups }).map(({ after }) => after)).toEqual([
      undefined,
      ['shop-data-db'],
      data,
      [...data, 'shop-front-api'],
    ]);
  });

  it('on an app that is elsewhere wait for its job', () => {
    expect(app({ dependencies: ['/prod/db'] }).after).toEqual(['prod-db']);
    expect(messagesOf({ dependencies: ['/prod/db'] })).toContain('/prod/db is not among these apps');
  });

  it('are refused beyond the limit of a job', () => {
    const dependencies = Array.from({ length: 33 }, (_, at) => `/a${at}`);
    expect(pathsOf({ ...APP, dependencies }, 'unsupported')).toEqual(['dependencies']);
  });
});

describe('secrets', () => {
  it('become references in variables, files and the pull config', () => {
    const job = app({
      secrets: { a: { source: 'db/password' }, b: { source: 'tls' }, c: { source: 'registry' } },
      env: { HOST: { secret: 'a' } },
      container: {
        type: 'MESOS',
        docker: { image: 'app', pullConfig: { secret: 'c' } },
        volumes: [{ containerPath: 'key.pem', secret: 'b' }],
      },
    });
    expect(job.secrets).toEqual([
      { reference: 'db/password', env: 'HOST' },
      { reference: 'tls', file: 'key.pem' },
    ]);
    expect(job.container).toEqual({ type: 'mesos', image: 'app', pullConfig: { reference: 'registry' } });
  });

  it('must be declared', () => {
    expect(pathsOf({ ...APP, env: { KEY: { secret: 'a' } } }, 'invalid')).toEqual(['env.KEY.secret']);
  });
});
