import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { convertJobs, taskSpecOf } from '../src/index.js';
import { converted, convertOne, pathsOf } from './support.js';

const TASK = { resource: { cpuLimit: 1, memLimitMb: 64 }, command: { value: './work' } };
const config = (task = {}, fields = {}) => ({
  name: 'Nightly report',
  instanceCount: 4,
  defaultConfig: { ...TASK, ...task },
  ...fields,
});

it("reads the client's YAML and the API's JSON alike", () => {
  const yaml = `name: Nightly report
type: 1
owningteam: data
instancecount: 4
placementstrategy: 1
sla: { priority: 5, maximumunavailableinstances: 2 }
defaultconfig:
  resource: { cpulimit: 1.0, memlimitmb: 64 }
  killgraceperiodseconds: 40
  labels: [{ key: version, value: 1.10 }]
  ports: [{ name: http, envname: PORT }]
  command: { shell: yes, value: ./work }
  healthcheck: { type: 2, intervalsecs: 5, httpcheck: { port: 80, path: /up } }
`;
  const task = {
    kill_grace_period_seconds: 40,
    labels: [{ key: 'version', value: '1.10' }],
    ports: [{ name: 'http', envName: 'PORT' }],
    healthCheck: { type: 'HTTP', intervalSecs: 5, httpCheck: { port: 80, path: '/up' } },
  };
  const sla = { priority: 5, maximumUnavailableInstances: 2 };
  const json = config(task, {
    type: 'SERVICE',
    owningTeam: 'data',
    placementStrategy: 'PLACEMENT_STRATEGY_PACK_HOST',
    sla,
  });
  const expected = {
    name: 'Nightly-report',
    kind: 'service',
    instances: 4,
    resources: { cpus: 1, mem: 64 },
    command: './work',
    labels: { owningTeam: 'data', version: '1.10' },
    ports: [{ name: 'http', env: 'PORT' }],
    healthCheck: { http: { port: 80, path: '/up' }, interval: '5s' },
    killGracePeriod: '40s',
    priority: 5,
    placement: 'pack',
    update: { maxUnavailable: 2 },
    disruption: { maxUnavailable: 2 },
  };
  expect(convertJobs(yaml)).toEqual([{ source: 'Nightly report', job: expected, findings: [] }]);
  expect(converted({ jobInfo: { id: { value: 'x' }, config: json, runtime: { state: 3 } } })).toEqual(expected);
});

it('makes a batch job with its retries and time limit', () => {
  const job = converted(
    config({ restartPolicy: { maxFailures: 3 }, revocable: true }, { sla: { maxRunningTime: 300 } }),
  );
  expect(job).toMatchObject({ kind: 'batch', retries: 3, timeLimit: '5m', revocable: true });
});

it("reads Mesos' own command, container and executor", () => {
  const job = converted(
    config({
      command: { shell: false, value: '/bin/a', arguments: ['-v'], user: 'app', uris: [{ value: 'u', cache: true }] },
      container: {
        type: 1,
        docker: { image: 'app', network: 2, portMappings: [{ hostPort: 8080, containerPort: 80 }] },
        volumes: [{ containerPath: '/a', hostPath: '/b', mode: 2 }],
      },
      ports: [{ name: 'http', value: 8080 }],
      executor: { type: 2, data: [104, 105] },
    }),
  );
  expect(job).toMatchObject({
    args: ['/bin/a', '-v'],
    user: 'app',
    uris: [{ uri: 'u', cache: true }],
    container: { type: 'docker', network: 'bridge', volumes: [{ containerPath: '/a', hostPath: '/b', mode: 'ro' }] },
    ports: [{ name: 'http', port: 8080, containerPort: 80 }],
    executor: { dataBase64: 'aGk=' },
  });
  const unified = {
    command: { shell: false, value: '/bin/a', arguments: ['a', '-v'] },
    container: { type: 2, mesos: { image: { type: 2, docker: { name: 'app' } } } },
  };
  expect(converted(config(unified))).toMatchObject({
    command: ['/bin/a', '-v'],
    container: { type: 'mesos', image: 'app' },
  });
});

