import { describe, expect, it } from 'vitest';
import { convertJobs, taskSpecOf } from '../src/index.js';
import { converted, convertOne, job, pathsOf, problemsOf } from './support.js';

const APP = { id: '/prod/db', cmd: './serve', portDefinitions: [{ name: 'http-api' }] };
const messagesOf = (value) => convertOne(value).findings.map(({ message }) => message);
const withVolume = (persistent = {}, fields = {}) => ({
  ...APP,
  container: { volumes: [{ containerPath: 'pg.data', mode: 'RW', persistent: { size: 100, ...persistent } }] },
  ...fields,
});

describe('an app', () => {
  it('gets new volumes in a role, is told that they are empty, and is updated in place', () => {
    const app = withVolume({ type: 'mount' }, { residency: { taskLostBehavior: 'WAIT_FOREVER' } });
    const db = converted(app);
    expect(db.persistentVolumes).toEqual([{ name: 'pg-data', path: 'pg.data', size: 100, type: 'mount' }]);
    expect([db.role, db.update, db.scaleDown]).toEqual(['stateful', { maxUnavailable: '50%' }, undefined]);
    expect(messagesOf(app)).toEqual([expect.stringContaining('new, empty volume'), expect.stringContaining('--role')]);
    expect(converted({ ...app, role: 'prod' }).role).toBe('prod');
  });

  it('is told of each setting that would move an instance off its data', () => {
    const app = withVolume(undefined, {
      role: 'prod',
      residency: { taskLostBehavior: 'RELAUNCH_AFTER_TIMEOUT', relaunchEscalationTimeoutSeconds: 10 },
      unreachableStrategy: { inactiveAfterSeconds: 60 },
      upgradeStrategy: { minimumHealthCapacity: 1, maximumOverCapacity: 1 },
    });
    const { update, replaceUnreachableAfter } = converted(app);
    expect([update, replaceUnreachableAfter]).toEqual([undefined, undefined]);
    expect(pathsOf(app, 'note').slice(1)).toEqual([
      ...['residency.taskLostBehavior', 'role', 'upgradeStrategy.maximumOverCapacity'],
      ...['upgradeStrategy.minimumHealthCapacity', 'unreachableStrategy'],
    ]);
  });

  it("keeps the mount of its volume in Docker's file system", () => {
    const mount = { containerPath: '/var/lib/db', hostPath: 'data', mode: 'RW' };
    const volumes = [{ containerPath: 'data', persistent: { size: 1 } }, mount];
    const { container } = converted({ ...APP, container: { docker: { image: 'db' }, volumes } });
    expect(container!.volumes).toEqual([{ ...mount, mode: 'rw' }]);
  });

  it.each([{ maxSize: 200 }, { profileName: 'fast' }, { constraints: [['path', 'LIKE', 'ssd']] }])(
    'is refused if its volume has %j',
    (choice) => {
      const path = `container.volumes[0].persistent.${Object.keys(choice)[0]}`;
      expect(pathsOf(withVolume(choice), 'unsupported')).toEqual([path]);
    },
  );

  it("gets a readiness check with Marathon's defaults", () => {
    expect(converted({ ...APP, readinessChecks: [{}] }).readiness).toEqual({
      http: { port: 'http-api', path: '/', statuses: [200] },
      interval: '30s',
      timeout: '10s',
    });
    expect(pathsOf({ ...APP, readinessChecks: [{ portName: 'x' }] }, 'invalid')).toEqual([
      'readinessChecks[0].portName',
    ]);
    expect(pathsOf({ ...APP, readinessChecks: [{}, {}] }, 'unsupported')).toEqual(['readinessChecks[1]']);
  });

  it('keeps its limits', () => {
    const resourceLimits = { cpus: 'unlimited', mem: 512 };
    expect(converted({ ...APP, resourceLimits }).resourceLimits).toEqual(resourceLimits);
  });
});

