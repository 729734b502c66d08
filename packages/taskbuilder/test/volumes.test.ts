import { buildBatch, needBeyond, needOf, OperationBuilder } from '@paceline/taskbuilder';
import { describe, expect, it } from 'vitest';
import { batchOf, builderOf, callJson, codeOf, decodeBatch, encodeOffer, LABELLED, offer, scalar } from './offers.js';
import { SMALL_TASK, STATIC, tasksOf } from './offers.js';

const LABELS = { paceline_framework_id: 'F1', paceline_volume_id: 'v1' };
const labels = { labels: Object.entries(LABELS).map(([key, value]) => ({ key, value })) };
const OURS = { reservations: [{ type: 'DYNAMIC', role: 'prod', principal: 'me', labels }] };
const DATA = { id: 'v1', path: 'data', sizeMiB: 100 };
const PERSISTENT = { persistence: { id: 'v1', principal: 'me' }, volume: { container_path: 'data', mode: 'RW' } };
const VOLUME = scalar('disk', 100, { ...OURS, disk: PERSISTENT });
const ROOM = [scalar('cpus', 4), scalar('mem', 1024), scalar('disk', 1000)];
const { scalarsMilli } = needOf(SMALL_TASK);
const mount = (root) => ({ disk: { source: { type: 'MOUNT', mount: { root } } } });

const offerTo = (role, resources) => ({ ...offer(resources), allocation_info: { role } });
const on = (resources, options = {}, role = 'prod') =>
  new OperationBuilder([encodeOffer(offerTo(role, resources))], { principal: 'me', ...options });
const sent = (builder) => callJson(builder.encodeAccept()).accept.operations ?? [];
const typesOf = (builder) => builder.operations.map(({ type }) => type);

describe('operations', () => {
  it('reserves disk and scalars under the labels and creates the volume, each with its id', () => {
    const builder = on(ROOM);
    expect(builder.createVolume(DATA, LABELS, { reserveId: 'a', createId: 'b' })).toBe(100);
    expect(builder.reserve(scalarsMilli, LABELS)).toEqual([]);
    expect(sent(builder)).toEqual([
      { type: 'RESERVE', id: { value: 'a' }, reserve: { resources: [scalar('disk', 100, OURS)] } },
      { type: 'CREATE', id: { value: 'b' }, create: { volumes: [VOLUME] } },
      { type: 'RESERVE', reserve: { resources: [scalar('cpus', 1, OURS), scalar('mem', 32, OURS)] } },
    ]);
  });

  it.each([
    ['the disk is reserved', [scalar('disk', 100, OURS)], ['CREATE', 'RESERVE']],
    ['some disk is reserved', [scalar('disk', 40, OURS)], ['RESERVE', 'CREATE', 'RESERVE']],
    ['the volume exists', [VOLUME], ['RESERVE']],
    ['all is done', [VOLUME, scalar('cpus', 1, OURS), scalar('mem', 32, OURS)], []],
  ])('adds only the steps that remain once %s', (_, held, types) => {
    const builder = on([scalar('cpus', 4), scalar('mem', 1024), scalar('disk', 60), ...held]);
    expect(builder.createVolume(DATA, LABELS)).toBe(100);
    builder.reserve(scalarsMilli, LABELS);
    expect(typesOf(builder)).toEqual(types);
  });

  it('only creates on statically reserved disk, and never unreserves it', () => {
    const builder = on([scalar('cpus', 1, STATIC), scalar('mem', 32, STATIC), scalar('disk', 500, STATIC)]);
    builder.createVolume(DATA, LABELS);
    expect(builder.reserve(scalarsMilli, LABELS)).toEqual([]);
    builder.destroyVolume('v1');
    expect([builder.unreserve(LABELS), builder.unreserve({})]).toEqual([false, false]);
    expect(typesOf(builder)).toEqual(['CREATE', 'DESTROY']);
  });

  it('refines the reservation of a role above its own, and gives it back', () => {
    const builder = on([scalar('disk', 500, STATIC)], {}, 'prod/db');
    builder.createVolume(DATA, LABELS);
    expect(sent(builder)[0].reserve.resources[0].reservations.map(({ role }) => role)).toEqual(['prod', 'prod/db']);
    builder.destroyVolume('v1');
    builder.unreserve(LABELS);
    expect(builder.createVolume({ ...DATA, sizeMiB: 500 }, LABELS)).toBe(500);
  });

  it('takes the smallest MOUNT disk that fits, whole, and gives it back whole', () => {
    const disks = [scalar('disk', 900, mount('/a')), scalar('disk', 99, mount('/b')), scalar('disk', 300, mount('/c'))];
    const builder = on([...ROOM, ...disks]);
    expect(builder.createVolume({ ...DATA, type: 'mount' }, LABELS)).toBe(300);
    expect(builder.createVolume({ ...DATA, id: 'v2', type: 'path' }, LABELS)).toBeUndefined();
    builder.destroyVolume('v1');
    builder.unreserve(LABELS);
    expect(sent(builder).at(-1).unreserve.resources).toEqual([scalar('disk', 300, { ...OURS, ...mount('/c') })]);
  });

  it("takes nothing from others' reservations, special disks or the wrong part, and nothing at all if one is short", () => {
    const builder = on([scalar('cpus', 4), scalar('disk', 500, LABELLED), scalar('disk', 500, mount('/a'))]);
    expect(builder.createVolume(DATA, LABELS)).toBeUndefined();
    const need = needOf({ resources: { cpus: 1, disk: 5 } });
    expect(builder.reserve(need.scalarsMilli, LABELS)).toEqual([{ resource: 'disk', needed: 5, available: 0 }]);
    expect(sent(builder)).toEqual([]);
    expect(on(ROOM, { part: 'reserved' }).createVolume(DATA, LABELS)).toBeUndefined();
  });

  it('releases what is not to be kept, and no volume', () => {
    const builder = on([VOLUME, scalar('cpus', 3, OURS), scalar('mem', 32, OURS), scalar('cpus', 1, LABELLED)]);
    builder.unreserve(LABELS, undefined, new Map([['cpus', 1000]]));
    expect(sent(builder)).toEqual([
      { type: 'UNRESERVE', unreserve: { resources: [scalar('cpus', 2, OURS), scalar('mem', 32, OURS)] } },
    ]);
  });

  it.each([
    [() => on(ROOM).createVolume({ ...DATA, path: 'a/b' }, LABELS), 'invalid-task'],
    [() => on(ROOM).createVolume({ ...DATA, id: '..' }, LABELS), 'invalid-task'],
    [() => on(ROOM).createVolume({ ...DATA, sizeMiB: 0 }, LABELS), 'invalid-task'],
    [() => on(ROOM).reserve(scalarsMilli, {}), 'invalid-task'],
    [() => on(ROOM, {}, '*').reserve(scalarsMilli, LABELS), 'invalid-task'],
    [() => new OperationBuilder([]), 'no-offer'],
  ])('refuses what Mesos would refuse or skip (%#)', (attempt, code) => expect(codeOf(attempt)).toBe(code));
});

