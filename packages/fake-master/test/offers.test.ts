import { expect, test } from 'vitest';
import { amounts, NOW, scalar, setUp, task } from './harness.js';

const MULTI = (...roles) => ({ roles, capabilities: ['MULTI_ROLE'] });
const hostsOf = (framework) => framework.offers().map(({ hostname }) => hostname);

test('a filter lasts five seconds by default, and yields once more is free', () => {
  const framework = setUp().join();
  framework.call('DECLINE', { offer_ids: [framework.offer().id] });
  expect(framework.offers(4900)).toEqual([]);
  const [offer] = framework.offers(200);
  framework.launch(offer, [task(offer, 't', 'sleep 1')], { refuse_seconds: 100 });
  framework.drain();
  expect(framework.offers(900)).toEqual([]);
  expect(amounts(framework.offers(200)[0])).toContain('cpus:4');
});

test('offers can be held back, and the time until their ACCEPT is reported', () => {
  const waits = [];
  const { join, faults } = setUp({ onAccept: (ms) => waits.push(ms) });
  faults.holdOffers();
  const framework = join();
  expect(framework.offers(1000)).toEqual([]);
  faults.releaseOffers();
  framework.accept(framework.offers(7), []);
  expect(waits).toEqual([7]);
});

test('what one framework refuses goes to another', () => {
  const { join } = setUp();
  const [first, second] = [join(), join()];
  first.call('DECLINE', { offer_ids: [first.offer().id], filters: NOW });
  expect([second.offers().length, first.offers().length]).toEqual([1, 0]);
});

test('suppressing and reviving go by role, and a role of another voids the call', () => {
  const framework = setUp().join(MULTI('a', 'b'), { suppressed_roles: ['a', 'b'] });
  framework.call('REVIVE', { roles: ['b', 'c'] });
  expect(framework.offers()).toEqual([]);
  framework.call('REVIVE', { roles: ['b'] });
  expect(framework.offer().allocation_info.role).toBe('b');
});

test("a role gets its ancestors' reservations and nobody else's", () => {
  const framework = setUp({ resources: 'cpus(eng):1;cpus(ops):2;mem:64;disk:0;ports:[]' }).join(MULTI('eng/web'));
  expect(amounts(framework.offer())).toEqual(['cpus(eng):1', 'mem:64']);
});

test('gpus, other regions and revocable resources need their capabilities', () => {
  const agents = [
    { hostname: 'gpu', resources: 'gpus:1' },
    { hostname: 'far', region: 'west', zone: 'w1' },
    { hostname: 'near', region: 'east', revocable: 'cpus:2' },
  ];
  const offersWith = (...capabilities) => setUp({ agents, masterRegion: 'east' }).join({ capabilities }).offers();
  expect(offersWith().map(({ hostname }) => hostname)).toEqual(['near']);
  expect(amounts(offersWith()[0])).not.toContain('cpus~:2');
  const [gpu, far, near] = offersWith('GPU_RESOURCES', 'REGION_AWARE', 'REVOCABLE_RESOURCES');
  expect(amounts(gpu)).toContain('gpus:1');
  expect(far.domain.fault_domain).toEqual({ region: { name: 'west' }, zone: { name: 'w1' } });
  expect(amounts(near)).toContain('cpus~:2');
});

test('scraps are offered only to a framework that lowers the minimum', () => {
  const restAfterLaunch = (info) => {
    const framework = setUp().join(info);
    const offer = framework.offer();
    framework.launch(offer, [task(offer, 't', 'sleep 9', { resources: [scalar('cpus', 4), scalar('mem', 1000)] })]);
    return framework.offers().length;
  };
  expect(restAfterLaunch()).toBe(0);
  expect(restAfterLaunch({ offer_filters: { '*': { min_allocatable_resources: {} } } })).toBe(1);
});