describe('a pod', () => {
  const container = (name: string, fields = {}) => ({
    name,
    resources: { cpus: 0.5, mem: 64 },
    exec: { command: { shell: `./${name}` } },
    ...fields,
  });
  const pod = (main = {}, side = {}, fields = {}) => ({
    id: '/shop/web',
    containers: [container('web', main), container('log', side)],
    ...fields,
  });
  const mount = (mountPath: string, fields = {}) => ({ volumeMounts: [{ name: 'v', mountPath, ...fields }] });

  it('has the first container that serves as its main task, and keeps how it is scheduled', () => {
    const scheduling = {
      backoff: { backoff: 2, maxLaunchDelay: 60 },
      upgrade: { minimumHealthCapacity: 0.5, maximumOverCapacity: 0 },
      placement: { constraints: [{ fieldName: 'hostname', operator: 'UNIQUE' }], acceptedResourceRoles: ['*'] },
      unreachableStrategy: 'disabled',
    };
    const serves = { endpoints: [{ name: 'http', hostPort: 0 }], healthCheck: { http: { endpoint: 'http' } } };
    const fields = { scheduling, scaling: { kind: 'fixed', instances: 4 }, executorResources: { mem: 64 } };
    expect(converted(pod({ resourceLimits: { cpus: 2 } }, serves, fields))).toMatchObject({
      name: 'shop-web',
      instances: 4,
      command: './log',
      healthCheck: { http: { port: 'http', path: '/' }, interval: '1m' },
      sidecars: [{ name: 'web', command: './web', resources: { cpus: 0.5, mem: 64 }, resourceLimits: { cpus: 2 } }],
      executorResources: { mem: 64 },
      constraints: [['hostname', 'UNIQUE']],
      reservations: 'unreserved',
      backoff: { initial: '2s', max: '1m' },
      update: { maxSurge: 0, maxUnavailable: '50%' },
      replaceUnreachableAfter: 'never',
    });
  });

  it("gives each container the pod's variables, its own, and those of all endpoints", () => {
    const endpoints = [{ name: 'web-ui', containerPort: 80, hostPort: 0, protocol: ['tcp', 'udp'] }];
    const fields = { environment: { A: 'pod', B: 'pod', HOST: 'x' }, networks: [{ mode: 'container/bridge' }] };
    const web = converted(pod({ endpoints }, { environment: { B: 'own' } }, fields));
    expect(web.container).toEqual({ type: 'mesos', network: 'bridge' });
    expect(web.ports).toEqual([{ name: 'web-ui', containerPort: 80, protocol: 'udp,tcp', env: ['EP_HOST_WEB_UI'] }]);
    expect(web.sidecars![0]!.env).toMatchObject({ A: 'pod', B: 'own', ENDPOINT_WEB_UI: '80' });
    expect(web.sidecars![0]!.env).toMatchObject({ MARATHON_CONTAINER_ID: 'log', MARATHON_APP_ID: '/shop/web' });
    expect(pathsOf(pod({}, {}, fields), 'note')).toContain('environment.HOST');
    expect(converted(pod({ endpoints })).ports![0]!.env).toEqual(['ENDPOINT_WEB_UI', 'EP_HOST_WEB_UI']);
  });

  it("runs a container as its own user, or else as the pod's", () => {
    const usersOf = (side) => {
      const { user, sidecars } = converted(pod({ user: 'a' }, side, { user: 'pod' }));
      return [user, sidecars![0]!.user];
    };
    expect([usersOf({}), usersOf({ user: 'b' })]).toEqual([
      ['a', 'pod'],
      ['a', 'b'],
    ]);
  });

  it('keeps secrets in variables, files and the login for an image', () => {
    const side = { ...mount('key'), image: { kind: 'DOCKER', id: 'log', pullConfig: { secret: 's' } } };
    const fields = { secrets: { s: { source: '/db' } }, volumes: [{ name: 'v', secret: 's' }] };
    const web = converted(pod({}, side, { ...fields, environment: { KEY: { secret: 's' } } }));
    expect(web.secrets).toEqual([{ reference: '/db', env: 'KEY' }]);
    expect(web.sidecars![0]).toMatchObject({
      secrets: [{ env: 'KEY' }, { reference: '/db', file: 'key' }],
      container: { image: 'log', pullConfig: { reference: '/db' } },
    });
  });

  it('shares a volume at one path or at several', () => {
    const volumes = [{ name: 'v' }];
    expect(converted(pod(mount('logs'), mount('logs'), { volumes })).sharedDirs).toEqual(['logs']);
    const web = taskSpecOf(converted(pod(mount('out'), mount('in', { readOnly: true }), { volumes })));
    expect([web, ...web.sidecars!].map((member) => member.container!.volumes)).toEqual([
      [{ containerPath: 'out', hostPath: 'volume-v', mode: 'rw', shared: true }],
      [{ containerPath: 'in', hostPath: 'volume-v', mode: 'ro', shared: true }],
    ]);
  });

  it('gives a persistent volume to the containers that mount it', () => {
    const web = converted(pod(mount('data'), mount('db'), { volumes: [{ name: 'v', persistent: { size: 10 } }] }));
    expect(web.persistentVolumes).toEqual([{ name: 'v', path: 'data', size: 10 }]);
    expect(web.sidecars![0]!.container!.volumes).toMatchObject([
      { containerPath: 'db', hostPath: 'data', shared: true },
    ]);
  });

  it('of one container is a plain task', () => {
    const only = (fields) => converted({ id: 'a', volumes: [{ name: 'v' }], containers: [container('a', fields)] });
    expect(only(mount('tmp'))).toMatchObject({ command: `mkdir -p "$MESOS_SANDBOX"/'tmp'\n./a` });
    const [image, command] = [{ kind: 'DOCKER', id: 'a' }, { argv: ['x', 'y'] }];
    expect(only({ image, exec: { command } })).toMatchObject({ args: ['x', 'y'], container: { type: 'mesos' } });
    expect(only({ image, exec: { command, overrideEntrypoint: true } }).command).toEqual(['x', 'y']);
  });

  it('is found in a group and in a saved status, and waits for what its group depends on', () => {
    const group = { id: '/shop', dependencies: ['/prod'], pods: [pod()] };
    const status = { id: '/other', spec: { ...pod(), id: '/other' }, status: 'STABLE', instances: [{}] };
    const jobs = convertJobs(JSON.stringify([group, status, APP])).map((each) => [each.job?.name, each.job?.after]);
    expect(jobs).toEqual([
      ['shop-web', ['prod-db']],
      ['other', undefined],
      ['prod-db', undefined],
    ]);
  });

  it.each([
    ['unsupported', 'containers[1].tty', { tty: true }],
    ['unsupported', 'containers[1].check', { check: { tcp: { endpoint: 'a' } } }],
    ['unsupported', 'containers[1].novel', { novel: 1 }],
    ['unsupported', 'containers[1].environment.DB', { environment: { DB: 'db.marathon.mesos' } }],
    [
      'unsupported',
      'containers[1].endpoints[0].labels.VIP_0',
      { endpoints: [{ name: 'a', labels: { VIP_0: 'a:1' } }] },
    ],
    ['invalid', 'containers[1].volumeMounts[0].name', mount('x')],
    ['invalid', 'containers[1].healthCheck.tcp.endpoint', { healthCheck: { tcp: { endpoint: 'a' } } }],
    ['invalid', 'containers[1].exec', { exec: null }],
  ])('is %s for %s', (kind, path, side) => {
    expect(pathsOf(pod({}, side), kind)).toEqual([path]);
  });
});

