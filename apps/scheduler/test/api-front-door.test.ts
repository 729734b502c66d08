import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { connect } from 'node:net';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { ROUTES } from '@paceline/api';
import { makeCertificates } from '@paceline/testkit/certificates';
import { apiAt, startCluster, startScheduler } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { readRights } from '../src/server/api/v1/rights.js';
import { ask, follow, service } from './serve-support.js';

const ADMIN = 'admin-token-0123456789';
const READER = 'reader-token-0123456789';
const TOKENS = `ann:admin:${ADMIN}\nrob:read:${READER}\n`;
const SECRET = 'the-database-password';
const JOB = service('vault', { instances: 0, env: { PASSWORD: SECRET } });

let master, admin, reader, tokensFile, configFile;
beforeAll(async () => {
  tokensFile = fileWith(TOKENS);
  configFile = fileWith('');
  const args = ['--tokens-file', tokensFile, '--config', configFile, '--allowed-host', 'Sched.Example'];
  ({ master, scheduler: admin } = await startCluster({ args, token: ADMIN }));
  reader = apiAt(admin.url, READER);
  await admin.submit(JOB);
});
afterAll(stopAll);

const askAsAdmin = (headers, method = 'GET', path = '/v1/status') =>
  ask(admin.url + path, { method, headers: { authorization: `Bearer ${ADMIN}`, ...headers } });

const operations = Object.values(ROUTES).map(({ method, path }) => [method, path.replace(/:\w+/g, 'vault')]);

describe('tokens', () => {
  it('lets only the probes in without a good token', async () => {
    for (const token of [undefined, ADMIN.slice(0, -1), `${ADMIN}x`]) {
      const open = [];
      for (const [method, path] of operations) {
        if ((await apiAt(admin.url, token).request(method, path)).status !== 401) open.push(path);
      }
      expect(open).toEqual(['/healthz', '/readyz']);
    }
  });

  it('lets a read-only token change nothing, and take no backup', async () => {
    const guarded = operations.filter(([method, path]) => method !== 'GET' || path === '/v1/backup');
    const open = [];
    for (const [method, path] of guarded) if ((await reader.request(method, path)).status !== 403) open.push(path);
    expect(open).toEqual(['/v1/jobs/vault/plan', '/v1/validate', '/v1/drains/plan']);
  });

  it('gives the handler of a read route nothing that changes or copies the store, even for an admin', () => {
    const rights = Object.keys(readRights({}, undefined, { caller: { name: 'ann', access: 'admin' } }));
    expect(rights).toContain('read');
    expect(rights.filter((right) => ['change', 'store', 'engine'].includes(right))).toEqual([]);
  });

  it('hides environment values from a read-only token, even from a guess', async () => {
    expect((await admin.get('/v1/jobs/vault')).spec.env).toEqual({ PASSWORD: SECRET });
    expect((await reader.get('/v1/jobs/vault')).spec.env).toEqual({ PASSWORD: '[hidden]' });
    for (const [method, path] of operations.filter(([, path]) => path !== '/v1/events')) {
      expect(JSON.stringify((await reader.request(method, path)).body), path).not.toContain(SECRET);
    }
    const plan = (env) => reader.send('POST', '/v1/jobs/vault/plan', { ...JOB, env });
    expect(await plan({ PASSWORD: 'a guess' })).toEqual(await plan({ PASSWORD: SECRET }));
    expect(JSON.stringify(await plan({}))).not.toContain(SECRET);
  });

  it('logs each change with who made it, and no secret', async () => {
    await admin.send('POST', '/v1/jobs/vault/scale', { instances: 0 });
    await reader.request('DELETE', '/v1/jobs/vault');
    await expect
      .poll(() => admin.logs('audit').slice(-2))
      .toMatchObject([
        { actor: 'ann', method: 'POST', url: '/v1/jobs/vault/scale', body: { instances: 0 }, status: 200 },
        { actor: 'rob', method: 'DELETE', status: 403 },
      ]);
    expect((await admin.get('/v1/jobs/vault/versions')).items[0].actor).toBe('ann');
    expect(admin.lines.join()).not.toMatch(new RegExp([SECRET, ADMIN, READER].join('|')));
  });

  it('logs nothing of a request that its route has not checked', async () => {
    await admin.request('POST', `/v1/jobs/vault/stop?note=${SECRET}`, { password: SECRET });
    await admin.send('POST', `/v1/launches/resume?note=${SECRET}`, { password: SECRET });
    await admin.send('PUT', '/v1/jobs/vault?start=true', JOB);
    await expect
      .poll(() => admin.logs('audit').slice(-3))
      .toMatchObject([
        { url: '/v1/jobs/vault/stop' },
        { url: '/v1/launches/resume' },
        { url: '/v1/jobs/vault?start=true' },
      ]);
    expect(admin.lines.join()).not.toContain(SECRET);
  });

  it('refuses a request whose token is withdrawn before its body has come', async () => {
    const headers = { authorization: `Bearer ${READER}`, expect: '100-continue' };
    const outgoing = httpRequest(`${admin.url}/v1/jobs/vault/plan`, { method: 'POST', headers, agent: false });
    await once(outgoing, 'continue');
    writeFileSync(tokensFile, `ann:admin:${ADMIN}`);
    await admin.reload();
    const [response] = await once(outgoing.end(JSON.stringify(JOB)), 'response');
    writeFileSync(tokensFile, TOKENS);
    await admin.reload();
    expect(response.resume().statusCode).toBe(401);
  });

  it('withdraws a token on SIGHUP, with its open streams', async () => {
    const stream = await follow(`${admin.url}/v1/events`, { authorization: `Bearer ${READER}` });
    writeFileSync(tokensFile, '');
    expect((await admin.reload()).cause).toMatch(/holds no token/);
    expect((await reader.request('GET', '/v1/status')).status).toBe(200);

    writeFileSync(tokensFile, `ann:admin:${ADMIN}`);
    await admin.reload();
    expect((await reader.request('GET', '/v1/status')).status).toBe(401);
    await expect.poll(() => stream.hasEnded).toBe(true);
    writeFileSync(tokensFile, TOKENS);
    await admin.reload();
  });
});

