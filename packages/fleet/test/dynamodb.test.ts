import { createServer } from 'node:http';
import { createServer as createTcpServer } from 'node:net';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { startDynamoDb, startProxy } from '@paceline/testkit/dynamodb';
import { describeFleetStore } from '@paceline/testkit/fleet-store-contract';
import * as fleetPackage from '../src/index.js';
import { listenOnLoopback } from '@paceline/testkit/network';
import { DynamoFleetStore } from '../src/dynamodb.js';

let dynamo;
beforeAll(async () => void (dynamo = await startDynamoDb()));
afterAll(() => dynamo.close());

describeFleetStore(fleetPackage, 'DynamoDB', async () => {
  const store = new DynamoFleetStore((await dynamo.createTable()).options);
  await store.create(new Date());
  return { store, close: () => store.close() };
});

async function setUp(options = {}) {
  const table = await dynamo.createTable();
  const store = new DynamoFleetStore({ ...table.options, ...options });
  onTestFinished(() => store.close());
  return { ...table, store };
}

async function serve(server) {
  onTestFinished(() => void server.close());
  return listenOnLoopback(server);
}

it('writes the time as Python does, and leaves other fields alone', async () => {
  const { store, putItem, getItem } = await setUp();
  const gpu = { status: { S: 'RUNNING' }, lastStatusUpdatedTime: { S: '2021-12-21 18:10:02.485674+00:00' } };
  const item = (status, time) => ({
    Owner: { S: 'ops' },
    Data: {
      M: {
        status: { S: status },
        lastStatusUpdatedTime: { S: time },
        queues: { M: { gpu: { M: gpu } } },
        n: { N: '1' },
      },
    },
  });
  await putItem(item('RUNNING', '2021-12-21 18:12:07 UTC'));
  expect(await store.read()).toEqual({
    status: 'RUNNING',
    lastStatusUpdatedTime: '2021-12-21 18:12:07 UTC',
    queues: { gpu: { status: 'RUNNING', lastStatusUpdatedTime: '2021-12-21 18:10:02.485674+00:00' } },
  });
  await store.update('RUNNING', 'STOP_REQUESTED', new Date('2022-01-02T03:04:05.067Z'));
  expect(await getItem()).toEqual({
    Id: { S: 'COMPUTE_FLEET' },
    ...item('STOP_REQUESTED', '2022-01-02 03:04:05.067000+00:00'),
  });
});

it('finds no record in an empty table, and an update makes none', async () => {
  const { store, getItem } = await setUp();
  expect(await store.read()).toBeUndefined();
  expect(await store.update('RUNNING', 'STOP_REQUESTED', new Date())).toBe(false);
  expect(await getItem()).toBeUndefined();
});

it('does not create a record over an existing one', async () => {
  const { store, putStatus, status } = await setUp();
  await putStatus('STOPPED');
  expect([await store.create(new Date()), await status()]).toEqual([false, 'STOPPED']);
});

it('names an unknown status', async () => {
  const { store, putStatus } = await setUp();
  await putStatus('ASLEEP');
  await expect(store.read()).rejects.toThrow('"ASLEEP"');
});

it('does not mistake a missing table for a lost race', async () => {
  const { store } = await setUp({ table: 'absent' });
  await expect(store.update('RUNNING', 'PROTECTED', new Date())).rejects.toMatchObject({
    name: 'ResourceNotFoundException',
  });
});

it.each([0, 2])('asks for a consistent read, and retries it %d times', async (retries) => {
  const bodies = [];
  const failing = createServer(async (request, response) => {
    bodies.push(await json(request));
    response.writeHead(500).end('{}');
  });
  const { store } = await setUp({ endpoint: await serve(failing), retries });
  await expect(store.read()).rejects.toMatchObject({ $metadata: { httpStatusCode: 500 } });
  expect(bodies.map((body) => body.ConsistentRead)).toEqual(Array(retries + 1).fill(true));
});

it('goes through a proxy, with its user and password', async () => {
  const proxy = await startProxy(dynamo.endpoint);
  onTestFinished(proxy.close);
  const { store, putStatus } = await setUp({ proxy: proxy.url.replace('//', '//ops:p%40ss@') });
  await putStatus('STOPPED');
  expect((await store.read()).status).toBe('STOPPED');
  expect(proxy.tunnels).toEqual([
    { target: new URL(dynamo.endpoint).host, authorization: `Basic ${btoa('ops:p@ss')}` },
  ]);
});

it('sends HTTPS through the proxy too', async () => {
  const proxy = await startProxy(dynamo.endpoint);
  onTestFinished(proxy.close);
  const { store } = await setUp({ proxy: proxy.url, endpoint: dynamo.endpoint.replace('http', 'https'), retries: 0 });
  // dynalite does not speak TLS here, so the handshake inside the tunnel fails.
  await expect(store.read()).rejects.toThrow(/SSL|TLS/);
  expect(proxy.tunnels).toHaveLength(1);
});

it.each(['endpoint', 'proxy'])('gives up on a silent %s and closes the connection', async (option) => {
  let closed = 0;
  const silent = createTcpServer((socket) => socket.resume().on('close', () => closed++));
  const { store } = await setUp({ [option]: await serve(silent), retries: 0, requestTimeoutMs: 500 });
  await expect(store.read()).rejects.toThrow(/timeout|timed out|aborted/i);
  await expect.poll(() => closed).toBe(1);
});

it('gives up on a tunnel whose far end never answers the TLS handshake', async () => {
  const endpoint = await serve(createTcpServer((socket) => socket.resume()));
  const proxy = await startProxy(endpoint);
  onTestFinished(proxy.close);
  const options = { proxy: proxy.url, endpoint: endpoint.replace('http', 'https'), retries: 1, requestTimeoutMs: 500 };
  const { store } = await setUp(options);
  await expect(store.read()).rejects.toThrow(/timeout|timed out|aborted/i);
  expect(proxy.tunnels).toHaveLength(2);
});

it('ends a call in flight when it is closed', async () => {
  const silent = createTcpServer((socket) => (socket.resume(), store.close()));
  const { store } = await setUp({ endpoint: await serve(silent), requestTimeoutMs: 600_000 });
  await expect(store.read()).rejects.toMatchObject({ name: 'AbortError' });
});

it('refuses a bad proxy without repeating its password', () => {
  expect(() => new DynamoFleetStore({ table: 'fleet', proxy: 'socks5://ops:hunter2@127.0.0.1' })).toThrow(
    /^proxy must be a URL such as http:\/\/proxy.example.com:3128.$/,
  );
});

it('is not loaded by the main entry point, which imports only Node at once', async () => {
  const entryPoints = [fileURLToPath(new URL('../src/index.ts', import.meta.url))];
  const options = { bundle: true, platform: 'node', format: 'esm', packages: 'external', write: false };
  const { metafile } = await build({ ...options, entryPoints, metafile: true });
  const { imports } = Object.values(metafile.outputs)[0];
  expect(imports.filter(({ path }) => !path.startsWith('node:'))).toMatchObject([
    { path: 'write-file-atomic', kind: 'dynamic-import' },
  ]);
});
