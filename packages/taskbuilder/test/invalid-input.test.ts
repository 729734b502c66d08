import { describe, expect, it } from 'vitest';
import { formatTaskId, parseTaskId, TaskBuildError, validateTaskSpec } from '@paceline/taskbuilder';
import { builderOf, codeOf, SMALL_TASK } from './offers.js';

const invalid = (place) =>
  expect.objectContaining({ name: 'TaskBuildError', code: 'invalid-task', message: expect.stringContaining(place) });
const docker = (changes) => ({ container: { type: 'docker', image: 'nginx', ...changes } });

describe('errors', () => {
  it('have a code for each cause', () => {
    const { add } = builderOf();
    expect(() => add({ resources: { cpus: 65 } })).toThrow(TaskBuildError);
    expect([
      codeOf(() => add({ resources: { cpus: 65 } })),
      codeOf(() => add({ revocable: true })),
      codeOf(() => add({ ports: [{ name: 'http' }] }, { ports: { http: 1 } })),
      codeOf(() => add({ resources: {} })),
    ]).toEqual(['not-enough-resources', 'not-enough-revocable-resources', 'port-not-offered', 'invalid-task']);
  });
});

describe('an invalid spec', () => {
  it('is refused when it is absent', () => {
    expect(() => builderOf().builder.build(undefined, { taskId: 'web-0-1' })).toThrow(invalid('The task spec'));
  });

  it.each([
    ['no resources', 'resources', { resources: undefined }],
    ['only zeros', 'resources', { resources: { mem: 0 } }],
    ['0 cpus', 'resources.cpus', { resources: { cpus: 0, mem: 1 } }],
    ['an amount that rounds to 0', 'resources.cpus', { resources: { cpus: 0.0001 } }],
    ['a negative amount', 'resources.mem', { resources: { mem: -1 } }],
    ['an amount that is no number', 'resources.mem', { resources: { mem: '1' } }],
    ['part of a GPU', 'resources.gpus', { resources: { gpus: 0.5 } }],
    ['ports as a scalar', 'resources.ports', { resources: { ports: 1 } }],
    ['neither a command nor an image', 'command or container.image', { command: undefined }],
    ['an empty command', 'command', { command: '' }],
    ['an empty argv', 'command', { command: [] }],
    ['a command of null', 'command', { command: null }],
    ['a command that is no list', 'command', { command: { 0: 'ls' } }],
    ['both a command and arguments', 'args', { args: ['-v'] }],
    ['arguments that are no list', 'args', { ...docker({}), command: undefined, args: '-v' }],
    ['a variable without a value', 'env.A', { env: { A: undefined } }],
    ['variables as a list', 'env', { env: ['A=b'] }],
    ['an unknown launch value', 'launchEnv.A', { launchEnv: { A: 'rack' } }],
    ['a URI as bare text', 'uris[0]', { uris: ['file:///a'] }],
    ['an output file that is no text', 'uris[0].outputFile', { uris: [{ uri: 'a', outputFile: 1 }] }],
    ['ports that are no list', 'ports', { ports: { name: 'a' } }],
    ['a port of null', 'ports[0]', { ports: [null] }],
    ['a port without a name', 'ports[0].name', { ports: [{ port: 80 }] }],
    ['a port name twice', 'ports[1].name', { ports: [{ name: 'a' }, { name: 'a' }] }],
    ['a static port twice', 'ports[1].port', { ports: ['a', 'b'].map((name) => ({ name, port: 80 })) }],
    ['a port above 65535', 'ports[0].port', { ports: [{ name: 'a', port: 65_536 }] }],
    ["a port's variable as bare text", 'ports[0].env', { ports: [{ name: 'a', env: 'PORT' }] }],
    ['too many ports', 'at most 1024', { ports: Array.from({ length: 1025 }, (_, index) => ({ name: `p${index}` })) }],
    ['Docker without an image', 'container.image', docker({ image: undefined })],
    ['a user network without a name', 'container.networkName', docker({ network: 'user' })],
    ['a Docker container name', 'container.parameters[0].key', docker({ parameters: [{ key: 'name', value: 'a' }] })],
    ['a volume without a host path', 'volumes[0].hostPath', docker({ volumes: [{ containerPath: '/a', mode: 'ro' }] })],
    ["Docker's options elsewhere", 'container.privileged', docker({ type: 'mesos', privileged: true })],
    ['executor data that is not base64', 'executor.dataBase64', { executor: { type: 'custom', dataBase64: '{}' } }],
    ['an executor name that is no text', 'executor.name', { executor: { type: 'custom', name: 1 } }],
    ['an empty health command', 'healthCheck.command', { healthCheck: { type: 'command', command: '' } }],
    ['a health check on port 0', 'healthCheck.port', { healthCheck: { type: 'tcp', port: 0 } }],
    ['a path without its slash', 'healthCheck.path', { healthCheck: { type: 'http', port: 80, path: 'up' } }],
    ['a path that is no text', 'healthCheck.path', { healthCheck: { type: 'http', port: 80, path: 1 } }],
    ['an unknown scheme', 'healthCheck.scheme', { healthCheck: { type: 'http', port: 80, scheme: 'ftp' } }],
    ['a negative grace period', 'killGracePeriodMs', { killGracePeriodMs: -1 }],
    ['an endless time limit', 'timeLimitMs', { timeLimitMs: Infinity }],
  ])('is refused for %s, naming %s', (_, place, changes) => {
    expect(() => validateTaskSpec({ ...SMALL_TASK, ...changes })).toThrow(invalid(place));
    expect(() => builderOf().add(changes)).toThrow(invalid(place));
  });
});

describe('task ids', () => {
  it('give the job, the instance and the run, even when the job ends in numbers', () => {
    const id = formatTaskId('web-1-2', 3, 1_798_196_423_000_000);
    expect(parseTaskId(id)).toEqual({ job: 'web-1-2', instance: 3, run: 1_798_196_423_000_000 });
  });

  it.each(['web', 'web-1', '-1-2', 'web-01-2', 'web-1-x', 'web-1-9007199254740993'])('do not include %s', (id) => {
    expect(parseTaskId(id)).toBeUndefined();
  });

  it('of another form need the job and the instance passed in', () => {
    const { add } = builderOf();
    expect(() => add({}, { taskId: 'f81d4fae' })).toThrow(invalid('unless job and instance are given'));
    const task = add({}, { taskId: 'f81d4fae', job: 'db', instance: 4 });
    expect(task.labels.labels.map(({ value }) => value)).toEqual(['db', '4', 'db-4']);
  });

  it.each([undefined, '', '..', 'a/b', 'a\\b', 'a\nb', 'é'.repeat(128)])('are refused as Mesos would: %j', (taskId) => {
    expect(codeOf(() => builderOf().add({}, { taskId, job: 'web', instance: 0 }))).toBe('invalid-task');
  });

  it('are not used twice in a launch', () => {
    const { add } = builderOf();
    add({}, { taskId: 'web-0-1' });
    expect(() => add({}, { taskId: 'web-0-1' })).toThrow(invalid('already used'));
  });
});
