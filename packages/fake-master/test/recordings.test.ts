// Plays the calls that were made to real Mesos, and expects the events that it sent.
import { expect, onTestFinished, test } from 'vitest';
import { Framework, operator } from '@paceline/mesos-kit/framework';
import { readRecording } from '@paceline/testkit/recordings';
import { startFakeMaster } from '../src/index.js';
import { brief, NOW, setUp } from './harness.js';

const AGENT = {
  resources: 'cpus:4;mem:1024;disk:2048;ports:[31000-31009];cpus(prod):2;mem(prod):512;ports(prod):[32000-32001]',
  attributes: 'rack:r1;gen:3',
};
const IDS = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}(?:-[OS]?\d+)?|[\w+/]{22}==/g;
const VARYING = /^(timestamp|executor_pid|port|pid)$/;
const WAIT_MS = 20_000;

/** Without what differs from run to run. Mesos lists resources in no fixed order. */
function shape(message) {
  const text = JSON.stringify(message, (key, value) => {
    if (VARYING.test(key)) return undefined;
    if (key.endsWith('_time') || key === 'master_info') return 'set';
    if (key.endsWith('resources')) return value.map((resource) => JSON.stringify(resource)).sort();
    return key === 'message' ? value.split(/; |available /).sort() : value;
  });
  return JSON.parse(text.replace(IDS, 'ID'));
}

/** An operator's line is written on its answer, which is after the RESCIND that it caused. */
function inCausalOrder(lines) {
  const ordered = [];
  for (const line of lines) {
    const isLate = line.operator && ordered.at(-1)?.event?.type === 'RESCIND';
    ordered.splice(isLate ? -1 : ordered.length, 0, line);
  }
  return ordered;
}

async function replay(name, { options, onNote = {}, clientOf = () => ({}), before = () => undefined } = {}) {
  const master = await startFakeMaster({ ...AGENT, ...options });
  onTestFinished(() => master.close());
  const lines = inCausalOrder(readRecording(name));
  const clients = new Map();
  const ours = new Map();
  const translate = (message) => JSON.parse(JSON.stringify(message).replace(IDS, (id) => ours.get(id) ?? id));
  const learn = (theirs, mine) => {
    if (typeof theirs === 'string' && theirs.match(IDS)?.[0] === theirs) ours.set(theirs, mine);
    else if (typeof theirs === 'object') for (const key of Object.keys(theirs)) learn(theirs[key], mine?.[key]);
  };
  const isUsedLater = (id, index) => lines.slice(index + 1).some((line) => JSON.stringify(line).includes(`"${id}"`));

  for (const [index, line] of lines.entries()) {
    before(line, master);
    const { call, event, note } = line;
    const client = clients.get(line.client);
    if (note) {
      for (const [words, act] of Object.entries(onNote)) if (note.includes(words)) act(master);
    } else if (line.operator) {
      const { status, ...answer } = await operator(master.url, translate(line.operator));
      expect([status, shape(answer)]).toEqual([line.status, shape(line.answer)]);
      learn(line.answer, answer);
    } else if (call?.type === 'SUBSCRIBE') {
      const { url = master.url, headers } = clientOf(line.client, master);
      const framework = new Framework(url, { headers });
      clients.set(line.client, framework);
      const answer = await framework.subscribe({}, translate(call));
      expect([answer.status, answer.text]).toEqual([line.status, line.text]);
      expect(answer.headers['www-authenticate']).toBe(line.headers['www-authenticate']);
      expect(answer.headers.location).toBe(line.headers.location?.replace('//localhost:15050', master.url.slice(5)));
    } else if (call) {
      const answer = await client.call(call.type, translate(call)[call.type.toLowerCase()]);
      expect([answer.status, answer.text]).toEqual([line.status, line.text ?? '']);
    } else if (line.closed) {
      await expect.poll(() => client.ended).toBe(true);
    } else if (event) {
      const status = event.update?.status;
      const offerId = event.offers?.offers[0].id.value;
      // How freed resources are split into offers is a matter of timing, and so is a second resend.
      if (offerId && !offerId.endsWith('-O0') && !isUsedLater(offerId, index)) continue;
      if (status?.uuid && lines[index - 1].event?.update?.status.uuid === status.uuid) continue;
      const mine = await client.next(
        event.type,
        WAIT_MS,
        ({ update }) => update?.status.task_id.value === status?.task_id.value,
      );
      expect(mine && shape(mine), `line ${index + 1}`).toEqual(shape(event));
      if (status?.uuid && ours.has(status.uuid)) expect(mine.update.status.uuid).toBe(ours.get(status.uuid));
      learn(event, mine);
    }
  }
  for (const client of clients.values()) {
    const extras = ['UPDATE', 'RESCIND', 'FAILURE', 'ERROR', 'INVERSE_OFFERS'].map((type) => client.next(type, 20));
    expect((await Promise.all(extras)).filter(Boolean)).toEqual([]);
  }
}

test('five tasks live and end as they did on Mesos', () =>
  replay('task-lifecycles', { options: { attributes: `${AGENT.attributes};slots:[1-4,7-8]` } }));

test('reservations, a volume and revocable cpus are offered and judged as by Mesos', () =>
  replay('mixed-resources', { options: { revocable: 'cpus:1.5' } }));