it('reads a stateless job', () => {
  const container = {
    resource: TASK.resource,
    image: 'app',
    entrypoint: { value: './serve' },
    environment: [{ name: 'A', value: 'b' }],
    volumeMounts: [{ name: 'logs', mountPath: '/logs', readOnly: true }],
    livenessCheck: { type: 'HEALTH_CHECK_TYPE_COMMAND', command: { value: 'test', arguments: ["it's"] } },
  };
  const volumes = [{ name: 'logs', type: 2, hostPath: { path: '/var/log' } }];
  const defaultSpec = { containers: [container], volumes, mesosSpec: { type: 1, shell: true } };
  expect(converted({ name: 'a', instanceCount: 1, sla: { revocable: true }, defaultSpec })).toMatchObject({
    kind: 'service',
    revocable: true,
    command: './serve',
    env: { A: 'b' },
    container: {
      type: 'docker',
      image: 'app',
      volumes: [{ containerPath: '/logs', hostPath: '/var/log', mode: 'ro' }],
    },
    healthCheck: { command: String.raw`'test' 'it'\''s'` },
  });
});

describe('instance configs', () => {
  it('become one override where they are alike', () => {
    const own = { command: { value: './other' } };
    expect(converted(config({}, { instanceConfig: { 0: own, 1: own, 2: { name: 'x' }, 3: own } })).overrides).toEqual({
      '0-1,3': { command: './other' },
    });
  });

  it('give each instance the task that replacing whole fields gives', () => {
    const variables = (...names) => ({ variables: names.map((name) => ({ name, value: name })) });
    const task = fc.record(
      {
        resource: fc.constantFrom({ cpuLimit: 2 }, { cpuLimit: 1, gpuLimit: 1 }),
        command: fc.constantFrom(
          { value: 'a', user: 'u', environment: variables('A', 'B') },
          { value: 'b', environment: variables('B'), uris: [{ value: 'u' }] },
          { value: 'c' },
        ),
        labels: fc.constantFrom([], [{ key: 'a', value: '1' }], [{ key: 'a', value: '2' }]),
        healthCheck: fc.constantFrom({}, { type: 1, commandCheck: { command: 'ok' } }),
        ports: fc.constantFrom([], [{ name: 'p' }]),
        revocable: fc.boolean(),
      },
      { requiredKeys: [] },
    );
    const property = fc.property(
      task,
      fc.dictionary(fc.constantFrom('0', '1', '2', '3'), task),
      (defaults, instanceConfig) => {
        const job = converted(config(defaults, { instanceConfig }));
        for (const instance of [0, 1, 2, 3]) {
          const own = instanceConfig[instance];
          const alone = converted(config(own ? { ...defaults, revocable: false, ...own } : defaults));
          expect(taskSpecOf(job, instance)).toEqual(taskSpecOf(alone));
        }
      },
    );
    fc.assert(property, { seed: 7, numRuns: 200 });
  });

  it('need no complete defaults when they cover every instance', () => {
    const instanceConfig = { 0: { command: { value: 'a' } }, 1: { command: { value: 'b' } } };
    const job = converted(config({ command: null }, { instanceCount: 2, instanceConfig }));
    expect([0, 1].map((instance) => taskSpecOf(job, instance).command)).toEqual(['a', 'b']);
  });
});

const rule = (kind, condition, requirement, value = 'a.b') => ({
  type: 1,
  labelConstraint: { kind, condition, requirement, label: { key: 'k', value } },
});

it.each([
  [rule(2, 2, 1), [['k', 'IS', 'a.b']]],
  [rule('HOST', 'CONDITION_GREATER_THAN', 0), [['k', 'IS', 'a.b']]],
  [rule(2, 1, 1), [['k', 'UNLIKE', 'a\\.b']]],
  [rule(1, 2, 0), [['hostname', 'UNIQUE']]],
  [
    { type: 2, andConstraint: { constraints: [rule(1, 1, 3), rule(2, 2, 1)] } },
    [
      ['hostname', 'MAX_PER', 3],
      ['k', 'IS', 'a.b'],
    ],
  ],
  [{ type: 3, orConstraint: { constraints: [rule(2, 2, 1), rule(2, 2, 1, 'c')] } }, [['k', 'LIKE', 'a\\.b|c']]],
])('converts a label constraint (%#)', (constraint, expected) => {
  expect(converted(config({ constraint, labels: [{ key: 'k', value: 'a.b' }] })).constraints).toEqual(expected);
});

