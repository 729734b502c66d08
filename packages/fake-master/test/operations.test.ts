import { describe, expect, test } from 'vitest';
import { amounts, scalar, setUp, task } from './harness.js';

const OWNER = {
  principal: 'me',
  roles: ['prod'],
  capabilities: ['MULTI_ROLE', 'RESERVATION_REFINEMENT', 'PARTITION_AWARE'],
};
const WHOLE = ['cpus:4', 'mem:1024', 'disk:2048', 'ports:31000-31009'];
const agent = 'localhost';

const mine = (more) => ({ type: 'DYNAMIC', role: 'prod', principal: 'me', ...more });
const reserved = (name, amount, more) => scalar(name, amount, { reservations: [mine(more)] });
const labelled = (...keys) => reserved('cpus', 1, { labels: { labels: keys.map((key) => ({ key, value: 'x' })) } });
const volumeOn = (disk, id = 'v1', volume = {}) => ({
  ...disk,
  disk: {
    ...disk.disk,
    persistence: { id, principal: 'me' },
    volume: { container_path: 'data', mode: 'RW', ...volume },
  },
});
const [CPUS, DISK] = [reserved('cpus', 1), reserved('disk', 64)];
const VOLUME = volumeOn(DISK);

const reserve = (...resources) => ({ type: 'RESERVE', reserve: { resources } });
const unreserve = (...resources) => ({ type: 'UNRESERVE', unreserve: { resources } });
const create = (...volumes) => ({ type: 'CREATE', create: { volumes } });
const destroy = (...volumes) => ({ type: 'DESTROY', destroy: { volumes } });
const launch = (...task_infos) => ({ type: 'LAUNCH', launch: { task_infos } });
const named = (value, operation) => ({ ...operation, id: { value } });
const stateOf = ({ state, uuid }) => state.slice('OPERATION_'.length) + (uuid ? '+uuid' : '');

function start(options, info = OWNER) {
  const world = setUp(options);
  return { ...world, ...owner(world, info) };
}

function owner({ join, clock }, info) {
  const framework = join(info);
  const feedback = (waitMs = 0) => {
    clock.advance(waitMs);
    return framework.take('UPDATE_OPERATION_STATUS').map(({ status }) => status);
  };
  const acknowledge = ({ agent_id, operation_id, uuid }) =>
    framework.call('ACKNOWLEDGE_OPERATION_STATUS', { agent_id, operation_id, uuid: uuid.value });
  return {
    framework,
    feedback,
    acknowledge,
    /** Gives `done`, or the message of the refusal. */
    apply(operation) {
      framework.accept(framework.offers(), [named('op', operation)]);
      const [status] = feedback();
      if (status.uuid) acknowledge(status);
      return status.state === 'OPERATION_FINISHED' ? 'done' : status.message;
    },
    reconcile(value, agent_id) {
      framework.call('RECONCILE_OPERATIONS', { operations: value ? [{ operation_id: { value }, agent_id }] : [] });
      return feedback().map(stateOf);
    },
  };
}