test('a custom executor that exits fails its task as on Mesos', () => replay('custom-executor-exits'));

test('maintenance and draining go as on Mesos', () => replay('maintenance'));

test('an agent becomes unreachable and returns as on Mesos', () =>
  replay('agent-unreachable-and-back', {
    onNote: {
      'stops answering': ({ faults }) => faults.partitionAgent({ agent: 'localhost' }),
      'comes back': ({ faults }) => faults.returnAgent({ agent: 'localhost' }),
    },
  }));

test('a master fails over as Mesos does', () =>
  replay('master-failover', {
    onNote: {
      'master dies': ({ faults }) => faults.failover({ agentsReturnAfterMs: Infinity }),
      'comes back': ({ faults }) => faults.returnAgent({ agent: 'localhost' }),
    },
  }));

test('credentials are checked as by Mesos', () => {
  const secrets = { 2: 'wrong', 3: 'right', 4: 'right' };
  return replay('authentication', {
    options: { credentials: [{ principal: 'scheduler', secret: 'right' }] },
    clientOf: (client) => ({
      headers: secrets[client] && { authorization: `Basic ${btoa(`scheduler:${secrets[client]}`)}` },
    }),
  });
});

test('a standby redirects, even to a dead leader, until it leads', () =>
  replay('leader-redirect', {
    options: { masters: 2, agents: 0 },
    clientOf: (client, { urls }) => ({ url: urls[client === 2 ? 0 : 1] }),
    onNote: { 'leader dies': ({ faults }) => faults.failover({ downMs: Infinity }) },
    before: ({ client, status }, { faults }) => client === 3 && status === 200 && faults.failover(),
  }));

test('a storm of offers that time out, with an agent that dies, gives tasks the fates that Mesos gave them', () => {
  const lines = readRecording('offer-storm');
  const fatesOf = (statuses) => {
    const byTask = new Map();
    for (const status of statuses) {
      byTask.set(status.task_id.value, [
        ...(byTask.get(status.task_id.value) ?? []),
        `${brief(status)} ${status.source}`,
      ]);
    }
    return [...new Set([...byTask.values()].map(String))].sort();
  };
  const listed = lines.find(({ answer }) => answer).answer.get_agents.agents;
  const agents = listed.map(({ agent_info: { hostname, resources } }) => ({
    hostname,
    resources: JSON.stringify(resources),
  }));
  const hostnames = new Map(listed.map(({ agent_info }) => [agent_info.id.value, agent_info.hostname]));
  const recorded = lines.flatMap(({ event }) => event?.update?.status ?? []);
  const stale = new Set(recorded.filter(({ state }) => state === 'TASK_DROPPED').map(({ task_id }) => task_id.value));

  const { join, clock, faults, model } = setUp({ agents, offerTimeoutMs: 1000, allocationIntervalMs: 1 });
  const { capabilities, ...info } = lines.find(({ call }) => call).call.subscribe.framework_info;
  const framework = join({ ...info, capabilities: capabilities.map(({ type }) => type) });
  const [startMs, seen, spent] = [clock.wallMs(), [], []];
  let held = [];
  const catchUp = (ms) => {
    held.push(...framework.offers(ms));
    const rescinded = new Set(framework.take('RESCIND').map(({ offer_id }) => offer_id.value));
    spent.push(...held.filter(({ id }) => rescinded.has(id.value)));
    held = held.filter(({ id }) => !rescinded.has(id.value));
    seen.push(...framework.drain());
  };
  const noticedMs = lines.find(({ event }) => event?.failure).ms;
  for (const { ms, call } of lines.filter(({ call }) => call?.accept)) {
    const tasks = call.accept.operations[0].launch.task_infos;
    const agent = hostnames.get(tasks[0].agent_id.value);
    const isThere = ({ hostname }) => hostname === agent;
    const fate = recorded.find(({ task_id }) => task_id.value === tasks[0].task_id.value).state;
    catchUp(Math.max(0, startMs + ms - clock.wallMs()));
    if (fate === 'TASK_UNREACHABLE') faults.partitionAgent({ agent, noticeAfterMs: noticedMs - ms });
    if (fate === 'TASK_DROPPED') faults.rescindOffers({ agent });
    catchUp(fate === 'TASK_DROPPED' ? 0 : 1);
    // An offer that has just timed out comes back at the next allocation.
    if (fate !== 'TASK_DROPPED' && !held.some(isThere)) catchUp(1);
    const offers = held.some(isThere) ? held.filter(isThere) : spent.filter(isThere).slice(-1);
    held = held.filter((offer) => !isThere(offer));
    framework.launch(
      offers,
      tasks.map((each) => ({ ...each, agent_id: offers[0].agent_id })),
      NOW,
    );
  }
  catchUp(0);
  framework.call('SUPPRESS');
  for (let seconds = 0; seconds < 60; seconds++) catchUp(1000);
  expect(fatesOf(seen)).toEqual(fatesOf(recorded));
  expect(framework.take('FAILURE')).toHaveLength(1);
  expect(model.ledger.read()).toMatchObject({ staleLaunches: stale.size, invalidTasks: 0 });
});
