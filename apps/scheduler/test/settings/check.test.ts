import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Keyring } from '@paceline/engine';
import { makeCertificates } from '@paceline/testkit/certificates';
import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { agreementOf } from '../../src/server/settings/agreement.js';
import { loadSettings } from '../../src/server/settings/load.js';
import { SETTINGS } from '../../src/server/settings/table.js';
import { runInProcess } from '../cli/support.js';

const { cert, key } = makeCertificates();
const check = (args, env = {}) => runInProcess(['serve', '--check', ...args], env);

it('prints each setting with its source, and no secret, and makes nothing', async () => {
  const dir = temporaryDir();
  for (const [name, text] of Object.entries({ cert, key, tokens: 'ops:admin:hunter2-hunter2-hunter2' }))
    fileWith(text, name, dir);
  const lines = ['master: zk://me:hunter2@127.0.0.1:1/mesos', 'tokensFile: tokens', 'tlsCert: cert', 'tlsKey: key'];
  const more = ['workers: 2', 'dataDir: data', 'controlSocket: run/s', 'record: trace', 'fleetHandler: off hunter2'];
  const config = fileWith([...lines, ...more].join('\n'), 'config', dir);
  const args = ['--config', config, '--workers', '3', '--principal', 'p'];
  const env = { PACELINE_MASTER_SECRET: 'hunter2', PACELINE_STORE: 'postgres://me:hunter2@127.0.0.1:1/p' };

  const [text, json] = [await check(args, env), await check([...args, '--json'], env)];
  expect([text.code, json.code]).toEqual([0, 0]);
  expect(JSON.stringify([text, json])).not.toContain('hunter2');
  expect(text.stdout).toMatch(/^workers +--workers +3$/m);
  expect(JSON.parse(json.stdout)).toMatchObject({
    ok: true,
    settings: {
      master: { value: 'zk://[hidden]@127.0.0.1:1/mesos', source: `${config}, line 1` },
      store: { value: 'postgres://[hidden]@127.0.0.1:1/p', source: 'PACELINE_STORE' },
      dataDir: { value: null, source: 'outranked by PACELINE_STORE' },
      tokensFile: { value: join(dir, 'tokens') },
      offerHold: { value: '2s', source: 'default' },
    },
    tokens: [{ name: 'ops', access: 'admin' }],
    certificates: [{ setting: 'tlsCert', subject: expect.stringContaining('DNS:localhost') }],
    secretVariables: ['PACELINE_MASTER_SECRET'],
  });
  expect((await check(args)).code).toBe(0);
  expect(readdirSync(dir).sort()).toEqual(['cert', 'config', 'key', 'tokens']);
});

it.each([
  ['store', 'postgres://me@corp:hunter2@db/p'],
  ['store', 'postgres://me:a@hunter2/?#@db/p'],
  ['store', 'postgres://me:hunter2?password=a@db/p'],
  ['store', 'postgres://db/p?password=a@hunter2'],
  ['store', 'postgres://db/p?user=me&%70assword=hunter2'],
  ['store', 'postgres://me:hunter2@db/p?sslpassword=hunter2'],
  ['master', 'm1:5050,http://me:hunter2,a@m2:5050'],
  ['master', 'password=hunter2'],
])('hides the password in the %s %s', (name, address) => {
  expect(SETTINGS[name].kind.redact(address)).not.toContain('hunter2');
});

it('names every fault at once', async () => {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 7 * 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  const args = ['--tokens-file', fileWith('ops:admin:short'), '--tls-cert', fileWith(cert), '--tls-key', fileWith(key)];
  const { code, stdout, stderr } = await check([...args, '--json'], { PACELINE_STORE: 'postgres://me:hunter2/@db/p' });
  expect(code).toBe(1);
  expect(stdout + stderr).not.toContain('hunter2');
  const problems = [/where Mesos is/, /store's URL/, /16 characters/, /expired on/].map((it) =>
    expect.stringMatching(it),
  );
  expect(JSON.parse(stdout)).toMatchObject({ ok: false, problems });
});

it('answers in JSON when the file itself is bad', async () => {
  const { code, stdout } = await check(['--json', '--config', fileWith('wokers: 2')]);
  expect([code, JSON.parse(stdout).problems]).toEqual([1, [expect.stringContaining('line 1: "wokers"')]]);
});

it('lets schedulers differ only in what describes one process', async () => {
  const of = async (flags) =>
    agreementOf({ settings: await loadSettings({ flags, env: {} }), secrets: { tokens: [], keyring: new Keyring() } });
  const first = await of({ master: 'a:1,b:1', offerHold: '60s' });
  expect(await of({ master: 'b:1,a:1', offerHold: '1m', listen: '9', tokensFile: 'x', held: 'true' })).toEqual(first);
  expect((await of({ master: 'a:1,b:1' })).settings.offerHold).not.toBe(first.settings.offerHold);
});
