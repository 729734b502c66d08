import { join } from 'node:path';
import { ENGINE_SETTINGS } from '@paceline/engine/settings';
import { PLANNER_SETTINGS } from '@paceline/planner/settings';
import { Command } from 'commander';
import { describe, expect, it } from 'vitest';
import { makeCertificates } from '@paceline/testkit/certificates';
import { fileWith } from '@paceline/testkit/temporary';
import { checkReload } from '../../src/server/settings/reload-checks.js';
import { addSettingFlags } from '../../src/server/settings/flags.js';
import { loadSettings } from '../../src/server/settings/load.js';
import { changeSettings } from '../../src/server/settings/resolve.js';
import { loadApiSecrets, loadPeerSecrets } from '../../src/server/settings/secrets.js';
import { SETTING_NAMES, SETTINGS } from '../../src/server/settings/table.js';

function load({ args = [], env = {}, file = undefined }) {
  const flags = addSettingFlags(new Command()).parse(args, { from: 'user' }).opts();
  return loadSettings({ flags: { ...flags, config: file === undefined ? undefined : fileWith(file) }, env });
}

describe('settings', () => {
  it("includes the planner's and the engine's, and gives no name to two rows", async () => {
    for (const [name, row] of [PLANNER_SETTINGS, ENGINE_SETTINGS].flatMap(Object.entries))
      expect(SETTINGS[name], name).toBe(row);
    expect(Object.keys(await load({}))).toHaveLength(SETTING_NAMES.length);
  });

  it('reads durations and sizes as a job file does', async () => {
    const args = ['--maintenance-lead', '1h30m', '--history-max-age', '1w', '--record-max-size', '2'];
    expect(await load({ args })).toMatchObject({
      maintenanceLeadMs: 5_400_000,
      historyMaxAgeMs: 604_800_000,
      recordMaxSizeBytes: 2 ** 21,
    });
  });

  it('takes a flag over a variable, and a variable over the file', async () => {
    const settings = await load({
      args: ['--workers', '3'],
      env: { PACELINE_WORKERS: '4', PACELINE_OFFER_HOLD: '5s', PACELINE_LOG_LEVEL: '' },
      file: 'workers: 5.0\nofferHold: 6s\nlogLevel: warn',
    });
    expect(settings).toMatchObject({ workers: 3, offerHoldMs: 5000, logLevel: 'warn', failoverTimeoutMs: 604_800_000 });
  });

  it('reads a list from repeated flags, commas or a sequence', async () => {
    expect((await load({ args: ['--role', 'a,b', '--role', 'eng/web'] })).roles).toEqual(['a', 'b', 'eng/web']);
    expect((await load({ env: { PACELINE_ROLE: 'a, b, a' } })).roles).toEqual(['a', 'b']);
    expect(await load({ file: 'role: [a, "*"]\nmaster:\n  - m1:5050\n  - m2:5050' })).toMatchObject({
      roles: ['a', '*'],
      master: 'm1:5050,m2:5050',
    });
  });

  it('reads a switch from a bare flag or a word', async () => {
    expect((await load({ args: ['--allow-anonymous'] })).allowAnonymous).toBe(true);
    expect((await load({ env: { PACELINE_ALLOW_ANONYMOUS: 'No' }, file: 'allowAnonymous: true' })).allowAnonymous).toBe(
      false,
    );
  });

  const clean = 'frameworkName: 1.10\nofferHold: 3s\nlogLevel: warn\n';
  it.each([
    ['a byte order mark and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['CR line ends', clean.replaceAll('\n', '\r')],
    ['UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['JSON with tabs', '{\n\t"frameworkName": "1.10",\n\t"offerHold": "3s",\n\t"logLevel": "warn"\n}'],
    ['other spellings', 'framework-name: 1.10\nOFFER_HOLD: 3s\nLogLevel: WARN'],
    ['comments and keys without values', `---\n# Ours\n\n${clean}role:\nuser: ~\n`],
  ])('reads a file with %s as a clean one', async (_name, file) => {
    expect(await load({ file })).toEqual({
      ...(await load({})),
      frameworkName: '1.10',
      offerHoldMs: 3000,
      logLevel: 'warn',
    });
  });

  it('reads a file of comments as no settings', async () => {
    expect(await load({ file: '# workers: 2\n' })).toEqual(await load({}));
  });

  it('finds the file by a variable, and paths relative to it', async () => {
    const file = fileWith('dataDir: state');
    const { dataDir } = await loadSettings({ flags: {}, env: { PACELINE_CONFIG: file } });
    expect(dataDir).toBe(join(file, '../state'));
  });

  it("lets a flag's data directory outrank the file's database", async () => {
    expect((await load({ args: ['--data-dir', 'x'], file: 'store: postgres://db/p' })).store).toBeUndefined();
    expect((await load({ args: ['--store', 'postgres://db/p'], file: 'dataDir: x' })).store).toBe('postgres://db/p');
  });

  it.each([
    [{ file: '\nwokers: 2' }, /line 2: "wokers" is not a setting. Did you mean workers\?/],
    [{ file: 'colour: red' }, /"colour" is not a setting. "paceline serve --help"/],
    [{ file: 'data-dir: a\ndataDir: b' }, /line 2: dataDir is set twice/],
    [{ file: 'offerHold: 5' }, /line 1, offerHold: Give a duration with a unit/],
    [{ file: 'listen: { port: 1 }' }, /listen takes one plain value/],
    [{ file: 'workers: 1\nrole: [a' }, /line 2, column \d+: This is not valid YAML/],
    [{ file: 'role: *' }, /line 1, column 7: /],
    [{ file: 'user: a\nworkers:\u00a02\nlogLevel: warn' }, /line 2, .*no-break space/],
    [{ file: Buffer.from('user: andré', 'latin1') }, /line 1, .*not UTF-8/],
    [{ file: '{ store:postgres://me:hunter2@db/p }' }, /line 1: write a colon and a space after store\.$/],
    [{ file: 'tokensFile: ops:admin:0123456789abcdef' }, /tokensFile: Give a path here, and not the secret itself\.$/],
    [{ file: 'master = http://m:5050' }, /must hold settings by name/],
    [{ file: 'workers: 1\n---\nworkers: 2' }, /line 3: a second document/],
    [{ file: `user: ${'['.repeat(100_000)}` }, /nested more than/],
    [{ file: '#'.repeat(1024 * 1024 + 1) }, /the file of --config: it is over the limit of 1 MiB/],
    [{ env: { PACELINE_WORKERS: '65' } }, /PACELINE_WORKERS: Give a whole number from 0 to 64/],
    [{ args: ['--workers', '1'], file: 'workers: many' }, /workers: Give a whole number/],
    [{ args: ['--role', 'a b', '--lease', '1ms'] }, /--role: Give \* or a Mesos role.*\n--lease: Give a duration from/],
    [{ args: ['--data-dir', ''] }, /--data-dir: It is empty/],
    [{ args: ['--data-dir', 'x', '--store', 'postgres://db/p'] }, /--data-dir and --store name two stores/],
    [{ args: ['--advertise-url', 'https://a.example/path'] }, /URL with no path/],
    [{ args: ['--confirm-above-share', '40'] }, /from 0 to 1/],
  ])('names the place and the remedy of fault %#', async (sources, message) => {
    await expect(load(sources)).rejects.toThrow(message);
  });

  it.each(['store: mysql://me:hunter2@db/p', 'store: "postgres://me:hunter2@db/p'])(
    'quotes no password',
    async (file) => {
      const { message } = await load({ file }).catch((error) => error);
      expect(message).toMatch(/line 1/);
      expect(message).not.toContain('hunter2');
    },
  );

  it.each([
    ['store', 'postgres://me:hunter2@db/p'],
    ['store', 'postgresql://:hunter2@/p?host=/run/postgresql'],
    ['store', 'postgres://me@corp:hunter2@db/p'],
    ['store', 'postgres://me:hunter2/?#@db/p'],
    ['store', 'postgres://me:12?hunter2=@db/p'],
    ['store', 'postgres://db/p?password=hunter2'],
    ['store', 'postgres://db/p?user=me&%70assword=hunter2'],
    ['store', 'postgres://db/p?sslmode=require&sslpassword=hunter2'],
    ['master', 'zk://me:hunter2@zk1:2181,zk2:2181/mesos'],
    ['master', 'm1:5050,http://me:hunter2@m2:5050'],
  ])('refuses --%s %s, and takes it from a variable or the file', async (name, address) => {
    const variable = `PACELINE_${name.toUpperCase()}`;
    for (const more of [[], [`--${name}`, 'postgres://db/p']]) {
      const { message, exitCode } = await load({ args: [`--${name}`, address, ...more] }).catch((error) => error);
      expect([exitCode, message]).toEqual([2, expect.stringContaining(variable)]);
      expect(message).not.toContain('hunter2');
    }
    expect((await load({ env: { [variable]: address } }))[name]).toBe(address);
    expect((await load({ file: { [name]: address } }))[name]).toBe(address);
  });

  it.each([
    'postgres://me@db:5432/p',
    'postgres://me:@db/p',
    'postgres://me@[::1]:5432/password',
    'postgres://db:5432/p?user=me@example.com&sslmode=verify-full',
  ])('takes --store %s, which holds no password', async (url) => {
    expect((await load({ args: ['--store', url] })).store).toBe(url);
  });

  it('passes on the labels of the reservations that it may use', async () => {
    const args = ['--use-reservation-label', 'owner=paceline', '--use-reservation-label', 'shared'];
    expect((await load({ args })).reservationLabels).toEqual(['owner=paceline', 'shared']);
    await expect(load({ file: 'useReservationLabel: =x' })).rejects.toThrow(/KEY or KEY=VALUE/);
  });

  it('keeps what needs a restart when it takes the rest', async () => {
    const wanted = await load({ file: 'workers: 9\nofferHold: 7s\ntlsCert: c\ntlsKey: k' });
    expect(changeSettings(await load({}), wanted)).toEqual({
      settings: await load({ file: 'offerHold: 7s' }),
      changed: ['offerHold'],
      needRestart: ['tlsCert', 'tlsKey', 'workers'],
    });
  });
});

describe('secrets', () => {
  const api = async (args, env = {}) => loadApiSecrets(await load({ args }), env);
  const mesos = async (args, env = {}) => loadPeerSecrets('master', await load({ args }), env);
  const PACELINE_TOKENS = 'ann:admin:0123456789abcdef';

  it.each(['127.0.0.1:1', '127.8.0.1:1', '[::1]:1', 'localhost:1'])('needs no tokens on %s', async (address) => {
    expect((await api(['--listen', address])).tokens).toEqual([]);
  });

  it.each(['0.0.0.0:1', '[::]:1', '192.0.2.1:1', '127.example.com:1'])(
    'needs tokens or consent on %s',
    async (address) => {
      await expect(api(['--listen', address])).rejects.toThrow(/--tokens-file.*--allow-anonymous/);
      expect((await api(['--listen', address], { PACELINE_TOKENS })).tokens).toHaveLength(1);
      expect((await api(['--listen', address, '--allow-anonymous'])).tokens).toEqual([]);
    },
  );

  it('needs tokens or consent for an advertised address beyond loopback', async () => {
    const args = ['--advertise-url', 'https://paceline.example'];
    await expect(api(args)).rejects.toThrow(/paceline.example.*--tokens-file/);
    expect((await api(args, { PACELINE_TOKENS })).tokens).toHaveLength(1);
    expect((await api([...args, '--allow-anonymous'])).tokens).toEqual([]);
    expect((await api(['--advertise-url', 'http://[::1]:1'])).tokens).toEqual([]);
  });

  it('judges the dates of a new certificate on a reload, and not those of the one in use', async () => {
    const settings = await load({});
    const [current, next] = [1, 2].map(() => ({ settings, secrets: { tokens: [], tls: makeCertificates() } }));
    const weekMs = 7 * 86_400_000;
    expect(() => checkReload(current, next, Date.now() + weekMs)).toThrow(/expired on/);
    expect(() => checkReload(current, next, Date.now() - weekMs)).toThrow(/not valid until/);
    expect(() => checkReload(current, current, Date.now() + weekMs)).not.toThrow();
  });

  it("reads the agents' own secret, for their own principal or the framework's", async () => {
    const agents = async (args, env = {}) => (await loadPeerSecrets('agent', await load({ args }), env)).credentials;
    const file = ['--agent-secret-file', fileWith('s4\n')];
    expect(await agents(['--principal', 'p', ...file])).toEqual({ principal: 'p', secret: 's4' });
    expect(await agents(['--principal', 'p', '--agent-principal', 'a', ...file])).toMatchObject({ principal: 'a' });
    await expect(agents(file)).rejects.toThrow(/Give --agent-principal/);
    await expect(agents(['--agent-principal', 'a'])).rejects.toThrow(/needs its secret/);
  });

  it('reads tokens from a file as people save it', async () => {
    const file = fileWith(`\ufeff# Operators\r\n${PACELINE_TOKENS} # on call\r\n\r\nbot : READ : fedcba9876543210\r\n`);
    expect((await api(['--tokens-file', file])).tokens).toMatchObject([
      { name: 'ann', access: 'admin' },
      { name: 'bot', access: 'read' },
    ]);
  });

  it.each([
    ['# none', /holds no token/],
    ['\nsecret-secret-secret', /line 2: write NAME:admin:TOKEN/],
    ['ann:admin:secret', /needs 16 characters/],
    ['ann:admin:secret-secret-secret\nbob:read:secret-secret-secret', /line 2: this token is listed twice/],
  ])('refuses bad tokens without quoting them', async (text, expected) => {
    const { message } = await api(['--tokens-file', fileWith(text)]).catch((error) => error);
    expect(message).toMatch(expected);
    expect(message).not.toContain('secret');
  });

  it('refuses a certificate without its own key', async () => {
    const cert = fileWith(makeCertificates().cert);
    await expect(api(['--tls-cert', cert])).rejects.toThrow(/both --tls-cert and --tls-key/);
    for (const key of [makeCertificates().key, '']) {
      await expect(api(['--tls-cert', cert, '--tls-key', fileWith(key)])).rejects.toThrow(/and its own key/);
    }
  });

  it('takes a client certificate only with its own key', async () => {
    const { cert, key } = makeCertificates();
    const flags = ['--master-cert', fileWith(cert), '--master-key'];
    expect(await mesos([...flags, fileWith(key)])).toEqual({ clientCertificate: { cert, key } });
    await expect(mesos(flags.slice(0, 2))).rejects.toThrow(/both --master-cert and --master-key/);
    await expect(mesos([...flags, fileWith(makeCertificates().key)])).rejects.toThrow(/and its own key/);
  });

  it("reads the master's secret from a file or a variable", async () => {
    const expected = { credentials: { principal: 'p', secret: 's3' } };
    expect(await mesos(['--principal', 'p', '--master-secret-file', fileWith('\ufeffs3\r\n')])).toEqual(expected);
    expect(await mesos(['--principal', 'p'], { PACELINE_MASTER_SECRET: 's3' })).toEqual(expected);
    await expect(mesos([], { PACELINE_MASTER_SECRET: 's3' })).rejects.toThrow(/--principal/);
    await expect(mesos(['--master-ca', fileWith('hello')])).rejects.toThrow(/holds no PEM certificate/);
  });
});
