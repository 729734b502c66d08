import { describe, expect, it } from 'vitest';
import { needOf, parseMemberId, validateTaskSpec } from '@paceline/taskbuilder';
import { builderOf, callJson, launch, offer, ports, REVOCABLE, scalar, SMALL_TASK, STATIC } from './offers.js';

const ROOM = [scalar('cpus', 4), scalar('mem', 512), scalar('disk', 100), ports([[100, 109]])];
const PROXY = { name: 'proxy', resources: { cpus: 0.5, mem: 16 }, command: ['proxy'], ports: [{ name: 'tls' }] };
const POD = { ...SMALL_TASK, ports: [{ name: 'http', env: ['PORT'] }], sidecars: [PROXY] };

const amounts = ({ resources }) =>
  Object.fromEntries(resources.map(({ name, scalar, ranges }) => [name, scalar?.value ?? ranges.range[0].begin]));
const groupOf = (spec, room = ROOM) =>
  launch([offer(room)], [{ spec, instances: [0] }]).call.accept.operations[0].launch_group;

describe('a task with sidecars', () => {
  it("is one group on a default executor with the main task's id, which each member repeats", () => {
    const { executor, task_group } = groupOf(POD);
    expect(executor).toMatchObject({ type: 'DEFAULT', executor_id: { value: 'web-0-1000' } });
    expect(executor.framework_id).toBeDefined();
    expect(task_group.tasks.map(({ task_id }) => task_id.value)).toEqual(['web-0-1000', 'web-0-1000.1']);
    expect(task_group.tasks.map((task) => task.executor)).toEqual([executor, executor]);
    expect([executor, ...task_group.tasks].map(amounts)).toEqual([
      { cpus: 0.1, mem: 32, disk: 10 },
      { cpus: 1, mem: 32, ports: 100 },
      { cpus: 0.5, mem: 16, ports: 101 },
    ]);
    expect(task_group.tasks[1].command.environment.variables).toContainEqual({ name: 'PORT', value: '100' });
  });

  it('needs what its members and its executor do, and takes nothing if that does not fit', () => {
    expect(needOf(POD)).toMatchObject({
      scalarsMilli: [{ milli: 1600 }, { milli: 80_000 }, { milli: 10_000 }],
      dynamicPorts: 2,
    });
    const { call, failures } = launch(
      [offer(ROOM)],
      [
        { spec: POD, instances: [0, 1, 2] },
        { spec: { ...SMALL_TASK, resources: { cpus: 0.8 } }, instances: [3] },
      ],
    );
    expect(failures).toMatchObject([{ task: 2, code: 'not-enough-resources' }]);
    expect(call.accept.operations.map(({ type }) => type)).toEqual(['LAUNCH', 'LAUNCH_GROUP', 'LAUNCH_GROUP']);
  });

  it('takes all its cpus from the revocable pool, or none', () => {
    const { executor, task_group } = groupOf({ ...POD, revocable: true }, [...ROOM, scalar('cpus', 2, REVOCABLE)]);
    for (const { resources } of [executor, ...task_group.tasks])
      expect(resources.find(({ name }) => name === 'cpus')).toMatchObject(REVOCABLE);
  });

  it('keeps the reserved resources that it needs from an earlier task', () => {
    const reserved = [
      scalar('cpus', 1.6, STATIC),
      scalar('mem', 80, STATIC),
      scalar('disk', 10, STATIC),
      ports([[200, 201]], STATIC),
    ];
    const groups = [
      { spec: SMALL_TASK, instances: [0] },
      { spec: { ...POD, reservations: 'reserved' }, instances: [1] },
    ];
    expect(launch([offer([...ROOM, ...reserved])], groups)).toMatchObject({ failures: [], ports: [200, 201] });
  });

  it('gives the network to the executor, and the shared directories to every member', () => {
    const { executor, task_group } = groupOf({
      ...POD,
      container: { type: 'mesos', network: 'bridge' },
      sharedDirs: ['logs'],
    });
    expect(executor.container.network_infos[0].port_mappings.map(({ host_port }) => host_port)).toEqual([100, 101]);
    const source = { type: 'SANDBOX_PATH', sandbox_path: { type: 'PARENT', path: 'logs' } };
    for (const { container } of task_group.tasks)
      expect(container).toEqual({ type: 'MESOS', volumes: [{ container_path: 'logs', mode: 'RW', source }] });
  });

  it('gives a secret only to the member that names it', () => {
    const { builder } = builderOf(ROOM);
    const spec = { ...POD, sidecars: [{ ...PROXY, secrets: [{ name: 'key', env: 'KEY' }] }] };
    const built = builder.build(spec, { taskId: 'web-0-7', ports: { tls: 105 }, secretValues: { key: 'hush' } });
    expect(built.ports).toEqual({ http: 100, tls: 105 });
    const { tasks } = callJson(builder.encodeAccept()).accept.operations[0].launch_group.task_group;
    expect(tasks.map((task) => JSON.stringify(task).includes(btoa('hush')))).toEqual([false, true]);
  });

  it.each([
    [{ container: { type: 'docker', image: 'a' } }, 'container.type must be "mesos"'],
    [{ executor: { type: 'custom' } }, 'executor cannot go with sidecars'],
    [{ sidecars: [PROXY, PROXY] }, 'sidecars[1].name is used twice'],
    [{ sidecars: [{ ...PROXY, command: undefined }] }, 'sidecars[0].command or container.image'],
    [{ sidecars: [{ ...PROXY, timeLimitMs: 5 }] }, 'sidecars[0].timeLimitMs can be given only'],
    [{ ports: PROXY.ports }, 'sidecars[0].ports[0] has the name'],
    [{ executorResources: { mem: 31 } }, 'executorResources.mem must be at least 32'],
    [{ sharedDirs: ['../up'] }, 'sharedDirs[0] must be one name'],
  ])('is refused with %j', (changes, message) => {
    expect(() => validateTaskSpec({ ...POD, ...changes })).toThrow(message);
  });
});

it.each([
  ['web-0-7.2', 'web-0-7', 2],
  ['a-1-2.3-0-7', 'a-1-2.3-0-7', 0],
  ['web-0-7.02', 'web-0-7.02', 0],
  ['web-0-7.17', 'web-0-7.17', 0],
])('reads %s as a member of a pod', (id, taskId, member) => {
  expect(parseMemberId(id)).toEqual({ taskId, member });
});
