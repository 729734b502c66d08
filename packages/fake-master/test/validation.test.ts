import { describe, expect, test } from 'vitest';
import { validateAccept } from '../src/index.js';
import { amounts, brief, ports, scalar, setUp, task } from './harness.js';

const cpus = (more) => ({ resources: [scalar('cpus', 1, more)] });
const variable = (fields) => ({ command: { value: 'true', environment: { variables: [{ name: 'V', ...fields }] } } });
const custom = (more) => ({
  command: undefined,
  executor: { executor_id: { value: 'e' }, command: { value: 'sleep 9' }, ...more },
});
const ranges = (...range) => ({ resources: [{ name: 'ports', type: 'RANGES', ranges: { range } }] });
const http = (fields) => ({ health_check: { type: 'HTTP', http: { port: 1, ...fields } } });

function launchBeside(fields) {
  const framework = setUp().join();
  const offer = framework.offer();
  framework.launch(offer, [task(offer, 'odd', 'sleep 9', fields), task(offer, 'good', 'sleep 9')]);
  return framework.statuses();
}

describe('a badly written resource fails every task of its LAUNCH', () => {
  test.each([
    ['Empty resource name', { resources: [scalar('', 1)] }],
    ['Invalid scalar resource', { resources: [{ name: 'cpus', type: 'SCALAR' }] }],
    ['value <= 0', { resources: [scalar('cpus', -1)] }],
    ['value <= 0', { resources: [scalar('cpus', 0.0004)] }],
    ['begin > end', ranges({ begin: 5, end: 4 })],
    ['overlapping ranges', ranges({ begin: 5, end: 9 }, { begin: 1, end: 5 })],
    ['duplicated elements', { resources: [{ name: 's', type: 'SET', set: { item: ['a', 'a'] } }] }],
    ['Unsupported resource type', { resources: [{ name: 's', type: 'TEXT' }] }],
    ['DiskInfo should not be set for cpus', cpus({ disk: {} })],
    ['starts with a dash', cpus({ role: '-a' })],
    ['cannot be reserved', cpus({ role: '*', reservation: {} })],
    ["type' field must be set", cpus({ reservations: [{ role: 'a' }] })],
    ['must not be set for', cpus({ role: 'a', reservation: { role: 'a' } })],
    ['does not match', cpus({ role: 'a', reservations: [{ type: 'STATIC', role: 'b' }] })],
    ['cannot be shared', cpus({ shared: {} })],
    ['value <= 0', custom({ resources: [scalar('mem', -1)] })],
  ])('%s', (fragment, fields) => {
    const statuses = launchBeside(fields);
    expect(statuses.map(brief)).toEqual(['ERROR TASK_INVALID', 'ERROR TASK_INVALID']);
    expect(statuses[1].message).toMatch(/^Resource '.*' is invalid: /);
    expect(statuses[1].message).toContain(fragment);
  });
});