describe('reservations and volumes', () => {
  test('each invalid operation is refused with its reason, and changes nothing', () => {
    const { apply, model } = start();
    expect([reserve(CPUS, reserved('disk', 200)), create(VOLUME)].map(apply)).toEqual(['done', 'done']);
    const before = model.reservations();
    for (const [operation, reason] of [
      [reserve(), 'names no resources'],
      [reserve(scalar('cpus', 1)), 'not dynamically reserved'],
      [reserve({ ...CPUS, revocable: {} }), 'revocable'],
      [reserve(reserved('cpus', 1, { principal: undefined })), 'no principal set'],
      [reserve(reserved('cpus', 1, { role: 'prod/a' })), "allocated to role 'prod'"],
      [reserve(CPUS, reserved('mem', 9999)), 'does not contain'],
      [{ type: 'RESERVE', reserve: { resources: [CPUS], source: [CPUS] } }, 'not yet implemented'],
      [unreserve(labelled('a')), 'does not contain'],
      [unreserve({ ...CPUS, allocation_info: { role: 'dev' } }), 'does not contain'],
      [unreserve(reserved('disk', 200)), 'does not contain'],
      [unreserve(VOLUME), 'destroy the persistent volume first'],
      [create(DISK), 'does not have DiskInfo'],
      [create(volumeOn(DISK, 'v2'), volumeOn(DISK, 'v2')), 'not unique'],
      [create(volumeOn(DISK, '..')), 'Invalid persistence ID'],
      [create(volumeOn(DISK, 'v2', { mode: 'RO' })), 'Read-only'],
      [create(volumeOn(DISK, 'v2', { host_path: '/a' })), 'host_path'],
      [create({ ...volumeOn(DISK, 'v2'), shared: {} }), 'SHARED_RESOURCES'],
      [destroy(volumeOn(reserved('disk', 32))), 'not found'],
      [destroy(VOLUME, VOLUME), 'does not contain'],
    ]) {
      expect(apply(operation)).toContain(reason);
    }
    expect(model.reservations()).toEqual(before);
  });

  test('reservations add up if their labels are equal, in any order', () => {
    const { apply, model } = start();
    apply(reserve(labelled('a', 'b'), labelled('b', 'a'), labelled('a'), CPUS));
    expect(model.reservations().map(({ amount, labels }) => [amount, labels])).toEqual([
      [2, { a: 'x', b: 'x' }],
      [1, { a: 'x' }],
      [1, {}],
    ]);
  });

  test('a refinement is made one level at a time, and one UNRESERVE can undo both', () => {
    const { apply, faults, model } = start({}, { ...OWNER, roles: ['prod/a'] });
    const refined = scalar('cpus', 1, { reservations: [mine(), mine({ role: 'prod/a' })] });
    expect(apply(reserve(refined))).toContain('does not contain');
    faults.reserve({ agent, role: 'prod', principal: 'me', resources: 'cpus:1' });
    expect([reserve(refined), unreserve(refined, CPUS)].map(apply)).toEqual(['done', 'done']);
    expect(model.reservations()).toEqual([]);
  });

  test('one ACCEPT reserves, creates and launches, and then cannot destroy the volume', () => {
    const { framework, feedback, model } = start();
    const offer = framework.offer();
    const resources = [CPUS, volumeOn(DISK, 'v1', { container_path: 'elsewhere' })];
    const user = task(offer, 't', 'sleep 1', { resources });
    framework.accept(offer, [reserve(CPUS, DISK), create(VOLUME), launch(user), named('op', destroy(VOLUME))]);
    expect(feedback()[0].message).toContain('Persistent volumes in use');
    expect(model.volumes()).toMatchObject([{ persistenceId: 'v1', amount: 64, liveTaskIds: ['t'] }]);
    framework.drain();
    const volumes = framework.offers(1100).flatMap((each) => each.resources.filter(({ disk }) => disk));
    expect(volumes.map(({ disk }) => disk.volume.container_path)).toEqual(['data']);
  });

  test("an ACCEPT's filter does not hold back what it has reserved", () => {
    const { framework } = start();
    framework.accept(framework.offer(), [reserve(CPUS)], { refuse_seconds: 60 });
    const offer = framework.offer();
    expect(amounts(offer)).toContain('cpus(prod):1');
    framework.accept(offer, [], { refuse_seconds: 60 });
    expect(framework.offers(1000)).toEqual([]);
  });

  test('a PATH disk can be split and a MOUNT disk cannot', () => {
    const path = { disk: { source: { type: 'PATH', path: { root: '/p' } } } };
    const mount = { disk: { source: { type: 'MOUNT', mount: { root: '/m' } } } };
    const { apply, model } = start({ resources: JSON.stringify([path, mount].map((on) => scalar('disk', 100, on))) });
    const part = (size, on) => ({ ...reserved('disk', size), ...on });
    expect(apply(reserve(part(40, mount)))).toContain('does not contain');
    expect(apply(reserve(part(40, path), part(100, mount)))).toBe('done');
    expect(apply(create(volumeOn(part(40, mount))))).toContain('does not contain');
    expect(apply(create(volumeOn(part(10, path), 'p'), volumeOn(part(100, mount), 'm')))).toBe('done');
    expect(model.volumes().map(({ diskType, diskRoot, amount }) => [diskType, diskRoot, amount])).toEqual([
      ['PATH', '/p', 10],
      ['MOUNT', '/m', 100],
    ]);
  });

  test('a volume grows and shrinks', () => {
    const { apply, model } = start();
    [reserve(reserved('disk', 128)), create(VOLUME)].forEach(apply);
    expect(apply({ type: 'GROW_VOLUME', grow_volume: { volume: VOLUME, addition: DISK } })).toBe('done');
    const shrink = (value) => ({
      type: 'SHRINK_VOLUME',
      shrink_volume: { volume: volumeOn(reserved('disk', 128)), subtract: { value } },
    });
    expect([shrink(128), shrink(28)].map(apply)).toEqual([expect.stringContaining('must be smaller'), 'done']);
    expect(model.reservations().map(({ amount }) => amount)).toEqual([100, 28]);
  });

  test('they outlast a failover, a reboot and a new agent id, but not wiped disks', () => {
    const { faults, model, framework, clock, join } = start();
    const offer = framework.offer();
    const user = task(offer, 't', 'sleep 60', { resources: [CPUS, VOLUME] });
    framework.accept(offer, [reserve(CPUS, DISK), create(VOLUME), launch(user)]);
    framework.drain();
    faults.rebootAgent({ agent, downMs: 100 });
    clock.advance(100);
    expect(framework.story()).toEqual(['GONE EXECUTOR_TERMINATED']);
    faults.failover();
    faults.replaceAgent({ agent });
    const later = join({ ...OWNER, id: framework.id }).offer();
    expect(later.agent_id).not.toEqual(offer.agent_id);
    expect(amounts(later)).toEqual(expect.arrayContaining(['cpus(prod):1', 'disk(prod):64']));
    expect(model.volumes()).toMatchObject([{ agentId: later.agent_id.value, liveTaskIds: [] }]);
    faults.replaceAgent({ agent, wipesDisks: true });
    expect(model.reservations()).toEqual([]);
  });

  test('the ledger tells who destroyed which volume', () => {
    const seen = [];
    const { apply, faults, framework, model } = start({ onOperation: (applied) => seen.push(applied) });
    faults.reserve({ agent, role: 'prod', principal: 'me', resources: 'disk:64', persistenceId: 'v1' });
    apply(destroy(VOLUME));
    expect(seen).toMatchObject([
      { type: 'RESERVE', frameworkId: undefined },
      { type: 'CREATE', frameworkId: undefined },
      { type: 'DESTROY', frameworkId: framework.id.value, consumed: [{ persistenceId: 'v1' }] },
    ]);
    expect(model.ledger.operations()).toEqual(seen);
    expect(() => faults.reserve({ agent, role: 'prod', resources: 'cpus:9' })).toThrow('does not contain');
    expect(() => faults.reserve({ agent, role: 'dev', resources: 'disk:1', persistenceId: '..' })).toThrow(
      'Invalid persistence ID',
    );
    expect(model.reservations()).toMatchObject([{ role: 'prod' }]);
  });
});

