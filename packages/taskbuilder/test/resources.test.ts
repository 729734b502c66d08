import { describe, expect, it } from 'vitest';
import { needOf, Room } from '@paceline/taskbuilder';
import {
  builderOf,
  codeOf,
  DYNAMIC,
  LABELLED,
  launch,
  offer,
  ports,
  REFINED,
  REVOCABLE,
  scalar,
  STATIC,
  tasksOf,
} from './offers.js';

describe('scalars', () => {
  it('are taken from what earlier tasks left, whatever their name', () => {
    const resources = { cpus: 1.5, mem: 100, disk: 10, gpus: 1, licences: 0.25 };
    const { builder, add } = builderOf(Object.entries(resources).map(([name, value]) => scalar(name, value * 3)));
    const each = Object.entries(resources).map(([name, value]) => scalar(name, value));
    expect(add({ resources }).resources).toEqual(each);
    expect(add({ resources }).resources).toEqual(each);
    expect(Object.fromEntries(builder.remaining.scalarsMilli)).toEqual({
      cpus: 1500,
      mem: 100_000,
      disk: 10_000,
      gpus: 1000,
      licences: 250,
    });
    expect(codeOf(() => add({ resources: { licences: 0.251 } }))).toBe('not-enough-resources');
  });

  it('need not be offered when the task asks for none of them', () => {
    const { add } = builderOf([scalar('cpus', 1)]);
    expect(add({ resources: { cpus: 1, gpus: 0 } }).resources).toEqual([scalar('cpus', 1)]);
  });

  it.each([
    [19, 0.1, 190],
    [0.3, 0.1, 3],
    [0.01, 0.003, 3],
    [1.004, 1.005, 0],
  ])('are counted in thousandths: %d cpus hold tasks of %d exactly %d times', (offered, cpus, count) => {
    const { builder, add } = builderOf([scalar('cpus', offered)]);
    const task = { resources: { cpus } };
    expect(new Room(builder.remaining).countFits(needOf(task))).toBe(count);
    for (let index = 0; index < count; index++) expect(add(task).resources).toEqual([scalar('cpus', cpus)]);
    expect(codeOf(() => add(task))).toBe('not-enough-resources');
  });

  it('leave no floating-point crumb when a need is split', () => {
    const { add } = builderOf([scalar('cpus', 0.1, STATIC), scalar('cpus', 1)]);
    expect(add({ resources: { cpus: 0.1 + 0.2 } }).resources).toEqual([
      scalar('cpus', 0.1, STATIC),
      scalar('cpus', 0.2),
    ]);
  });
});

describe('reservations', () => {
  it('are spent before unreserved resources, with one entry for each', () => {
    const { add } = builderOf([scalar('cpus', 2), scalar('cpus', 3, STATIC)]);
    expect(add({ resources: { cpus: 4 } }).resources).toEqual([scalar('cpus', 3, STATIC), scalar('cpus', 1)]);
    expect(add({ resources: { cpus: 1 } }).resources).toEqual([scalar('cpus', 1)]);
  });

  it('are spent in the same order however they are offered', () => {
    const inOrder = [REFINED, STATIC, DYNAMIC, {}].map((kind) => scalar('cpus', 1, kind));
    for (const order of ['0123', '3210', '2031', '1302']) {
      const { add } = builderOf([...order].map((index) => inOrder[index]));
      expect(add({ resources: { cpus: 4 } }).resources).toEqual(inOrder);
    }
  });

  it.each([
    ['principal, labels and allocation', { ...LABELLED, allocation_info: { role: 'prod' } }],
    ['the older role and reservation fields', { role: 'prod', reservation: { principal: 'ops' } }],
    ['an empty reservation, which marks it as dynamic', { role: 'prod', reservation: {} }],
  ])('are cloned from the offer, with %s', (_, kind) => {
    const { add } = builderOf([scalar('cpus', 2, { role: '*' }), scalar('cpus', 2, kind)], {
      reservationLabels: ['for'],
    });
    expect(add({ resources: { cpus: 1 } }).resources).toEqual([scalar('cpus', 1, kind)]);
  });

  it.each([
    ['a persistent volume', { ...DYNAMIC, disk: { persistence: { id: 'data' } } }],
    ['a shared volume', { ...DYNAMIC, shared: {}, disk: { persistence: { id: 'data' } } }],
    ['a reservation with labels', LABELLED],
    ['a mount disk', { disk: { source: { type: 'MOUNT' } } }],
    ['a path disk', { disk: { source: { type: 'PATH' } } }],
    ["a provider's disk", { provider_id: { value: 'csi' } }],
  ])('leave %s alone', (_, kind) => {
    const { add } = builderOf([scalar('disk', 1000, kind), scalar('disk', 10)]);
    expect(codeOf(() => add({ resources: { disk: 11 } }))).toBe('not-enough-resources');
    expect(add({ resources: { disk: 10 } }).resources).toEqual([scalar('disk', 10)]);
  });
});

