import { describe, expect, it } from 'vitest';
import { executorIdOf } from '@paceline/taskbuilder';
import { builderOf, buildOne, codeOf, launch, offer, PLENTY, SMALL_TASK, tasksOf } from './offers.js';

const pairs = (list) => list.map(({ key, name, value }) => `${key ?? name}=${value}`);
const withoutEnvironment = ({ environment, ...command }) => command;

describe("a task's identity", () => {
  const spec = { labels: { team: 'a' }, env: { LOG: 'info' }, ports: [{ name: 'http', env: ['PORT'] }] };

  it("is in its name, and after the job's own labels and variables", () => {
    const task = builderOf().add(spec, { taskId: 'my-web-12-345' });
    expect(task).toMatchObject({ name: 'my-web', task_id: { value: 'my-web-12-345' } });
    expect(pairs(task.labels.labels)).toEqual([
      'team=a',
      'peloton.job_id=my-web',
      'peloton.instance_id=12',
      'peloton.task_id=my-web-12',
    ]);
    expect(pairs(task.command.environment.variables)).toEqual([
      'LOG=info',
      'PELOTON_JOB_ID=my-web',
      'PELOTON_INSTANCE_ID=12',
      'PELOTON_TASK_ID=my-web-12',
      'PORT=31000',
    ]);
  });

  it('takes another prefix, which a shell can still read', () => {
    const task = buildOne({}, { labelPrefix: 'acme.io' });
    expect(pairs(task.labels.labels)[0]).toBe('acme.io.job_id=web');
    expect(pairs(task.command.environment.variables)[0]).toBe('ACME_IO_JOB_ID=web');
  });

  it('can be exported under other names, with values known only at launch', () => {
    const launchEnv = { H: 'hostname', A: 'agentId', T: 'taskId', I: 'instance', P: 'ports' };
    const task = buildOne({ launchEnv, ports: [{ name: 'a' }, { name: 'b' }] });
    const expected = ['H=host-1', 'A=S1', 'T=web-0-7', 'I=0', 'P=31000,31001'];
    expect(pairs(task.command.environment.variables).slice(0, 5)).toEqual(expected);
  });
});

describe('time', () => {
  it.each([
    [undefined, 30e9],
    [0, 30e9],
    ['none', 0],
    [1500, 1.5e9],
  ])('to end after a kill, given as %s ms, is %d ns', (killGracePeriodMs, nanoseconds) => {
    expect(buildOne({ killGracePeriodMs }).kill_policy).toEqual({ grace_period: { nanoseconds } });
  });

  it('to complete is limited only when the spec says so', () => {
    expect(buildOne({ timeLimitMs: 3_600_000 }).max_completion_time).toEqual({ nanoseconds: 3.6e12 });
    expect(buildOne({ timeLimitMs: 0 })).not.toHaveProperty('max_completion_time');
  });
});

describe('the command', () => {
  const commandOf = (changes) => withoutEnvironment(buildOne(changes).command);

  it('runs in a shell when it is a string, with its user and what to fetch', () => {
    const uris = [{ uri: 'file:///app.tgz', extract: false, cache: true, executable: true, outputFile: 'app' }];
    expect(commandOf({ command: 'echo "€ $X"', user: 'nobody', uris })).toEqual({
      shell: true,
      value: expect.stringMatching(/^trap .*;echo "€ \$X"$/),
      user: 'nobody',
      uris: [{ value: 'file:///app.tgz', extract: false, cache: true, executable: true, output_file: 'app' }],
    });
  });

  it('runs as the default user if it has none of its own, of which Docker is not told', () => {
    const container = { type: 'docker', image: 'busybox' };
    const userOf = (fields) => {
      const task = buildOne({ container, ...fields }, { defaultUser: 'app' });
      return [task.command.user, task.container.docker.parameters?.length ?? 0];
    };
    expect([userOf({}), userOf({ user: 'own' })]).toEqual([
      ['app', 0],
      ['own', 1],
    ]);
  });

  it('is the whole argv when it is a list', () => {
    const command = ['echo', '', 'a b'];
    expect(commandOf({ command })).toEqual({ shell: false, value: 'echo', arguments: command });
  });

  it('does not repeat the program among the arguments under Docker', () => {
    const container = { type: 'docker', image: 'busybox' };
    expect(commandOf({ command: ['echo', 'a'], container })).toEqual({ shell: false, arguments: ['a'] });
  });

  it.each(['docker', 'mesos'])("is left to a %s image's entry point when there is none", (type) => {
    const image = { command: undefined, container: { type, image: 'nginx' } };
    expect(commandOf(image)).toEqual({ shell: false });
    expect(commandOf({ ...image, args: ['-t'] })).toEqual({ shell: false, arguments: ['-t'] });
  });
});