test('offer constraints choose agents, and text predicates pass attributes that are not text', () => {
  const agents = ['rack:r1', 'rack:x2', 'rack:3', 'other:r1'].map((attributes) => ({
    hostname: attributes,
    attributes,
  }));
  const constrained = (predicate) => {
    const groups = [{ attribute_constraints: [{ selector: { attribute_name: 'rack' }, predicate }] }];
    return setUp({ agents }).join({}, { offer_constraints: { role_constraints: { '*': { groups } } } });
  };
  expect(hostsOf(constrained({ text_matches: { regex: 'r\\d' } }))).toEqual(['rack:r1', 'rack:3']);
  expect(hostsOf(constrained({ text_not_equals: { value: 'r1' } }))).toEqual(['rack:x2', 'rack:3', 'other:r1']);
  expect(hostsOf(constrained({ not_exists: {} }))).toEqual(['other:r1']);
  expect(constrained({ text_matches: { regex: '(' } }).take('ERROR')[0].message).toMatch(/^Offer constraints/);
});

test.each([
  ["'FrameworkInfo.role' must not be set when", { ...MULTI('a'), role: 'a' }],
  ['contains duplicate items', MULTI('a', 'a')],
  ['invalid role', MULTI('a//b')],
  ['is not a valid role', { role: 'a b' }],
  ['failover_timeout', { failover_timeout: 1e10 }],
  ['are not contained in the set of roles', MULTI('a'), { suppressed_roles: ['b'] }],
])('a subscription is refused with an event: %s', (fragment, info, more) => {
  const framework = setUp().join(info, more);
  expect([framework.answer.status, framework.closed]).toEqual([200, 'ended']);
  expect(framework.take('ERROR')[0].message).toContain(fragment);
});

test('a refused subscription leaves the existing stream alone', () => {
  const { join } = setUp();
  const first = join({ principal: 'a' });
  expect(join({ id: first.id }).take('ERROR')).toEqual([{ message: "Changing framework's principal is not allowed." }]);
  expect(first.call('REVIVE').status).toBe(202);
});

test('UPDATE_FRAMEWORK rescinds the offers of a dropped role, and cannot change the user', () => {
  const framework = setUp().join(MULTI('a'));
  const offer = framework.offer();
  const update = (fields) =>
    framework.call('UPDATE_FRAMEWORK', { framework_info: { ...framework.info, id: framework.id, ...fields } });
  expect([update({ user: 'other' }).status, update({ roles: ['b'] }).status]).toEqual([400, 200]);
  expect(framework.take('RESCIND')).toEqual([{ offer_id: offer.id }]);
  expect(framework.offer().allocation_info.role).toBe('b');
});

test('a framework that outstays its failover timeout loses its tasks and its id', () => {
  const { join, clock, model } = setUp();
  const framework = join({ failover_timeout: 5 });
  const offer = framework.offer();
  framework.launch(offer, [task(offer, 't', 'sleep infinity')]);
  framework.disconnect();
  clock.advance(4999);
  expect(model.tasks()).toHaveLength(1);
  clock.advance(1);
  expect(model.tasks()).toEqual([]);
  expect(join({ id: framework.id }).take('ERROR')).toEqual([{ message: 'Framework has been removed' }]);
});

test('a machine that goes down loses its tasks, and is barred until it is up', () => {
  const { join, operator, model } = setUp();
  const framework = join();
  const offer = framework.offer();
  framework.launch(offer, [task(offer, 't', 'sleep 60')]);
  framework.drain();
  const machines = [{ hostname: 'LocalHost', ip: '127.0.0.1' }];
  expect(operator('START_MAINTENANCE', { machines }).status).toBe(400);
  const windows = [{ machine_ids: machines, unavailability: { start: { nanoseconds: 1 } } }];
  operator('UPDATE_MAINTENANCE_SCHEDULE', { schedule: { windows } });
  expect(framework.offer().unavailability).toEqual(windows[0].unavailability);
  const [inverse] = framework.take('INVERSE_OFFERS')[0].inverse_offers;
  framework.call('DECLINE_INVERSE_OFFERS', { inverse_offer_ids: [inverse.id] });
  framework.offers(5100);
  expect(framework.take('INVERSE_OFFERS')).toHaveLength(1);

  operator('START_MAINTENANCE', { machines });
  expect(framework.story()).toEqual(['LOST AGENT_REMOVED']);
  expect(framework.take('RESCIND_INVERSE_OFFER')).toHaveLength(1);
  expect(() => model.addAgent({ hostname: 'localhost' })).toThrow('is down');
  operator('STOP_MAINTENANCE', { machines });
  model.addAgent({ hostname: 'localhost' });
  expect(framework.offer().unavailability).toBeUndefined();
});