describe('browsers', () => {
  it.each([
    [{ origin: 'https://other.example' }, 'foreign-origin'],
    [{ origin: 'null' }, 'foreign-origin'],
    [{ origin: 'http://127.0.0.1:1' }, 'foreign-origin'],
    [{ 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'script' }, 'foreign-origin'],
    [{ host: 'rebound.example:8470', origin: 'http://rebound.example:8470' }, 'unknown-host'],
    [{ host: '127.0.0.1.rebound.example' }, 'unknown-host'],
  ])('refuses %j', async (headers, code) => {
    expect((await askAsAdmin(headers)).body.code).toBe(code);
    expect((await askAsAdmin(headers, 'POST', '/v1/launches/pause')).body.code).toBe(code);
    expect((await admin.get('/v1/status')).launchesPaused).toBe(false);
  });

  it.each(['localhost:1', '[::1]:1', 'sched.example.:1', 'SCHED.example'])(
    'serves its own page at %s',
    async (host) => {
      const { status, headers } = await askAsAdmin({ host, origin: `http://${host}` });
      expect(status).toBe(200);
      expect(headers).not.toHaveProperty('access-control-allow-origin');
    },
  );
});

describe('limits', () => {
  it("refuses one caller's flood, and still serves the others", async () => {
    writeFileSync(configFile, 'maxRequestsPerSecond: 2');
    await admin.reload();
    const flood = await Promise.all(Array.from({ length: 50 }, () => reader.request('GET', '/v1/status')));
    const refused = flood.find(({ status }) => status === 429);
    expect([refused.body.code, refused.headers.get('retry-after')]).toEqual(['rate-limited', '1']);
    expect((await reader.request('GET', '/readyz')).status).toBe(200);
    await expect.poll(async () => (await admin.request('GET', '/v1/status')).status, { interval: 500 }).toBe(200);
    writeFileSync(configFile, '');
    await admin.reload();
  });

  it('refuses a stream too many', async () => {
    const headers = { authorization: `Bearer ${ADMIN}` };
    await Promise.all(Array.from({ length: 256 }, () => follow(`${admin.url}/v1/events?type=fleet`, headers)));
    expect((await admin.request('GET', '/v1/events')).body.code).toBe('too-many-readers');
  });
});

describe('a scheduler whose tokens are named in its configuration file', () => {
  let scheduler, config;
  beforeAll(async () => {
    config = fileWith(`tokensFile: ${fileWith(TOKENS)}`);
    ({ scheduler } = await startCluster({ args: ['--config', config] }));
  });

  it.each(['', 'allowAnonymous: true'])('refuses to reload as %j, which would open it', async (settings) => {
    writeFileSync(config, settings);
    expect((await scheduler.reload()).cause).toMatch(/switch authentication off/);
    expect((await scheduler.request('POST', '/v1/launches/pause')).status).toBe(401);
  });

  it("logs refusals, but only so many, and a stranger's flood hides no known caller's", async () => {
    await apiAt(scheduler.url, 'a-mistyped-token').request('GET', `/v1/jobs?token=${ADMIN}`);
    await Promise.all(Array.from({ length: 300 }, () => scheduler.request('GET', `/v1/jobs/${'x'.repeat(1000)}`)));
    await apiAt(scheduler.url, READER).request('GET', '/v1/backup');
    await expect.poll(() => scheduler.logs('audit').at(-1)).toMatchObject({ actor: 'rob', status: 403 });

    const lines = scheduler.logs('audit');
    expect(lines).toContainEqual(expect.objectContaining({ address: '127.0.0.1', url: '/v1/jobs', status: 401 }));
    // A slow machine may reach a second window.
    expect(lines.length).toBeLessThanOrEqual(201);
    expect(scheduler.lines.join()).not.toMatch(new RegExp(`${ADMIN}|mistyped|x{301}`));
  });
});

it('serves TLS, and takes a new certificate on SIGHUP', async () => {
  const [first, second] = [makeCertificates(), makeCertificates()];
  const [cert, key] = [fileWith(first.cert), fileWith(first.key)];
  const args = ['--tls-cert', cert, '--tls-key', key];
  const scheduler = await startScheduler({
    master: master.url,
    args: [...args, '--framework-name', 'over-tls'],
    waitUntilReady: false,
  });
  const askTrusting = ({ ca }) => ask(`${scheduler.url}/v1/openapi.json`, { ca }, httpsRequest);
  expect((await askTrusting(first)).status).toBe(200);

  writeFileSync(cert, second.cert);
  expect((await scheduler.reload()).cause).toMatch(/its own key/);
  writeFileSync(key, second.key);
  await scheduler.reload();
  expect((await askTrusting(second)).status).toBe(200);
  await expect(askTrusting(first)).rejects.toThrow(/certificate/);

  writeFileSync(cert, execFileSync('openssl', ['x509', '-in', cert, '-signkey', key, '-days', '0']));
  expect((await scheduler.reload()).cause).toMatch(/expired on/);
  expect((await askTrusting(second)).status).toBe(200);

  // A client that never starts its handshake must not hold up a stop.
  await once(
    connect(new URL(scheduler.url).port, '127.0.0.1').on('error', () => {}),
    'connect',
  );
  expect((await scheduler.stop()).code).toBe(0);
});