describe('the container', () => {
  const volumes = [{ containerPath: '/data', hostPath: '/srv', mode: 'ro' }];
  const mounted = [{ container_path: '/data', host_path: '/srv', mode: 'RO' }];

  it('passes through to Docker', () => {
    const parameters = [
      { key: 'label', value: 'a' },
      { key: 'label', value: 'b' },
    ];
    const options = { network: 'user', networkName: 'dev', forcePull: true, privileged: true, volumes, parameters };
    expect(buildOne({ container: { type: 'docker', image: 'nginx', ...options } }).container).toEqual({
      type: 'DOCKER',
      volumes: mounted,
      docker: { image: 'nginx', network: 'USER', force_pull_image: true, privileged: true, parameters },
      network_infos: [{ name: 'dev' }],
    });
  });

  it('passes through to the Mesos containerizer', () => {
    expect(buildOne({ container: { type: 'mesos', image: 'nginx', forcePull: true, volumes } }).container).toEqual({
      type: 'MESOS',
      volumes: mounted,
      mesos: { image: { type: 'DOCKER', docker: { name: 'nginx' }, cached: false } },
    });
  });
});

describe('a custom executor', () => {
  const container = { type: 'docker', image: 'thermos' };
  const executor = { type: 'custom', dataBase64: 'AAH/' };

  it('gets the command and the container, no resources, and its data on the task', () => {
    const plain = buildOne({ container });
    const task = buildOne({ container, executor });
    expect(task.executor).toEqual({
      type: 'CUSTOM',
      executor_id: { value: 'thermos-web-0-7' },
      name: 'AuroraExecutor',
      command: { ...plain.command, value: 'true' },
      container: plain.container,
    });
    expect(task).toMatchObject({ data: 'AAH/', resources: plain.resources });
    expect(task).not.toHaveProperty('command');
    expect(task).not.toHaveProperty('container');
  });

  it('takes its id prefix and its name from options, unless the spec names it', () => {
    const naming = { executorIdPrefix: 'x.', executorName: 'Mine' };
    expect(buildOne({ executor }, naming).executor).toMatchObject({
      executor_id: { value: 'x.web-0-7' },
      name: 'Mine',
    });
    expect(buildOne({ executor: { ...executor, name: 'Own' } }, naming).executor.name).toBe('Own');
    expect(executorIdOf('web-0-7', { ...SMALL_TASK, executor }, naming)).toBe('x.web-0-7');
    expect(executorIdOf('web-0-7', SMALL_TASK, naming)).toBe('web-0-7');
  });

  it('is the only type: another is refused, not dropped', () => {
    expect(() => buildOne({ executor: { type: 'default' } })).toThrow('executor.type must be "custom"');
  });

  it('is refused when its prefix makes the id too long for Mesos', () => {
    const job = 'j'.repeat(245);
    expect(builderOf().add({}, { taskId: `${job}-0-1` }).name).toBe(job);
    expect(codeOf(() => builderOf().add({ executor }, { taskId: `${job}-0-1` }))).toBe('invalid-task');
    const groups = [{ job: job.slice(2), spec: { ...SMALL_TASK, executor }, instances: [9, 10], firstRun: 1 }];
    expect(launch([offer(PLENTY)], groups).failures).toMatchObject([{ task: 1, code: 'invalid-task' }]);
  });
});

describe('a health check', () => {
  const checkOf = (healthCheck, changes = {}) => buildOne({ healthCheck, ...changes }).health_check;
  const tcp = { type: 'tcp', port: 5432 };

  it('has the timings that are given', () => {
    const timings = { delayMs: 500, intervalMs: 2000, timeoutMs: 3000, gracePeriodMs: 4000, maxFailures: 5 };
    expect(checkOf({ ...tcp, ...timings })).toEqual({
      type: 'TCP',
      tcp: { port: 5432 },
      delay_seconds: 0.5,
      interval_seconds: 2,
      timeout_seconds: 3,
      grace_period_seconds: 4,
      consecutive_failures: 5,
    });
  });

  it('leaves timings of 0 to Mesos', () => {
    const zeros = { delayMs: 0, intervalMs: 0, timeoutMs: 0, gracePeriodMs: 0, maxFailures: 0 };
    expect(checkOf({ ...tcp, ...zeros })).toEqual({ type: 'TCP', tcp: { port: 5432 } });
  });

  it('runs a command in a shell', () => {
    const command = { shell: true, value: 'test $A' };
    expect(checkOf({ type: 'command', command: 'test $A' })).toEqual({ type: 'COMMAND', command });
  });

  it('has a scheme and a path over HTTP, but never empty ones, which Mesos rejects', () => {
    const http = { port: 80, scheme: 'https', path: '/up' };
    expect(checkOf({ type: 'http', ...http })).toEqual({ type: 'HTTP', http });
    expect(checkOf({ type: 'http', port: 80, scheme: '', path: '' }).http).toEqual({ port: 80 });
  });

  it.each(['http', 'tcp'])("over %s resolves a port's name to each task's own dynamic port", (type) => {
    const spec = { ...SMALL_TASK, ports: [{ name: 'a' }, { name: 'admin' }], healthCheck: { type, port: 'admin' } };
    const tasks = tasksOf(launch([offer(PLENTY)], [{ spec, instances: [0, 1] }]).call);
    expect(tasks.map((task) => task.health_check[type].port)).toEqual([31_001, 31_003]);
  });

  it('of an unknown type is refused, not dropped', () => {
    expect(() => checkOf({ type: 'grpc', port: 80 })).toThrow('healthCheck.type must be "command" or "http" or "tcp"');
  });
});