describe('a reservation with labels', () => {
  const offered = [scalar('cpus', 2, LABELLED), scalar('cpus', 6), ports([[31_000, 31_000]], LABELLED)];

  it('is used in a batch only while one of its labels is listed', () => {
    const groups = [{ spec: { resources: { cpus: 1 }, command: 'true' }, instances: [0] }];
    const taken = (reservationLabels) =>
      tasksOf(launch([offer(offered)], groups, { reservationLabels }).call)[0].resources;
    expect([['for=db'], [], ['for=web']].map(taken)).toEqual([
      [scalar('cpus', 1, LABELLED)],
      [scalar('cpus', 1)],
      [scalar('cpus', 1)],
    ]);
  });

  it('gives up no port, not even as a static one that passes through', () => {
    const { add } = builderOf(offered);
    const resources = { cpus: 1 };
    expect(codeOf(() => add({ resources, ports: [{ name: 'a' }] }))).toBe('not-enough-resources');
    expect(codeOf(() => add({ resources, ports: [{ name: 'a', port: 31_000 }] }))).toBe('port-not-offered');
  });
});

describe('revocable resources', () => {
  const offered = [scalar('cpus', 2, REVOCABLE), scalar('cpus', 1), scalar('mem', 64, REVOCABLE), scalar('mem', 32)];

  it('give a revocable task its cpus, and nothing else', () => {
    const { add } = builderOf(offered);
    expect(add({ revocable: true }).resources).toEqual([scalar('cpus', 1, REVOCABLE), scalar('mem', 32)]);
    expect(codeOf(() => add({ revocable: true }))).toBe('not-enough-resources');
  });

  it('are never topped up with regular cpus', () => {
    const { add } = builderOf(offered);
    expect(codeOf(() => add({ revocable: true, resources: { cpus: 2.001 } }))).toBe('not-enough-revocable-resources');
  });

  it('are never used by other tasks', () => {
    const { add } = builderOf(offered);
    expect(codeOf(() => add({ resources: { cpus: 2 } }))).toBe('not-enough-resources');
    expect(add().resources).toEqual([scalar('cpus', 1), scalar('mem', 32)]);
  });

  it('keep their reservation', () => {
    const cpus = scalar('cpus', 1, { ...STATIC, ...REVOCABLE });
    expect(builderOf([cpus]).add({ revocable: true, resources: { cpus: 1 } }).resources).toEqual([cpus]);
  });
});

describe('a build that fails', () => {
  it.each([
    ['its ports do not fit', { ports: [{ name: 'a' }, { name: 'b' }] }, 'too few ports'],
    ['its static port is not offered', { ports: [{ name: 'a' }, { name: 'b', port: 31_001 }] }, 'Port 31001'],
    ['its last scalar does not fit', { resources: { cpus: 1, mem: 33 } }, 'needs 33 mem'],
    ['it is invalid', { healthCheck: { type: 'tcp', port: 'missing' } }, 'healthCheck.port'],
  ])('takes nothing when %s', (_, changes, problem) => {
    const offered = [scalar('cpus', 1), scalar('mem', 32), ports([[31_000, 31_000]])];
    const { add } = builderOf(offered, { agentPorts: [[31_000, 32_000]] });
    expect(() => add(changes)).toThrow(problem);
    expect(add({ ports: [{ name: 'a' }] }).resources).toEqual(offered);
  });

  it('says what was needed and what was left', () => {
    const { add } = builderOf([scalar('cpus', 0.5)]);
    expect(() => add()).toThrow('The task needs 1 cpus, and the offers have 0.5 left.');
  });
});

describe('a room', () => {
  const { remaining } = builderOf([scalar('cpus', 4), scalar('mem', 100), ports([[80, 82]])]).builder;

  it('counts by the scarcest resource, and counts down without changing the totals that it was given', () => {
    const need = needOf({ resources: { cpus: 1, mem: 10 }, ports: [{ name: 'http' }] });
    const room = new Room(remaining);
    expect(room.countFits(need)).toBe(3);
    room.take(need, 2);
    expect(room.countFits(need)).toBe(1);
    expect(room.scalarMilli('cpus')).toBe(2000);
    expect(new Room(remaining).countFits(need)).toBe(3);
  });

  it('names everything that is short', () => {
    const room = new Room(remaining, { agentPorts: [[80, 90]], staticPortsInUse: new Set() });
    const wanted = [{ name: 'a', port: 90 }, ...['b', 'c', 'd', 'e'].map((name) => ({ name }))];
    expect(room.shortages(needOf({ resources: { cpus: 1, mem: 101 }, revocable: true, ports: wanted }))).toEqual([
      { resource: 'mem', needed: 101, available: 100 },
      { resource: 'revocable cpus', needed: 1, available: 0 },
      { resource: 'port 90', needed: 1, available: 0 },
      { resource: 'ports', needed: 4, available: 3 },
    ]);
    expect(room.shortages(needOf({ resources: { cpus: 4 } }))).toEqual([]);
  });
});
