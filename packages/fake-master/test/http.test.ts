import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { Framework, PROTOBUF, request, SCHEDULER, task } from '@paceline/mesos-kit/framework';
import { encode } from '@paceline/mesos-kit/wire';
import { startFakeMaster } from '../src/index.js';

const JSON_TYPE = { 'content-type': 'application/json' };
const HEALTH = '{"type":"GET_HEALTH"}';

async function start(options) {
  const master = await startFakeMaster(options);
  onTestFinished(() => master.close());
  const post = (path, body, headers = JSON_TYPE) => fetch(master.url + path, { method: 'POST', headers, body });
  const join = async (info) => {
    const framework = new Framework(master.url);
    await framework.subscribe(info);
    await framework.next('SUBSCRIBED');
    return framework;
  };
  const raw = () => {
    const socket = connect(new URL(master.url).port, '127.0.0.1').setNoDelay(true);
    let text = '';
    socket.on('data', (data) => (text += data)).on('error', () => undefined);
    return { socket, statuses: () => [...text.matchAll(/HTTP\/1.1 (\d+)/g)].map(([, status]) => Number(status)) };
  };
  return { master, post, join, raw };
}

function rawCall(framework, type, streamId = framework.streamId) {
  const body = encode('scheduler.Call', { framework_id: framework.id, type });
  const head = `POST ${SCHEDULER} HTTP/1.1\r\nContent-Type: ${PROTOBUF}\r\nMesos-Stream-Id: ${streamId}\r\nContent-Length: ${body.length}\r\n\r\n`;
  return Buffer.concat([Buffer.from(head), body]);
}

test.each([
  [undefined, 'application/json'],
  ['*/*', 'application/json'],
  [`${PROTOBUF}, application/json;q=0.1`, 'application/json'],
  ['application/json;q=0, */*', PROTOBUF],
  ['application/recordio', 'text/plain; charset=utf-8'],
])('Accept: %s gets %s', async (accept, type) => {
  const { master } = await start();
  const { headers } = await request(`${master.url}/master/api/v1`, {
    headers: { ...JSON_TYPE, ...(accept && { accept }) },
    body: HEALTH,
  });
  expect(headers['content-type']).toBe(type);
});

test.each([
  [415, '/api/v1', HEALTH, { 'content-type': 'application/json; charset=utf-8' }],
  [400, '/api/v1', '{'],
  [400, '/api/v1', '{"type":"DRAIN_AGENT"}'],
  [400, SCHEDULER, '{"type":"SUBSCRIBE","subscribe":{"framework_info":{"name":"no user"}}}'],
  [501, '/api/v1', '{"type":"GET_QUOTA"}'],
  [404, '/api/v2', HEALTH],
  [403, '/api/v1', HEALTH, { ...JSON_TYPE, origin: 'http://example.test' }],
  [200, '/api/v1', gzipSync(HEALTH), { ...JSON_TYPE, 'content-encoding': 'gzip' }],
])('%i for case %#', async (status, path, body, headers = JSON_TYPE) => {
  const { master } = await start();
  expect((await request(master.url + path, { headers, body })).status).toBe(status);
});

test('a large answer is compressed, and agents have distinct hostnames', async () => {
  const { post } = await start({ agents: 5 });
  const response = await post('/api/v1', '{"type":"GET_AGENTS"}');
  expect(response.headers.get('content-encoding')).toBe('gzip');
  const { agents } = (await response.json()).get_agents;
  expect(new Set(agents.map(({ agent_info }) => agent_info.hostname)).size).toBe(5);
});

test('plain and chunked requests can be cut at any byte', async () => {
  const { join, raw } = await start();
  const framework = await join();
  const chunked = `POST /api/v1 HTTP/1.1\r\ncontent-type: application/json\r\ntransfer-encoding: chunked\r\n\r\n1;x\r\n{\r\n14\r\n${HEALTH.slice(1)}\r\n0\r\n\r\n`;
  const bytes = Buffer.concat([rawCall(framework, 'REVIVE'), Buffer.from(chunked), rawCall(framework, 'REVIVE', 'x')]);
  const { socket, statuses } = raw();
  for (const byte of bytes) {
    socket.write(Buffer.of(byte));
    await new Promise(setImmediate);
  }
  await expect.poll(statuses).toEqual([202, 200, 400]);
});

test.each([
  [400, 'hello\r\n\r\n'],
  [413, 'POST /api/v1 HTTP/1.1\r\ncontent-length: 999999999999\r\n\r\n'],
  [431, `GET /${'x'.repeat(20_000)}`],
])('what cannot be a request gets %i and is closed', async (status, text) => {
  const { socket, statuses } = (await start()).raw();
  socket.write(text);
  await once(socket, 'close');
  expect(statuses()).toEqual([status]);
});

test('a slow answer keeps its place before faster ones', async () => {
  const { master, join, raw } = await start();
  const framework = await join();
  master.faults.slowAnswers({ call: 'SUPPRESS', delayMs: 200 });
  const { socket, statuses } = raw();
  const sentMs = performance.now();
  socket.end(Buffer.concat([rawCall(framework, 'SUPPRESS'), rawCall(framework, 'REVIVE', 'x')]));
  await once(socket, 'close');
  expect(statuses()).toEqual([202, 400]);
  expect(performance.now() - sentMs).toBeGreaterThan(150);
});

test('faults and the ledger work over HTTP', async () => {
  const { master, post, join } = await start({ agents: 0 });
  const fault = async (body) => (await post('/fake/faults', JSON.stringify(body))).json();
  const framework = await join({ failover_timeout: 60 });
  const { id } = await fault({ type: 'addAgent', hostname: 'new', resources: 'cpus:1' });
  const offer = await framework.offer();
  await framework.launch(offer, [task(offer, 'job-1-1', 'sleep 60')]);
  await fault({ type: 'removeAgent', agent: id });
  expect((await framework.follow('job-1-1')).at(-1).state).toBe('TASK_LOST');
  expect(await (await fetch(`${master.url}/fake/ledger?job=job`)).json()).toMatchObject({
    launchesByInstance: [0, 1],
    tasksByState: { TASK_LOST: 1 },
    unacknowledgedUpdates: 0,
    cpuMs: expect.any(Number),
  });

  await fault({ type: 'dropCalls', manner: 'before-effect' });
  await expect(framework.call('TEARDOWN')).rejects.toThrow('socket hang up');
  await fault({ type: 'dropStream' });
  await expect.poll(() => framework.ended).toBe(true);
  expect((await framework.call('REVIVE')).status).toBe(403);
});

test.each([
  [400, '{"type":"explode"}', 'must be one of failover'],
  [400, '{"type":"failover","down":1}', 'It takes: downMs'],
  [400, '{"type":"slowAnswers"}', "'delayMs' of slowAnswers must be a number"],
  [400, 'failover', 'JSON object'],
  [404, '{"type":"returnAgent","agent":"x"}', 'No agent has'],
])('a bad fault gets %i and a remedy: %s', async (status, body, fragment) => {
  const response = await (await start()).post('/fake/faults', body);
  expect([response.status, (await response.json()).message]).toEqual([status, expect.stringContaining(fragment)]);
});

test('a port in use is an error that says what to do', async () => {
  const port = Number(new URL((await start()).master.url).port);
  await expect(startFakeMaster({ port })).rejects.toMatchObject({
    code: 'cannot-listen',
    message: expect.stringContaining('port 0'),
  });
});
