// examples/haproxy with `paceline dev`, real HTTP servers, and a real HAProxy.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { connect, createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import autocannon from 'autocannon';
import { expect, it, onTestFinished } from 'vitest';
import { apiAt, PACELINE, startProgram, temporaryDir, until } from '@paceline/testkit/scheduler';

const EXAMPLE = fileURLToPath(new URL('../examples/haproxy/', import.meta.url));
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
const skip = spawnSync('haproxy', ['-v'], { env }).status !== 0 && process.env.CI !== 'true';
if (skip) console.warn('HAProxy is not installed (apt-get install haproxy), so its test is skipped.');

// Mesos checks health on 127.0.0.1, and HAProxy calls the agent's own loopback address.
const SERVER = `
  const { GREETING, HOST, PORT, STATUS = 200 } = process.env;
  for (const host of new Set(['127.0.0.1', HOST])) {
    const server = require('node:http').createServer((_, response) => response.writeHead(+STATUS).end(GREETING));
    server.listen(PORT, host);
    process.on('SIGTERM', () => server.close());
  }`;

function webJob(servicePort: number) {
  // Every fake cluster offers the same ports, and other tests' tasks listen on the first few.
  const unused = Array.from({ length: 20 }, (_, at) => ({ name: `unused-${at}` }));
  return {
    name: 'web',
    instances: 3,
    resources: { cpus: 0.1, mem: 64 },
    command: [process.execPath, '--eval', SERVER],
    launchEnv: { HOST: 'hostname' },
    ports: [...unused, { name: 'http', env: 'PORT', servicePort }],
    healthCheck: { http: { port: 'http' }, delay: '100ms', interval: '250ms', gracePeriod: '1m' },
  };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function startSync(url: string) {
  const dir = temporaryDir();
  const watch = spawn(process.execPath, [PACELINE, 'endpoints', '--watch', '--json', '--url', url], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const sync = spawn(process.execPath, [join(EXAMPLE, 'sync.js'), dir], {
    env,
    stdio: [watch.stdout, 'pipe', 'inherit'],
  });
  const ended = once(sync, 'close');
  let output = '';
  sync.stdout!.on('data', (chunk) => (output += chunk));
  const pidFile = join(dir, 'haproxy.pid');
  const haproxyPid = () => Number(readFileSync(pidFile, 'utf8'));
  onTestFinished(async () => {
    watch.kill();
    await ended;
    if (existsSync(pidFile)) process.kill(haproxyPid());
  });
  return {
    haproxyPid,
    config: () => readFileSync(join(dir, 'haproxy.cfg'), 'utf8'),
    /** The addresses that it last gave HAProxy for a job. */
    servers: (job: string) =>
      [...output.matchAll(new RegExp(`^${job}:.* -> (.*)$`, 'gm'))].at(-1)?.[1].split(' ') ?? [],
    async counters(job: string) {
      const socket = connect(join(dir, 'admin.sock'));
      socket.write('show stat\n');
      const [names, ...rows] = (await text(socket)).split('\n').map((line) => line.split(','));
      const row = rows.find(([proxy, server]) => proxy.startsWith(`${job}:`) && server === 'BACKEND')!;
      return Object.fromEntries(names.map((name, at) => [name, row[at]]));
    },
  };
}

it.skipIf(skip)('fails no request through an update, a drain and a rollback', { timeout: 180_000 }, async () => {
  const dev = startProgram(['dev', '--listen', '127.0.0.1:0'], { cwd: temporaryDir() });
  const url = await dev.findUrl();
  const api = apiAt(url);
  await dev.until(async () => (await api.request('GET', '/readyz')).status === 200);
  const paceline = (...args: string[]) => startProgram([...args, '--url', url]).ended;

  const port = await freePort();
  const file = join(temporaryDir(), 'web.json');
  function run(env: object, changes = {}) {
    writeFileSync(file, JSON.stringify({ ...webJob(port), env, ...changes }));
    return paceline('run', file, '--wait', '--timeout', '2m');
  }

  const sync = startSync(url);
  expect(await run({ GREETING: 'Hello' })).toMatchObject({ code: 0 });
  await until(() => sync.servers('web').length === 3);
  const firstPid = sync.haproxyPid();

  const greetings = new Set<string>();
  const load = autocannon({
    url: `http://127.0.0.1:${port}`,
    connections: 4,
    overallRate: 2000,
    duration: 180,
    timeout: 30,
    verifyBody: (body) => Boolean(greetings.add(String(body))),
  });
  const stopLoad = () => (load as unknown as autocannon.Instance).stop();
  onTestFinished(stopLoad);

  expect(await run({ GREETING: 'Welcome' })).toMatchObject({ code: 0 });

  const [{ host }] = (await api.get('/v1/endpoints')).services[0].endpoints;
  expect(await paceline('drain', host, '--wait')).toMatchObject({ code: 0 });

  // It listens, so only the health check keeps its errors from the clients.
  const rolledBack = await run({ GREETING: 'Broken', STATUS: 500 }, { update: { deadline: '4s' } });
  expect(rolledBack).toMatchObject({ code: 4, stderr: expect.stringContaining('web was rolled back') });

  stopLoad();
  const result = await load;
  expect(result).toMatchObject({ errors: 0, timeouts: 0, non2xx: 0 });
  expect([...greetings]).toEqual(['Hello', 'Welcome']);
  // Nor did HAProxy hide a dead server by trying another, or reload.
  expect(await sync.counters('web')).toMatchObject({ wretr: '0', wredis: '0', econ: '0', eresp: '0' });
  expect(sync.haproxyPid()).toBe(firstPid);

  const { endpoints } = (await api.get('/v1/endpoints')).services[0];
  expect(endpoints.map((endpoint) => endpoint.host)).not.toContain(host);
  for (const { ports } of endpoints) expect(sync.config()).toContain(`:${ports.http}\n`);
});