describe('operation feedback', () => {
  test('it repeats, ever more slowly, until it is acknowledged', () => {
    const { framework, feedback, acknowledge, reconcile } = start();
    framework.accept(framework.offer(), [named('op', reserve(CPUS))]);
    const [first] = feedback();
    expect([9999, 1, 19_999, 1].map(feedback)).toEqual([[], [first], [], [first]]);
    expect(acknowledge({ ...first, agent_id: undefined }).status).toBe(400);
    expect(reconcile()).toEqual(['FINISHED']);
    acknowledge(first);
    expect([feedback(1e6), reconcile(), reconcile('op')]).toEqual([[], [], ['UNKNOWN']]);
  });

  test('an id that is used again defeats the acknowledgement of the first', () => {
    const { framework, feedback, acknowledge, model } = start();
    framework.accept(framework.offer(), [named('op', reserve(CPUS)), named('op', reserve(CPUS))]);
    const both = feedback();
    both.forEach(acknowledge);
    expect(feedback(10_000)).toEqual([both[0]]);
    expect(model.reservations()).toMatchObject([{ amount: 2 }]);
  });

  test('faults make an operation pend or fail', () => {
    const { framework, feedback, faults, reconcile, model } = start();
    faults.delayOperations({ delayMs: 500 });
    faults.failOperations({ operation: 'CREATE' });
    framework.accept(framework.offer(), [named('a', reserve(DISK)), named('b', create(VOLUME))]);
    expect(reconcile()).toEqual(['PENDING', 'PENDING']);
    expect(feedback(500).map(stateOf)).toEqual(['FINISHED+uuid', 'FAILED+uuid']);
    expect([model.reservations().length, model.volumes().length]).toEqual([1, 0]);
  });

  test('an agent without the capability takes only operations without an id', () => {
    const { apply, framework, operator, model } = start({ operationFeedback: false });
    expect(operator('GET_AGENTS').agents[0].capabilities).not.toContainEqual({ type: 'AGENT_OPERATION_FEEDBACK' });
    expect(apply(reserve(CPUS))).toContain('AGENT_OPERATION_FEEDBACK');
    framework.accept(framework.offer(), [reserve(CPUS)]);
    expect(model.reservations()).toMatchObject([{ amount: 1 }]);
  });

  test('an operation that is sent into a partition is offered, and undone when the agent returns', () => {
    const { framework, feedback, faults, model } = start();
    const offer = framework.offer();
    faults.partitionAgent({ agent, noticeAfterMs: 60_000 });
    const user = task(offer, 't', 'sleep 60', { resources: [CPUS] });
    framework.accept(offer, [named('op', reserve(CPUS, DISK)), launch(user)]);
    expect(amounts(framework.offer())).toContain('disk(prod):64');
    expect(model.reservations()).toEqual([]);
    faults.returnAgent({ agent });
    expect(feedback().map(stateOf)).toEqual(['DROPPED']);
    expect(framework.story()).toEqual(['DROPPED RECONCILIATION']);
    expect(amounts(framework.offer())).toEqual(WHOLE);
  });

  test('it follows its agent through a failover, a partition and being marked gone', () => {
    const world = start();
    const offer = world.framework.offer();
    world.framework.accept(offer, [named('op', reserve(CPUS))]);
    const [first] = world.feedback();
    world.faults.failover({ agentsReturnAfterMs: 100 });
    const { feedback, reconcile } = owner(world, { ...OWNER, id: world.framework.id });
    expect([reconcile(), reconcile('op', offer.agent_id)]).toEqual([[], ['RECOVERING']]);
    expect(feedback(100)).toEqual([first]);
    world.faults.partitionAgent({ agent });
    expect([feedback().map(stateOf), reconcile('op', offer.agent_id)]).toEqual([['UNREACHABLE'], ['UNREACHABLE']]);
    world.faults.returnAgent({ agent });
    expect(feedback()).toEqual([first]);
    world.operator('MARK_AGENT_GONE', { agent_id: offer.agent_id });
    expect([...feedback(1e6).map(stateOf), ...reconcile('op', offer.agent_id)]).toEqual(
      Array(2).fill('GONE_BY_OPERATOR'),
    );
  });

  test('a drain waits for the acknowledgement', () => {
    const { framework, feedback, acknowledge, operator } = start();
    const offer = framework.offer();
    const drainState = () => operator('GET_AGENTS').agents[0].drain_info.state;
    framework.accept(offer, [named('op', reserve(CPUS))]);
    operator('DRAIN_AGENT', { agent_id: offer.agent_id });
    expect(drainState()).toBe('DRAINING');
    feedback().forEach(acknowledge);
    expect(drainState()).toBe('DRAINED');
  });
});