it.each([
  ['sla.minimumRunningInstances', config({}, { sla: { minimumRunningInstances: 2 } })],
  ['sla.maximumRunningInstances', config({}, { type: 1, sla: { maximumRunningInstances: 2 } })],
  ['defaultConfig.volume', config({ volume: { sizeMB: 1 } })],
  ['defaultConfig.constraint.labelConstraint', config({ constraint: rule(1, 2, 0) })],
  ['defaultConfig.healthCheck.type', config({ healthCheck: { type: 3 } })],
  ['defaultConfig.restartPolicy.maxFailures', config({ restartPolicy: { maxFailures: 100 } })],
  ['defaultConfig.container.hostname', config({ container: { type: 2, hostname: 'h' } })],
  ['instanceConfig.0.controller', config({}, { instanceConfig: { 0: { controller: true } } })],
  ['instanceConfig.0.constraint', config({}, { instanceConfig: { 0: { constraint: rule(2, 2, 1) } } })],
])('refuses %s by name, and drops it when lossy', (path, value) => {
  expect(convertOne(value).job).toBeUndefined();
  expect(pathsOf(value, 'unsupported')).toEqual([path]);
  expect(converted(value, { lossy: true }).instances).toBe(4);
});

it('notes what it leaves out', () => {
  const value = config(
    { resource: { cpuLimit: 1, memLimitMb: 64, fdLimit: 10 } },
    { respoolID: { value: '0b0e1580-0000-4000-8000-000000000001' } },
  );
  expect(pathsOf(value, 'note')).toEqual(['respoolID', 'defaultConfig.resource.fdLimit']);
});

it("lets a port's variable win over the task's own, in just the instances that have the port", () => {
  const command = { value: './work', environment: { variables: [{ name: 'PORT', value: '80' }] } };
  const ports = [{ name: 'http', envName: 'PORT' }];
  expect(converted(config({ command, ports })).env).toBeUndefined();
  expect(pathsOf(config({ command, ports }), 'note')).toEqual(['defaultConfig']);
  const job = converted(config({ command }, { instanceConfig: { 1: { ports } } }));
  expect([0, 1].map((instance) => taskSpecOf(job, instance).env)).toEqual([{ PORT: '80' }, undefined]);
});

it('never passes the name that a program runs under as an argument', () => {
  const source = config({ command: { shell: false, value: '/usr/bin/python3', arguments: ['python', 'app.py'] } });
  expect(convertOne(source).job).toBeUndefined();
  expect(pathsOf(source, 'unsupported')).toEqual(['defaultConfig.command.arguments']);
  expect(converted(source, { lossy: true }).command).toEqual(['/usr/bin/python3', 'app.py']);
});

it("keeps a batch job's limits on running and unavailable instances", () => {
  const sla = { maximumRunningInstances: 2, maximumUnavailableInstances: 1 };
  expect(converted(config({}, { sla }))).toMatchObject({ maxRunning: 2, disruption: { maxUnavailable: 1 } });
});

const PREEMPTIBLE = { sla: { preemptible: true } };

it.each([
  ['says nothing', config(), undefined, []],
  ['is preemptible', config({}, PREEMPTIBLE), true, []],
  ['only has retries', config({ restartPolicy: { maxFailures: 3 } }), false, []],
  ['has preemptible tasks', config({ preemptionPolicy: { type: 'TYPE_PREEMPTIBLE' } }), true, []],
  ['has tasks that opt out', config({ preemptionPolicy: { type: 'TYPE_NON_PREEMPTIBLE' } }, PREEMPTIBLE), false, []],
  [
    'has one instance that opts out',
    config({}, { ...PREEMPTIBLE, instanceConfig: { 0: { preemptionPolicy: { type: 2 } } } }),
    false,
    ['sla.preemptible'],
  ],
  [
    'must not run again once preempted',
    config({ preemptionPolicy: { killOnPreempt: true } }, PREEMPTIBLE),
    false,
    ['defaultConfig.preemptionPolicy.killOnPreempt'],
  ],
])('keeps the preemptibility of a job that %s', (_, value, preemptible, notes) => {
  expect(converted(value).preemptible).toBe(preemptible);
  expect(pathsOf(value, 'note')).toEqual(notes);
});
