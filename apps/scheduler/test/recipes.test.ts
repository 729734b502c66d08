// Runs the manual's recipes as they are written, but for their directories and host names. The `systemctl` that they
// find runs the reload command of the unit in deploy/.
import { execFile, spawn, spawnSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { chmodSync, mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { PACELINE, startFakeMaster, startProgram, until } from '@paceline/test-programs';
import { makeCertificates } from '@paceline/testkit/certificates';
import { listenOnLoopback } from '@paceline/testkit/network';
import { afterwards, fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { cliAt } from './cli/support.js';

const lacksPrometheus = spawnSync('prometheus', ['--version']).error !== undefined && process.env.CI !== 'true';
if (lacksPrometheus) console.warn("Skipping the test that needs Prometheus: install Debian's prometheus package.");

const read = (file) => readFileSync(new URL(`../../../${file}`, import.meta.url), 'utf8');
const unitValue = (key) => new RegExp(`^${key}=(.*)`, 'm').exec(read('deploy/paceline.service'))[1];
const OLD_TOKEN = 'o'.repeat(24);
const [first, renewed] = [makeCertificates(), makeCertificates()];
let root, scheduler, port, prometheusUrl;

const localised = (text) =>
  text
    .replace(/\/(etc|run|var)\//g, `${root}$&`)
    .replaceAll('paceline1.example.com:8470', `localhost:${port}`)
    .replaceAll('paceline2.example.com:8470', `127.0.0.1:${port}`);

function put(file, text) {
  mkdirSync(dirname(join(root, file)), { recursive: true });
  return fileWith(text, file, root);
}

function blocksOf(heading) {
  const section = read('docs/production.md').split(`\n### ${heading}\n`)[1].split('\n#')[0];
  return Array.from(section.matchAll(/^ {3}```\w+\n(.*?)```/gms), ([, block]) =>
    localised(block.replace(/^ {3}/gm, '')),
  );
}

function sh(script) {
  const env = { PATH: `${root}/bin:${process.env.PATH}`, HOME: root };
  const running = promisify(execFile)('sh', ['-ec', script], { cwd: root, env });
  running.child.stdin.end();
  return running;
}

const cliWith = (token) => cliAt(`https://localhost:${port}`, { PACELINE_TOKEN: token, PACELINE_CA: `${root}/ca.pem` });
const logs = (msg) => scheduler.lines.map((line) => JSON.parse(line)).filter((entry) => entry.msg === msg);

async function startPrometheus(config) {
  const free = createServer();
  const url = await listenOnLoopback(free);
  await once(free.close(), 'close');
  const file = put('prometheus.yml', `global: { scrape_interval: 500ms }\n${config}`);
  const flags = [
    `--config.file=${file}`,
    `--storage.tsdb.path=${root}/tsdb`,
    `--web.listen-address=${new URL(url).host}`,
  ];
  const child = spawn('prometheus', flags, { stdio: 'ignore' });
  afterwards(() => child.kill('SIGKILL') && once(child, 'close'));
  return url;
}

beforeAll(async () => {
  root = temporaryDir();
  const environment = localised(unitValue('Environment'));
  const programs = {
    paceline: `exec "${process.execPath}" "${PACELINE}" "$@"`,
    systemctl: `[ "$*" = "reload paceline" ] && ${environment} exec ${unitValue('ExecReload')}`,
  };
  for (const [name, script] of Object.entries(programs)) chmodSync(put(`bin/${name}`, `#!/bin/sh\n${script}\n`), 0o755);
  const master = await startFakeMaster();
  const config = read('deploy/paceline.yaml').replace(/zk:.*/, master.url).replace('0.0.0.0:8470', '127.0.0.1:0');
  const files = {
    'etc/paceline/paceline.yaml': localised(config),
    'etc/paceline/tokens': `ops:admin:${OLD_TOKEN}\n`,
    'etc/paceline/cert.pem': first.cert,
    'etc/paceline/key.pem': first.key,
    'etc/prometheus/paceline-ca.pem': first.ca,
    'etc/prometheus/paceline-alerts.yaml': read('deploy/alerts.yaml'),
    'ca.pem': first.ca,
    'ops.token': `${OLD_TOKEN}\n`,
  };
  for (const [name, text] of Object.entries(files)) put(name, text);
  const args = localised(unitValue('ExecStart')).split(' ').slice(2);
  scheduler = startProgram(args, { env: Object.fromEntries([environment.split('=')]) });
  ({ port } = new URL((await scheduler.until(() => logs('listening')[0])).url));

  // It takes Prometheus some seconds to begin, which the tests before its own fill.
  const [makeToken, scrape] = blocksOf('Scrape with Prometheus');
  await sh(makeToken);
  if (!lacksPrometheus) prometheusUrl = await startPrometheus(scrape);
});
afterAll(stopAll);

it('rotates a token, with both good in between', async () => {
  const [add, tryIt, remove] = blocksOf('Rotate a token');
  expect((await sh(add)).stdout).toMatch(/Tokens added: +ops:admin/);
  expect((await sh(tryIt)).stdout).toMatch(/Role: +leader/);
  await cliWith(OLD_TOKEN).ok('jobs');
  await sh(remove);
  expect(await cliWith(OLD_TOKEN).run('jobs')).toMatchObject({ code: 1, stderr: expect.stringContaining('token') });
  await cliWith(undefined).ok('jobs', '--token-file', `${root}/ops.token`);
  expect(logs('reloaded').at(-1)).toMatchObject({
    changed: ['tokensFile'],
    tokens: { added: [], removed: ['ops:admin'] },
  });
});

it("fails the unit's reload with the reason", async () => {
  const tokens = readFileSync(`${root}/etc/paceline/tokens`, 'utf8');
  put('etc/paceline/tokens', 'ops:admin:short');
  const { code, stderr } = await sh('systemctl reload paceline').catch((error) => error);
  put('etc/paceline/tokens', tokens);
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/old ones stay in force\.\n.*tokens, line 1: a token needs/),
  ]);
});

it.skipIf(lacksPrometheus)('lets Prometheus scrape each target over TLS, with a token', async () => {
  const query = encodeURIComponent('paceline_certificate_expiry_timestamp_seconds{job="paceline",use="api"}');
  const samples = await until(async () => {
    const answer = await fetch(`${prometheusUrl}/api/v1/query?query=${query}`).catch(() => undefined);
    const result = answer?.ok && (await answer.json()).data.result;
    return result?.length === 2 && result;
  });
  expect(samples[0].value[1] * 1000).toBeCloseTo(Date.parse(new X509Certificate(first.cert).validTo), -4);
  expect(await (await fetch(`${prometheusUrl}/api/v1/rules`)).text()).toContain('PacelineNoRecentBackup');
});

it('rotates a certificate, after a check beside the running scheduler', async () => {
  put('new-cert.pem', renewed.cert);
  put('new-key.pem', renewed.key);
  const { fingerprint256: fingerprint } = new X509Certificate(renewed.cert);
  const { stdout } = await sh(blocksOf('Rotate a certificate').join(''));
  expect(stdout).toContain(`Fingerprint=${fingerprint}`);
  expect(logs('reloaded').at(-1)).toMatchObject({ changed: ['tlsCert', 'tlsKey'], certificate: { fingerprint } });
});
