// Requests that are large, slow or many.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { apiAt, startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { isQuickToParse } from '../src/server/api/job-file-parser.js';
import { LIMITS } from '../src/server/api/limits.js';
import { EndpointsEncoder } from '../src/server/api/streams/endpoints-document.js';
import { Turns } from '../src/server/api/turns.js';
import { Listener } from '../src/server/listener.js';
import { open, service } from './serve-support.js';

const [ADMIN, READER] = ['admin-token-0123456789', 'reader-token-0123456789'];

let admin, reader;
beforeAll(async () => {
  const args = ['--tokens-file', fileWith(`ann:admin:${ADMIN}\nrob:read:${READER}\n`)];
  admin = (await startCluster({ args, token: ADMIN })).scheduler;
  reader = apiAt(admin.url, READER);
});
afterAll(stopAll);

describe('job files', () => {
  const YAML = 'instances: 0\nresources: { cpus: 1, mem: 32 }\ncommand: "true"\n';

  it('that a reader sends in numbers get an answer or a 429, and keep no admin waiting', async () => {
    const slow = `${YAML}args: [${'a,'.repeat(10_000)}a]`;
    const plans = Array.from({ length: 3 * LIMITS.waitingJobFiles.read }, async () => {
      const { status } = await reader.request('POST', '/v1/jobs/slow/plan', slow);
      return status === 429 ? 'refused' : status < 500 ? 'answered' : 'failed';
    });
    expect(await Promise.race(plans)).toBe('refused');
    expect((await admin.request('PUT', '/v1/jobs/urgent', YAML)).status).toBe(201);
    expect(new Set(await Promise.all(plans))).toEqual(new Set(['answered', 'refused']));
    expect((await reader.request('POST', '/v1/jobs/slow/plan', YAML)).status).toBe(200);
  });

  it.each([
    [JSON.stringify(service('plain')), true],
    [JSON.stringify(service('large', { description: 'x'.repeat(10_000) })), false],
    ['{"\\u006fverrides": {"0-9999": {}}}', false],
    ['[{}]', false],
    ['{a: &a [x, x], b: [*a, *a]}', false],
    ['null', false],
  ])('are read on the main thread only if they cannot be costly: %#', (body, isQuick) => {
    expect(isQuickToParse(Buffer.from(body))).toBe(isQuick);
  });
});

it('lets timers run between requests, and serves callers in turn', async () => {
  const turns = new Turns();
  const order = [];
  const ask = (name) =>
    turns.run({ caller: { name } }, () => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 25);
      order.push(name);
    });
  setTimeout(() => order.push('timer'));
  await Promise.all(['rob', 'rob', 'rob', 'rob', 'ann'].map(ask));
  expect(order.filter((name) => name !== 'timer')).toEqual(['rob', 'rob', 'ann', 'rob', 'rob']);
  expect(order.slice(0, 3)).toContain('timer');
});

describe('a large store', () => {
  const VERSIONS = 20;
  beforeAll(async () => {
    for (let version = 0; version < VERSIONS; version++) {
      const env = Object.fromEntries(Array.from('ABCDEFGH', (name) => [name, randomBytes(75_000).toString('base64')]));
      await admin.submit(service('large', { instances: 0, env }));
    }
  });

  it('sends a long page in parts', async () => {
    const { headers, body } = await admin.request('GET', '/v1/jobs/large/versions?limit=3');
    expect(headers.get('transfer-encoding')).toBe('chunked');
    expect(body).toMatchObject({ items: [{ version: 20 }, { version: 19 }, { version: 18 }], total: 20, next: '18' });
    expect((await reader.get('/v1/jobs/large/versions')).items.map(({ spec }) => spec.env.A)).toEqual(
      Array(VERSIONS).fill('[hidden]'),
    );
  });

  it('is backed up only so many times at once, and a caller that leaves makes room', async () => {
    const start = async () => {
      const response = await open(`${admin.url}/v1/backup`, { headers: { authorization: `Bearer ${ADMIN}` } });
      return response.on('error', () => {});
    };
    const stalled = await Promise.all(Array.from({ length: LIMITS.backups }, start));
    expect(stalled.map(({ statusCode }) => statusCode)).toEqual(Array(LIMITS.backups).fill(200));
    expect((await start()).statusCode).toBe(429);
    stalled[0].destroy();
    await expect.poll(async () => (await start()).statusCode).toBe(200);
  });
});

it('ends a stalled upload when its time is up', async () => {
  const stated = LIMITS.requestMs;
  onTestFinished(() => void (LIMITS.requestMs = stated));
  LIMITS.requestMs = 200;
  const listener = await Listener.open({ listen: { host: '127.0.0.1', port: 0 } }, {});
  onTestFinished(() => listener.close());
  const socket = connect(listener.address.port, '127.0.0.1');
  await once(socket, 'connect');
  socket.write('PUT /v1/jobs/slow HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nname:');
  let answer = '';
  void text(socket).then((all) => (answer = all));
  await expect.poll(() => answer, { timeout: 10_000 }).toMatch(/^HTTP\/1.1 408/);
});

describe('the endpoints document', () => {
  const serviceOf = (job, tasks) => ({
    job,
    endpoints: Array.from({ length: tasks }, (_, instance) => ({ taskId: `${job}-${instance}`, host: 'größe' })),
  });

  it('equals the plain JSON, whichever services are large', () => {
    const encoder = new EndpointsEncoder();
    for (const sizes of [[], [1], [1000], [1000, 1000, 0], [2, 1000, 3, 4], [2, 1000], []]) {
      const services = sizes.map((tasks, at) => serviceOf(`job${at}`, tasks));
      const { parts, bytes } = encoder.encode(services);
      expect(Buffer.concat(parts).toString()).toBe(JSON.stringify({ services }));
      expect(bytes).toBe(Buffer.concat(parts).length);
    }
  });

  it('encodes only the services that changed, and stays the same object if none did', () => {
    const encoder = new EndpointsEncoder();
    const toJSON = vi.fn(() => serviceOf('quiet', 1000));
    const quiet = { job: 'quiet', toJSON };
    const first = encoder.encode([serviceOf('flapping', 1), quiet]);
    const second = encoder.encode([serviceOf('flapping', 0), quiet]);
    expect(second).not.toBe(first);
    expect(second.parts[1]).toBe(first.parts[1]);
    expect(encoder.encode([serviceOf('flapping', 0), quiet])).toBe(second);
    expect(toJSON).toHaveBeenCalledOnce();
  });
});