describe('a task on its own reservation', () => {
  const OFFERED = [...ROOM, VOLUME, scalar('cpus', 0.75, OURS), scalar('mem', 32, OURS)];
  const own = { labels: LABELS, volumes: [{ id: 'v1', path: 'data' }] };

  function launchWith(owns, spec: object = SMALL_TASK, reservationLabels: string[] = []) {
    const groups = owns.map((_, instance) => ({ spec, instances: [instance] }));
    const batch = batchOf([offer(OFFERED)], groups, { reservationLabels });
    owns.forEach((one, at) => (batch.launches[0].groups[at].own = one));
    return decodeBatch(buildBatch(batch))[0];
  }

  it('gets its volume and its reservation, which no other task does even if their labels are listed', () => {
    const { call } = launchWith([undefined, own, undefined], SMALL_TASK, Object.keys(LABELS));
    const plain = [scalar('cpus', 1), scalar('mem', 32)];
    expect(tasksOf(call).map(({ resources }) => resources)).toEqual([
      plain,
      [scalar('cpus', 0.75, OURS), scalar('cpus', 0.25), scalar('mem', 32, OURS), VOLUME],
      plain,
    ]);
    expect(needBeyond(needOf(SMALL_TASK), new Map(Object.entries({ cpus: 750, mem: 64_000 }))).scalarsMilli).toEqual([
      { name: 'cpus', milli: 250 },
    ]);
  });

  it('is built the same by a TaskBuilder', () => {
    const { add } = builderOf(OFFERED);
    expect(add({}, { own }).resources).toEqual(tasksOf(launchWith([own]).call)[0].resources);
    expect(add().resources).toEqual([scalar('cpus', 1), scalar('mem', 32)]);
  });

  it('mounts the volume under a new path', () => {
    const { call } = launchWith([{ ...own, volumes: [{ id: 'v1', path: 'db' }] }]);
    const disk = { ...PERSISTENT, volume: { container_path: 'db', mode: 'RW' } };
    expect(tasksOf(call)[0].resources.at(-1)).toEqual({ ...VOLUME, disk });
  });

  it('fails without its volume, and never shares it', () => {
    const { failures } = launchWith([{ ...own, volumes: [{ id: 'v2', path: 'data' }] }, own, own]);
    expect(failures).toMatchObject([0, 2].map((task) => ({ task, code: 'not-enough-resources' })));
  });

  it('gives a pod its volume once, in the main task', () => {
    const { call, failures } = launchWith([own], {
      ...SMALL_TASK,
      sharedDirs: ['data'],
      sidecars: [{ name: 'log', ...SMALL_TASK }],
    });
    expect(failures).toEqual([]);
    const { executor, task_group } = call.accept.operations[0].launch_group;
    const volumesOf = ({ resources }) => resources.filter(({ disk }) => disk?.persistence);
    expect([...task_group.tasks, executor].map(volumesOf)).toEqual([[VOLUME], [], []]);
    expect(task_group.tasks.map(({ container }) => container?.volumes?.length ?? 0)).toEqual([0, 1]);
  });
});
