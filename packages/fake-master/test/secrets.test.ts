import { describe, expect, onTestFinished, test } from 'vitest';
import { Framework } from '@paceline/mesos-kit/framework';
import { startFakeMaster } from '../src/index.js';
import { AWARE, brief, secretFileAt, setUp, task } from './harness.js';

const WAIT_MS = 30_000;
const KNOWN = { token: 'a', db: { password: 'b' } };
const value = (text) => ({ type: 'VALUE', value: { data: Buffer.from(text).toString('base64') } });
const reference = (name, key) => ({ type: 'REFERENCE', reference: { name, key } });
const commandWith = (secret) => ({
  value: 'sleep 60',
  environment: { variables: [{ name: 'TOKEN', type: 'SECRET', secret }] },
});
const inVariable = (secret) => ({ command: commandWith(secret) });
const inFile = (secret) => ({ container: secretFileAt('key', secret) });
const forImage = (config) => ({
  container: { type: 'MESOS', mesos: { image: { type: 'DOCKER', docker: { name: 'nginx', config } } } },
});

/** The task's last update, and the secrets that it was started with. */
function launch(fields, secrets) {
  let seen;
  const framework = setUp({ secrets, behaviour: (started) => void (seen = started.secrets) }).join();
  const offer = framework.offer();
  framework.launch(offer, [task(offer, 't', 'sleep 60', fields)]);
  const last = framework.drain().at(-1);
  return { end: brief(last), message: last.message, seen };
}

test.each([
  [inVariable({ type: 'VALUE' }), "invalid secret: Secret of type VALUE must have the 'value' field set"],
  [inVariable({ ...reference('a'), ...value('a') }), "VALUE must not have the 'reference' field set"],
  [inVariable({ type: 'REFERENCE' }), "REFERENCE must have the 'reference' field set"],
  [inVariable({ ...value('a'), ...reference('a') }), "Secret 'a' of type REFERENCE must not have the 'value' field"],
  [inVariable(value('a\0')), 'null bytes'],
  [inFile(undefined), "Invalid volume: 'source.secret' is not set for SECRET volume"],
])('the master refuses a malformed secret (%#)', (fields, message) => {
  expect(launch(fields)).toEqual({ end: 'ERROR TASK_INVALID', message: expect.stringContaining(message) });
});

describe('an agent', () => {
  test.each([
    [value('v'), undefined, 'v'],
    [reference('token'), KNOWN, 'a'],
    [reference('db', 'password'), KNOWN, 'b'],
  ])('resolves %j for a variable, a file and an image', (secret, known, text) => {
    expect(launch(inVariable(secret), known).seen.variables).toEqual(new Map([['TOKEN', text]]));
    expect(launch(inFile(secret), known).seen.files).toEqual(new Map([['key', Buffer.from(text)]]));
    expect(launch(forImage(secret), known).end).toBe('RUNNING');
  });

  test.each([
    [reference('token'), undefined, 'Default secret resolver cannot resolve references'],
    [reference('constructor'), KNOWN, "Secret 'constructor' has no value"],
    [reference('db'), KNOWN, "Secret 'db' has no value"],
    [reference('token', 'length'), KNOWN, "has no value under the key 'length'"],
    [{}, KNOWN, 'Secret has no value'],
  ])('fails the launch if it cannot resolve %j', (secret, known, message) => {
    for (const place of [inVariable, inFile, forImage]) {
      expect(launch(place(secret), known)).toEqual({
        end: 'FAILED CONTAINER_LAUNCH_FAILED',
        message: expect.stringContaining(message),
      });
    }
  });

  test('gives a Docker container empty variables and no files, whether or not it could resolve them', () => {
    for (const secret of [value('v'), reference('unknown')]) {
      const container = { ...secretFileAt('key', secret), type: 'DOCKER', docker: { image: 'nginx' } };
      const { end, seen } = launch({ ...inVariable(secret), container });
      expect([end, seen]).toEqual(['RUNNING', { variables: new Map([['TOKEN', '']]), files: new Map() }]);
    }
  });
});

describe('/state', () => {
  const PLACES = ['command', 'file', 'check', 'executor', 'queued'];

  test("shows containers, health checks and executors' variables, and on an agent a queued task's command", async () => {
    const master = await startFakeMaster({
      behaviour: ({ taskId }) => (taskId === 'queued' ? { startDelayMs: 3_600_000 } : undefined),
    });
    onTestFinished(() => master.close());
    const framework = new Framework(master.url);
    await framework.subscribe({ capabilities: AWARE });
    const [offer] = (await framework.next('OFFERS', WAIT_MS)).offers.offers;
    const executor = { executor_id: { value: 'e' }, command: commandWith(value('executor')) };
    await framework.launch(offer, [
      task(offer, 'queued', undefined, inVariable(value('queued'))),
      task(offer, 'custom', undefined, { command: undefined, executor }),
      task(offer, 'plain', undefined, {
        command: { ...commandWith(value('command')), user: 'web' },
        ...inFile(value('file')),
        health_check: { type: 'COMMAND', command: commandWith(value('check')) },
      }),
    ]);
    await framework.follow('plain', ({ state }) => state === 'TASK_RUNNING', WAIT_MS);

    const read = async (url) => (await fetch(url)).json();
    const shownIn = (state) => PLACES.filter((place) => JSON.stringify(state).includes(value(place).value.data));
    const agentUrl = `http://127.0.0.1:${offer.url.address.port}/state`;
    const [ofMaster, ofAgent] = [await read(`${master.url}/master/state`), await read(agentUrl)];
    expect(shownIn(ofMaster)).toEqual(['file', 'check', 'executor']);
    expect(shownIn(ofAgent)).toEqual(['file', 'check', 'queued']);
    expect(ofMaster.slaves).toMatchObject([{ id: offer.agent_id.value, resources: { ports: '[31000-32000]' } }]);
    expect(ofMaster.frameworks[0].tasks).toMatchObject([
      { id: 'queued', state: 'TASK_STAGING' },
      { id: 'custom', executor_id: 'e' },
      { id: 'plain', state: 'TASK_RUNNING', user: 'web', container: { type: 'MESOS' } },
    ]);
    expect(ofAgent.frameworks[0].executors[0]).toMatchObject({ id: 'queued', queued_tasks: [{ id: 'queued' }] });

    await framework.call('TEARDOWN');
    expect(shownIn((await read(`${master.url}/state`)).completed_frameworks)).toEqual(['file', 'check']);
    expect(shownIn((await read(agentUrl)).completed_frameworks)).toEqual(['file', 'check']);
  });

  test('needs the credentials, and a standby redirects to the leader', async () => {
    const master = await startFakeMaster({ masters: 2, credentials: [{ principal: 'a', secret: 'b' }] });
    onTestFinished(() => master.close());
    const statusOf = async (url, headers) => (await fetch(`${url}/state`, { headers, redirect: 'manual' })).status;
    const headers = { authorization: `Basic ${btoa('a:b')}` };
    expect(await statusOf(master.url)).toBe(401);
    expect(await Promise.all(master.urls.map((url) => statusOf(url, headers)))).toEqual([200, 307]);
  });
});
