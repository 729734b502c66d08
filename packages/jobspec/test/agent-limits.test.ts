// Jobs that a master takes, and that go wrong only on the agent.
import { describe, expect, it } from 'vitest';
import { formatJob, parseJob, taskSpecOf, upgradeSpec, type JobSpec } from '../src/index.js';
import { builtTask } from './built-tasks.js';
import { BASE, converted, convertOne, job, pathsOf, problemsOf } from './support.js';

const DOCKER = { type: 'docker', image: 'app' };
const refusedPaths = (fields) => problemsOf(() => job(fields)).map(({ path }) => path);

/** What runs in a Docker container whose image has the entry point `image-entry`. */
function dockerArgv(spec: JobSpec, instance = 0) {
  const { command, container } = builtTask(spec, instance).executor ?? builtTask(spec, instance);
  const entrypoint = container.docker.parameters?.findLast(({ key }) => key === 'entrypoint')?.value ?? 'image-entry';
  return [entrypoint, command.value ?? [], command.arguments ?? []].flat();
}

describe('a command that is a list, with Docker', () => {
  const command = ['serve', '-v'];

  it("takes the place of the image's entry point, which args keep", () => {
    expect(dockerArgv(job({ container: DOCKER, command }))).toEqual(command);
    expect(dockerArgv(job({ container: DOCKER, command, executor: {} }))).toEqual(command);
    expect(dockerArgv(job({ container: DOCKER, command: undefined, args: ['-v'] }))).toEqual(['image-entry', '-v']);
  });

  it("follows an entry point among the job's parameters", () => {
    const container = { ...DOCKER, parameters: [{ key: 'entrypoint', value: 'tini' }] };
    expect(dockerArgv(job({ container, command }))).toEqual(['tini', ...command]);
  });

  it('runs as it did in a job that 0.1.0 stored', () => {
    const mesos = { container: { type: 'mesos' } };
    const overrides = { 1: { command: ['other'] }, 2: mesos, 3: { container: DOCKER }, 4: { executor: {} } };
    const inDocker = upgradeSpec(job({ container: DOCKER, command, overrides }));
    const appended = ['image-entry', ...command];
    expect([0, 1, 3, 4].map((at) => dockerArgv(inDocker, at))).toEqual([
      appended,
      ['image-entry', 'other'],
      appended,
      appended,
    ]);
    expect(taskSpecOf(inDocker, 2).command).toEqual(command);
    const outside = upgradeSpec(job({ command, overrides }));
    expect([0, 1, 2].map((at) => taskSpecOf(outside, at).command)).toEqual([command, ['other'], command]);
    expect(dockerArgv(outside, 3)).toEqual(appended);
    for (const spec of [inDocker, outside]) expect(parseJob(formatJob(spec))).toEqual(spec);
  });
});

describe('a task without mem', () => {
  it('gets 128 MiB, unless it asks for 0', () => {
    const overrides = { 1: { resources: { mem: 0 } }, 2: { replace: ['resources'], resources: { cpus: 2 } } };
    const spec = job({ resources: { cpus: 1 }, overrides });
    expect([0, 1, 2].map((at) => taskSpecOf(spec, at).resources)).toEqual([
      { cpus: 1, mem: 128 },
      { cpus: 1 },
      { cpus: 2, mem: 128 },
    ]);
  });

  it('stays without in a job that 0.1.0 stored', () => {
    const spec = upgradeSpec(job({ resources: { cpus: 1 }, overrides: { 1: { resources: { cpus: 2 } } } }));
    expect([0, 1].map((at) => taskSpecOf(spec, at).resources)).toEqual([{ cpus: 1 }, { cpus: 2 }]);
  });
});

