// The manual's HAProxy, with only its addresses and its folder changed.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { listenOnLoopback } from './network.js';
import { temporaryDir } from './temporary.js';

const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };

export const RECIPE = readFileSync(new URL('../../deploy/haproxy.cfg', import.meta.url), 'utf8');
export const RECIPE_NAMES = 'DNS:paceline1.example.com,DNS:paceline2.example.com,IP:127.0.0.1';

export const skipHaproxy = spawnSync('haproxy', ['-v'], { env }).status !== 0 && process.env.CI !== 'true';
if (skipHaproxy) console.warn('HAProxy is not installed (apt-get install haproxy), so its test is skipped.');

/** `schedulers` are two addresses, as HOST:PORT. Resolves with the proxy's URL. */
export async function startHaproxy(schedulers: string[], { ca, cert, key }) {
  const dir = temporaryDir();
  const probe = createServer();
  const { host } = new URL(await listenOnLoopback(probe));
  await once(probe.close(), 'close');
  const config = RECIPE.replace('bind :8470', `bind ${host}`)
    .replaceAll('/etc/haproxy', dir)
    .replace(/paceline(\d)\.example\.com:8470/g, (_, number) => schedulers[number - 1]);
  writeFileSync(join(dir, 'haproxy.cfg'), config);
  writeFileSync(join(dir, 'paceline.pem'), cert + key);
  writeFileSync(join(dir, 'paceline-ca.pem'), ca);
  const haproxy = spawn('haproxy', ['-db', '-n', '200', '-f', join(dir, 'haproxy.cfg')], { env, stdio: 'ignore' });
  onTestFinished(() => void haproxy.kill());
  return `https://${host}`;
}