describe('a task that breaks a rule fails alone', () => {
  test.each([
    ['ID must not be empty', { task_id: { value: '' } }],
    ['ID must not be greater than 255 characters', { task_id: { value: 'ö'.repeat(128) } }],
    ['is disallowed', { task_id: { value: '..' } }],
    ['contains invalid characters', { task_id: { value: 'a\tb' } }],
    ['must be non-negative', { max_completion_time: { nanoseconds: -1 } }],
    ["Task uses invalid check: CheckInfo must specify 'type'", { check: {} }],
    ["must specify 'type'", { health_check: { tcp: { port: 1 } } }],
    ["Expecting 'tcp' to be set for", { health_check: { type: 'TCP' } }],
    ['Command health check must contain', { health_check: { type: 'COMMAND', command: {} } }],
    ["must start with '/'", http({ path: 'health' })],
    ['to be non-negative', { health_check: { type: 'TCP', tcp: { port: 1 }, interval_seconds: -1 } }],
    ["The 'gpus' resource must be an unsigned integer", { resources: [scalar('gpus', 0.5)] }],
    ['Invalid DiskInfo', { resources: [scalar('disk', 1, { disk: { persistence: { id: 'v' } } })] }],
    ['cannot be created from revocable resources', cpus({ role: 'a', reservation: {}, revocable: {} })],
    [
      'multiple allocation roles',
      { resources: [scalar('cpus', 1), scalar('mem', 1, { allocation_info: { role: 'a' } })] },
    ],
    ['is more than available', cpus({ allocation_info: { role: 'a' } })],
    [
      "both revocable and non-revocable 'cpus'",
      { resources: [scalar('cpus', 1), scalar('cpus', 1, { revocable: {} })] },
    ],
    ["of type 'VALUE' must have a value set", variable({})],
    ["of type 'SECRET' must have a secret set", variable({ type: 'SECRET' })],
    [
      'Only one of them should be set',
      { container: { type: 'MESOS', volumes: [{ container_path: 'v', mode: 'RW' }] } },
    ],
    ["DockerInfo 'docker' is not set", { container: { type: 'DOCKER' } }],
    [
      "must not be 'name'",
      { container: { type: 'DOCKER', docker: { image: 'i', parameters: [{ key: 'name', value: 'n' }] } } },
    ],
    ['Only cpus and mem may be included', { limits: { disk: { value: 1 } } }],
    ['greater than or equal to the', { limits: { cpus: { value: 0.1 } } }],
    ["must be set for 'CUSTOM' executor", custom({ type: 'CUSTOM', command: undefined })],
    ["must not be set for 'DEFAULT' executor", custom({ type: 'DEFAULT' })],
    ["'ExecutorInfo.type' must be 'CUSTOM'", custom({ type: 'DEFAULT', command: undefined })],
    ["'ExecutorInfo.command' must be set", custom({ command: undefined })],
    [
      'There are overlapping resources',
      { ...custom({ resources: [ports(31000, 31001)] }), resources: [ports(31001, 31002)] },
    ],
    ['mix revocable and non-revocable', custom(cpus({ revocable: {} }))],
    ['is more than available', custom({ resources: [scalar('cpus', 3.6)] })],
    ["may have 'share_cgroups'", { container: { type: 'MESOS', linux_info: { share_cgroups: false } } }],
  ])('%s', (fragment, fields) => {
    const statuses = launchBeside(fields);
    expect(statuses.map(brief)).toEqual(['ERROR TASK_INVALID', 'STARTING']);
    expect(statuses[0].message).toContain(fragment);
  });
});

test.each([
  ['a quantity of exactly 0', { resources: [scalar('cpus', 1), scalar('gpus', 0)] }],
  ['half a thousandth', { resources: [scalar('cpus', 0.0005)] }],
  ['an empty variable', variable({ value: '' })],
  ['an empty health command', { health_check: { type: 'COMMAND', command: { value: '' } } }],
  ['an executor with no resources', custom()],
])('%s is allowed', (_name, fields) => {
  expect(launchBeside(fields).map(brief)).toEqual(['STARTING', 'STARTING']);
});

test('three tenths of a cpu hold three tasks of a tenth, and the fourth is an overcommit', () => {
  const { join, model } = setUp({ resources: 'cpus:0.3' });
  const framework = join();
  const offer = framework.offer();
  framework.launch(
    offer,
    [...'abcd'].map((id) => task(offer, id, 'sleep 9', { resources: [scalar('cpus', 0.1)] })),
  );
  expect(model.ledger.read()).toMatchObject({ launches: 3, overcommits: 1, invalidTasks: 1 });
});

test('offers that cannot go together are all spent, and their tasks dropped', () => {
  const framework = setUp({ agents: 2 }).join();
  const refusal = (pick) => {
    const offers = framework.offers();
    framework.launch(pick(offers), [task(offers[0], 't', 'true')], {});
    return framework.statuses().map((status) => `${brief(status)}: ${status.message}`)[0];
  };
  expect(refusal((offers) => offers)).toMatch(/^DROPPED INVALID_OFFERS: .* must belong to one single agent/);
  expect(refusal(([offer]) => [offer, offer])).toMatch(/Duplicate offer .* in offer list/);
  expect(refusal(() => [])).toMatch(/No offers specified/);
});

