import { expect, onTestFinished, test } from 'vitest';
import { startFakeMaster } from '../src/index.js';
import { amounts, brief, scalar, setUp, task } from './harness.js';

const schedule = (...hostnames) => ({
  schedule: {
    windows: hostnames.map((hostname) => ({
      machine_ids: [{ hostname, ip: '127.0.0.1' }],
      unavailability: { start: { nanoseconds: 1e15 } },
    })),
  },
});

function running(options = {}, fields = {}) {
  const world = setUp(options);
  const framework = world.join();
  const offer = framework.offer();
  framework.launch(offer, [task(offer, 't', 'sleep infinity', fields)], { refuse_seconds: 1000 });
  return { ...world, framework, agent_id: offer.agent_id, statuses: framework.drain() };
}

test('an unanswered inverse offer is rescinded at the offer timeout and at each post, and then sent again', () => {
  const { clock, operator, framework } = running({ offerTimeoutMs: 5000 });
  const counts = (waitMs) => {
    clock.advance(waitMs);
    return ['RESCIND_INVERSE_OFFER', 'INVERSE_OFFERS'].map((type) => framework.take(type).length);
  };
  operator('UPDATE_MAINTENANCE_SCHEDULE', schedule('localhost'));
  expect(counts(4000)).toEqual([0, 1]);
  expect(counts(2000)).toEqual([1, 1]);
  operator('UPDATE_MAINTENANCE_SCHEDULE', schedule('localhost'));
  clock.advance(50);
  const [{ inverse_offers }] = framework.take('INVERSE_OFFERS');
  expect(counts(0)).toEqual([1, 0]);

  const inverse_offer_ids = inverse_offers.map(({ id }) => id);
  framework.call('ACCEPT_INVERSE_OFFERS', { inverse_offer_ids, filters: { refuse_seconds: 100 } });
  operator('UPDATE_MAINTENANCE_SCHEDULE', schedule());
  expect(counts(200_000)).toEqual([0, 0]);
});

test('a post of the schedule rescinds the offers of agents that it does not name', () => {
  const { operator, join } = setUp();
  const framework = join();
  const { id } = framework.offer();
  operator('UPDATE_MAINTENANCE_SCHEDULE', schedule('other.localhost'));
  expect(framework.take('RESCIND')).toEqual([{ offer_id: id }]);
});

test.each([
  [{}, { command: { value: 'true', user: 'no-such-user' } }, 'no-such-user'],
  [{ missingUsers: ['u'] }, {}, 'u'],
])('the agent drops a task whose user it lacks: %j %j', (options, fields, user) => {
  expect(running(options, fields).statuses).toMatchObject([
    {
      state: 'TASK_DROPPED',
      source: 'SOURCE_AGENT',
      reason: 'REASON_EXECUTOR_TERMINATED',
      uuid: expect.anything(),
      message: expect.stringMatching(`^Failed to create executor directory '.*': No such user '${user}'$`),
    },
  ]);
});

test("a custom executor's task is checked only if the executor does it", () => {
  const fields = {
    command: undefined,
    executor: { executor_id: { value: 'e' }, command: { value: 'sleep infinity' } },
    health_check: { type: 'TCP', tcp: { port: 1 } },
  };
  expect(running({}, fields).statuses.map(brief)).toEqual(['STARTING', 'RUNNING']);
  expect(running({ behaviour: () => ({ executorRunsChecks: true }) }, fields).statuses.at(-1).healthy).toBe(true);
});

test('a new agent at the address of a registered one removes it', () => {
  const { faults, framework, operator } = running();
  const [{ agent_info: before }] = operator('GET_AGENTS').agents;
  faults.replaceAgent({ agent: 'localhost' });
  expect(framework.story()).toEqual(['LOST AGENT_REMOVED']);
  expect(operator('GET_AGENTS').agents.map(({ agent_info }) => agent_info)).toEqual([
    { ...before, id: { value: expect.not.stringContaining(before.id.value) } },
  ]);
});

test('a new agent at the address of an unreachable one leaves it unreachable, until it is marked gone', () => {
  const { faults, framework, operator, model, agent_id } = running();
  faults.partitionAgent({ agent: 'localhost' });
  faults.replaceAgent({ agent: 'localhost' });
  faults.clear();
  framework.call('RECONCILE', { tasks: [{ task_id: { value: 't' }, agent_id }] });
  expect(framework.story()).toEqual(['UNREACHABLE AGENT_REMOVED', 'UNREACHABLE RECONCILIATION']);
  expect(model.tasks()).toEqual([]);
  expect(framework.offer().agent_id).not.toEqual(agent_id);
  operator('MARK_AGENT_GONE', { agent_id });
  expect(framework.story()).toEqual(['GONE_BY_OPERATOR AGENT_REMOVED_BY_OPERATOR']);
});

test('agents that share a hostname differ in port', async () => {
  const agents = [{ hostname: 'a.localhost' }, { hostname: 'a.localhost' }];
  const portCount = (answer) => new Set(answer.agents.map(({ agent_info }) => agent_info.port)).size;
  expect(portCount(setUp({ agents }).operator('GET_AGENTS'))).toBe(2);

  const master = await startFakeMaster({ agents });
  onTestFinished(() => master.close());
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{"type":"GET_AGENTS"}' };
  expect(portCount((await (await fetch(`${master.url}/api/v1`, request)).json()).get_agents)).toBe(2);
});

test("offers are cut to a role's quota, and what ends on one agent makes room on another", () => {
  const { join, faults } = setUp({
    agents: 2,
    resources: 'cpus:4;mem:1024;disk:0;ports:[]',
    quotaLimits: { a: 'cpus:3' },
  });
  const framework = join({ role: 'a/b' });
  const [first, second] = framework.offers();
  expect([first, second].map(amounts)).toEqual([['cpus:3', 'mem:1024'], ['mem:1024']]);
  framework.launch(first, [task(first, 't', 'sleep infinity', { resources: [scalar('cpus', 3)] })]);
  expect(framework.offers().map(amounts)).toEqual([['mem:1024']]);
  framework.drain();
  faults.partitionAgent({ agent: first.hostname });
  expect(framework.offers().map(amounts)).toEqual([['cpus:3']]);
});

test("GET_AGENTS hides a hidden role's reservations, which are offered all the same", () => {
  const { join, operator } = setUp({ resources: 'cpus:4;cpus(a):2;mem:0;disk:0;ports:[]', hiddenRoles: ['a'] });
  expect(amounts(join({ role: 'a' }).offer())).toEqual(['cpus:4', 'cpus(a):2']);
  const [{ agent_info, total_resources, offered_resources = [] }] = operator('GET_AGENTS').agents;
  const lists = [agent_info.resources, total_resources, offered_resources];
  expect(lists.map((resources) => amounts({ resources }))).toEqual([['cpus:4'], ['cpus:4'], []]);
});