it("turns the further containers of Peloton's pod into sidecars, on the Mesos containerizer", () => {
  const container = (name: string) => ({
    name,
    image: name,
    resource: { cpuLimit: 1, memLimitMb: 64 },
    entrypoint: { value: `/bin/${name}`, arguments: ['-v'] },
    ports: [{ name, envName: 'PORT' }],
  });
  const spec = { name: 'a', instanceCount: 2, defaultSpec: { containers: [container('web'), container('log')] } };
  expect(converted({ ...spec, instanceSpec: { 1: { containers: [container('web')] } } })).toMatchObject({
    command: ['/bin/web', '-v'],
    container: { type: 'mesos', image: 'web' },
    sidecars: [{ name: 'log', command: ['/bin/log', '-v'], container: { image: 'log' }, ports: [{ name: 'log' }] }],
    overrides: { 1: { sidecars: [] } },
  });
  const withExecutor = { ...spec, defaultSpec: { ...spec.defaultSpec, mesosSpec: { executorSpec: { type: 2 } } } };
  expect(pathsOf(withExecutor, 'unsupported')).toContain('defaultSpec.containers[0]');
});

it('refuses a shared volume without sidecars, or one that is more than a name', () => {
  const sharing = (hostPath) => ({ type: 'mesos', volumes: [{ hostPath, containerPath: 'a', shared: true }] });
  const sidecars = [{ name: 'log', resources: { cpus: 1 }, command: 'x', container: sharing('logs/link') }];
  expect(problemsOf(() => job({ container: sharing('logs') }))[0]!.message).toContain('only to a task with sidecars');
  expect(problemsOf(() => job({ sidecars }))[0]!.message).toContain('must be one name');
});