test('a deactivated agent makes no offers until it is reactivated', () => {
  const { join, operator } = setUp();
  const framework = join();
  const { agent_id } = framework.offer();
  operator('DEACTIVATE_AGENT', { agent_id });
  expect([framework.take('RESCIND').length, framework.offers().length]).toEqual([1, 0]);
  expect(operator('GET_AGENTS').agents).toMatchObject([{ active: false, deactivated: true }]);
  operator('REACTIVATE_AGENT', { agent_id });
  expect(framework.offers()).toHaveLength(1);
});

test.each([
  [{ resources: 'cpus=4' }, "'cpus=4' is not name:value"],
  [{ resources: 'cpus:four' }, 'is not a number'],
  [{ resources: 'ports:[9-1]' }, 'begin > end'],
  [{ attributes: 'slots:[1-' }, 'bracket'],
  [{ agents: 1.5 }, 'whole number'],
  [{ allocationIntervalMs: 0 }, 'at least 1'],
])('bad options say what is wrong: %j', (options, fragment) => {
  expect(() => setUp(options)).toThrow(fragment);
});

test('a rival takes what is left over for a while, and with `freed` also what a task frees', () => {
  const { join, faults } = setUp();
  const framework = join();
  faults.startRival({ holdMs: 2000, takes: 'freed' });
  const offer = framework.offer();
  framework.launch(offer, [task(offer, 't', 'sleep 1')], NOW);
  framework.drain();
  expect(framework.offers(1900)).toEqual([]);
  const [leftOver] = framework.offers(200);
  expect(amounts(leftOver)).not.toContain('cpus:4');
  expect(framework.offers(800)).toEqual([]);
  expect(framework.offers(200)).toHaveLength(1);
});

test("a task's room can return in parts", () => {
  const { join, faults } = setUp();
  const framework = join();
  faults.returnInParts({ gapMs: 3000 });
  const offer = framework.offer();
  framework.launch(offer, [task(offer, 't', 'sleep 1')], NOW);
  framework.drain();
  framework.offers(500);
  const names = (ms) => framework.offers(ms).map(({ resources }) => resources.map(({ name }) => name));
  expect([names(1000), names(3000)]).toEqual([[['cpus']], [['mem']]]);
});

test('tasks that are killed together can end at different times, and a rival can take the room of one', () => {
  const { join, faults, clock } = setUp({ behaviour: ({ taskId }) => ({ stopDelayMs: taskId === 'a' ? 500 : 2000 }) });
  const framework = join();
  const offer = framework.offer();
  const resources = [scalar('cpus', 2), scalar('mem', 512)];
  framework.launch(offer, [task(offer, 'a', 'sleep 60', { resources }), task(offer, 'b', 'sleep 60', { resources })]);
  for (const value of ['a', 'b']) framework.call('KILL', { task_id: { value } });
  framework.drain();
  expect(framework.offers(450)).toEqual([]);
  expect(framework.offers(150).flatMap(amounts)).toContain('cpus:2');
  faults.startRival({ holdMs: 60_000, takes: 'freed' });
  clock.advance(2000);
  expect(framework.story()).toEqual(['KILLED', 'KILLED']);
  expect(framework.offers()).toEqual([]);
});