test('an executor is paid for once, must stay the same, and is freed after its last task', () => {
  const { join, clock } = setUp();
  const framework = join();
  const offer = framework.offer();
  const own = { resources: [scalar('cpus', 3)] };
  const tasks = [custom(own), custom(own), custom({ ...own, name: 'other' })];
  framework.launch(
    offer,
    tasks.map((fields, index) => task(offer, `t${index}`, undefined, fields)),
  );
  expect(framework.drain()[0].message).toContain('not compatible with existing ExecutorInfo');
  expect(framework.offer().executor_ids).toEqual([{ value: 'e' }]);
  clock.advance(9000);
  expect(framework.story()).toEqual(['FINISHED', 'FINISHED']);
  expect(framework.take('FAILURE')).toMatchObject([{ executor_id: { value: 'e' }, status: 0 }]);
  expect(framework.offers().map(amounts)).toEqual([['cpus:1', 'mem:128'], ['cpus:3']]);
});

test('a task group is refused as a whole, and dies as a whole', () => {
  const { join, clock } = setUp();
  const framework = join();
  const launch = (offer, ...tasks) => {
    const executor = {
      type: 'DEFAULT',
      executor_id: { value: 'e' },
      framework_id: framework.id,
      resources: [scalar('cpus', 0.1), scalar('mem', 32), scalar('disk', 1)],
    };
    framework.accept(offer, [{ type: 'LAUNCH_GROUP', launch_group: { executor, task_group: { tasks } } }]);
  };
  let offer = framework.offer();
  launch(offer, task(offer, 'a', 'sleep 9'), task(offer, 'b/', 'true'));
  expect(framework.story()).toEqual(['ERROR TASK_GROUP_INVALID', 'ERROR TASK_GROUP_INVALID']);
  offer = framework.offer();
  launch(offer, task(offer, 'a', 'sleep 9'), task(offer, 'b', 'sleep 1; exit 1'));
  framework.drain();
  clock.advance(1000);
  expect(framework.story()).toEqual(['FAILED', 'KILLING', 'KILLED']);
});

test('a framework reserves, makes a volume and uses it in one ACCEPT', () => {
  const framework = setUp().join({ roles: ['db'], capabilities: ['MULTI_ROLE', 'RESERVATION_REFINEMENT'] });
  const offer = framework.offer();
  const reserved = scalar('disk', 100, { reservations: [{ type: 'DYNAMIC', role: 'db' }] });
  const volume = { ...reserved, disk: { persistence: { id: 'v' }, volume: { container_path: 'data', mode: 'RW' } } };
  const tasks = [
    task(offer, 'half', 'true', { resources: [{ ...volume, scalar: { value: 50 } }] }),
    task(offer, 'whole', 'true', { resources: [volume] }),
  ];
  framework.accept(offer, [
    { type: 'RESERVE', reserve: { resources: [reserved] } },
    { type: 'CREATE', create: { volumes: [volume] } },
    { type: 'LAUNCH', launch: { task_infos: tasks } },
  ]);
  expect(framework.story()).toEqual(['ERROR TASK_INVALID', 'STARTING', 'RUNNING', 'FINISHED']);
  const next = framework.offer();
  expect(amounts(next)).toEqual(expect.arrayContaining(['disk:1948', 'disk(db):100']));
  expect(next.resources.at(-1).disk.persistence.id).toBe('v');
});

test('validateAccept names the tasks that a master would refuse', () => {
  const offer = setUp().join().offer();
  const task_infos = [
    task(offer, 'a', 'true', cpus()),
    task(offer, 'a', 'true'),
    task(offer, 'b', 'true', { resources: [scalar('cpus', 3.5)] }),
  ];
  const accept = { offer_ids: [offer.id], operations: [{ type: 'LAUNCH', launch: { task_infos } }] };
  expect(validateAccept({ accept }, [offer])).toMatchObject([
    { taskId: 'a', reason: 'REASON_TASK_INVALID', message: 'Task has duplicate ID: a' },
    { taskId: 'b', message: expect.stringContaining('more than available') },
  ]);
  expect(validateAccept({ accept }, []).map(({ reason }) => reason)).toEqual(Array(3).fill('REASON_INVALID_OFFERS'));
  delete task_infos[0].resources[0].type;
  expect(() => validateAccept({ accept }, [offer])).toThrow('Missing required fields');
});