describe('what an agent cannot fetch or mount', () => {
  it.each([
    [{ uri: 'https://host/a', outputFile: '/etc/a' }, 'uris[0].outputFile'],
    [{ uri: "https://host/it's" }, 'uris[0].uri'],
    ['https://host/a\\b', 'uris[0]'],
    ['https://host', 'uris[0]'],
    ['https://host/', 'uris[0]'],
    ['file://srv/a', 'uris[0]'],
  ])('is refused: %j', (uri, path) => {
    expect(refusedPaths({ uris: [uri] })).toEqual([path]);
    expect(refusedPaths({ overrides: { 1: { uris: [uri] } } })).toEqual([`overrides.1.${path}`]);
  });

  it.each([
    ['docker', 'a', 'b', 'containerPath'],
    ['mesos', 'a', 'b', 'containerPath'],
    ['docker', '/a', '/b:ro', 'containerPath'],
    ['docker', '/a:b', '/b', 'hostPath'],
  ])('is refused: with %s, %s at %s', (type, hostPath, containerPath, key) => {
    const container = { type, image: 'app', volumes: [{ hostPath, containerPath }] };
    expect(refusedPaths({ container })).toEqual([`container.volumes[0].${key}`]);
  });

  it('does not include what only looks like it', () => {
    const uris = ['file:///a', 'file://localhost/a', '/srv/a', 'a', 'hdfs://host/a/', { uri: 'a', outputFile: 'b/c' }];
    const volumes = [
      { hostPath: 'a', containerPath: '/a', mode: 'rw' },
      { hostPath: '/b', containerPath: 'b', mode: 'rw' },
    ];
    expect(job({ uris, container: { ...DOCKER, volumes } })).toMatchObject({ uris, container: { volumes } });
  });

  it('is still built for a job that was stored with it', () => {
    const stored = { ...BASE, kind: 'service', instances: 1, uris: [{ uri: 'a', outputFile: '/a' }] };
    expect(builtTask(upgradeSpec(stored)).command.uris).toEqual([{ value: 'a', output_file: '/a' }]);
  });
});

describe('the converters', () => {
  const resource = { cpulimit: 1, memlimitmb: 64 };
  const peloton = (fields, type = 1) => ({
    name: 'a',
    type,
    instancecount: 2,
    defaultconfig: { resource, command: { value: 'x' }, ...fields },
  });
  const executor = { type: 2 };
  const check = { type: 1, commandcheck: { command: 'true' } };

  it.each([
    [{ id: 'a', cmd: 'x', executor: '/bin/e', healthChecks: [{ protocol: 'HTTP' }] }, 'healthChecks'],
    [{ id: 'a', cmd: 'x', executor: '/bin/e', healthChecks: [{ protocol: 'MESOS_TCP' }] }, 'healthChecks'],
    [peloton({ executor, healthcheck: check }), 'defaultconfig.healthcheck'],
    [{ ...peloton({ healthcheck: check }), instanceconfig: { 0: { executor } } }, 'defaultconfig.healthcheck'],
    [
      {
        name: 'a',
        defaultspec: { containers: [{ resource, command: { value: 'x' }, executor, livenesscheck: check }] },
      },
      'defaultspec.containers[0].livenesscheck',
    ],
  ])('give no service a check that its executor may never run: %#', (source, path) => {
    expect(convertOne(source).job).toBeUndefined();
    expect(pathsOf(source, 'unsupported')).toEqual([path]);
    const task = taskSpecOf(converted(source, { lossy: true }), 0);
    expect([task.executor, task.healthCheck]).toEqual([{ type: 'custom' }, undefined]);
  });

  it("keep the check of a batch job's executor, as nothing waits for it", () => {
    expect(converted(peloton({ executor, healthcheck: check }, 0)).healthCheck).toEqual({ command: 'true' });
  });

  it.each([{}, { executor }])("keep the entry point of a Peloton task's image: %j", (fields) => {
    const command = { shell: false, value: 'serve', arguments: ['-v'] };
    const spec = converted(peloton({ command, container: { type: 1, docker: { image: 'app' } }, ...fields }));
    expect(dockerArgv(spec)).toEqual(['image-entry', 'serve', '-v']);
  });

  it.each([
    [{ id: 'a', cmd: 'x', mem: 0 }, 'mem'],
    [{ ...peloton({}), instanceconfig: { 0: { resource: { cpulimit: 1 } } } }, 'instanceconfig.0.resource.memLimitMb'],
  ])('give memory to a task that has none: %#', (source, path) => {
    expect(taskSpecOf(converted(source), 0).resources.mem).toBe(128);
    expect(pathsOf(source, 'note')).toContain(path);
  });
});
