// The example with `paceline dev`, real HTTP servers, and a real HAProxy.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { expect, it, onTestFinished } from 'vitest';
import { apiAt, PACELINE, startProgram, temporaryDir, until } from '@paceline/test-programs';
import { freePort } from '@paceline/loopback/port';
import { readStats } from './stats.js';

const SYNC = fileURLToPath(new URL('../sync.js', import.meta.url));
const SERVER = fileURLToPath(new URL('server.js', import.meta.url));
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
const skip = spawnSync('haproxy', ['-v'], { env }).status !== 0 && process.env.CI !== 'true';
if (skip) console.warn('HAProxy is not installed (apt-get install haproxy), so its test is skipped.');

function webJob(servicePort: number, proxyDir: string) {
  // Every fake cluster offers the same ports, and other tests' tasks listen on the first few.
  const unused = Array.from({ length: 20 }, (_, at) => ({ name: `unused-${at}` }));
  return {
    name: 'web',
    instances: 3,
    resources: { cpus: 0.1, mem: 64 },
    command: [process.execPath, SERVER, proxyDir],
    launchEnv: { HOST: 'hostname' },
    ports: [...unused, { name: 'http', env: 'PORT', servicePort }],
    healthCheck: { http: { port: 'http' }, delay: '100ms', interval: '250ms', gracePeriod: '1m' },
  };
}

function startSync(url: string, dir: string) {
  const watch = spawn(process.execPath, [PACELINE, 'endpoints', '--watch', '--json', '--url', url], {
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  const sync = spawn(process.execPath, [SYNC, dir], {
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
    counters: async (job: string) =>
      (await readStats(dir)).find(({ pxname, svname }) => pxname.startsWith(`${job}:`) && svname === 'BACKEND'),
  };
}

/** Four clients that each call again and again. `outcomes` has each different answer or error, in order of arrival. */
function startClients(url: string) {
  const outcomes = new Set<string>();
  let isStopped = false;
  const call = async () => {
    const response = await fetch(url);
    return `${response.status} ${await response.text()}`;
  };
  const clients = Array.from({ length: 4 }, async () => {
    while (!isStopped) {
      outcomes.add(await call().catch((error) => String(error.cause ?? error)));
      await sleep(10);
    }
  });
  async function stop() {
    isStopped = true;
    await Promise.all(clients);
  }
  onTestFinished(stop);
  return { outcomes, stop };
}

it.skipIf(skip)('fails no request through an update, a drain and a rollback', { timeout: 180_000 }, async () => {
  const dev = startProgram(['dev', '--listen', '127.0.0.1:0'], { cwd: temporaryDir() });
  const url = await dev.findUrl();
  const api = apiAt(url);
  await dev.until(async () => (await api.request('GET', '/readyz')).status === 200);
  const paceline = (...args: string[]) => startProgram([...args, '--url', url]).ended;

  const [port, proxyDir] = [await freePort(), temporaryDir()];
  const file = join(temporaryDir(), 'web.json');
  function run(env: object, changes = {}) {
    writeFileSync(file, JSON.stringify({ ...webJob(port, proxyDir), env, ...changes }));
    return paceline('run', file, '--wait', '--timeout', '2m');
  }

  const sync = startSync(url, proxyDir);
  expect(await run({ GREETING: 'Hello' })).toMatchObject({ code: 0 });
  await until(() => sync.servers('web').length === 3);
  const firstPid = sync.haproxyPid();

  const clients = startClients(`http://127.0.0.1:${port}`);
  await until(() => clients.outcomes.has('200 Hello'));

  expect(await run({ GREETING: 'Welcome' })).toMatchObject({ code: 0 });
  await until(() => clients.outcomes.has('200 Welcome'));

  const [{ host }] = (await api.get('/v1/endpoints')).services[0].endpoints;
  expect(await paceline('drain', host, '--wait')).toMatchObject({ code: 0 });

  // It listens, so only the health check keeps its errors from the clients.
  const rolledBack = await run({ GREETING: 'Broken', STATUS: 500 }, { update: { deadline: '4s' } });
  expect(rolledBack).toMatchObject({ code: 4, stderr: expect.stringContaining('web was rolled back') });

  await clients.stop();
  expect([...clients.outcomes]).toEqual(['200 Hello', '200 Welcome']);
  // Nor did HAProxy hide a dead server by trying another, or reload.
  expect(await sync.counters('web')).toMatchObject({ wretr: '0', wredis: '0', econ: '0', eresp: '0' });
  expect(sync.haproxyPid()).toBe(firstPid);

  const { endpoints } = (await api.get('/v1/endpoints')).services[0];
  expect(endpoints.map((endpoint) => endpoint.host)).not.toContain(host);
  for (const { ports } of endpoints) await expect.poll(sync.config).toContain(`:${ports.http}\n`);
});
