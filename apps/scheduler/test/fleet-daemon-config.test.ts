import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { configPath, daemonConfig, loadConfig } from '../src/fleet-daemon/config.js';
import { iniValue, parseIni } from '../src/fleet-daemon/ini.js';

// The expected values and refusals are those of configparser in Python 3.11.
describe('the INI reader', () => {
  it.each([
    ['an equals sign', 'a = 1', '1'],
    ['a colon', 'a: 1', '1'],
    ['the first delimiter', 'a: x=y:z', 'x=y:z'],
    ['a key in upper case', 'A=Mixed', 'Mixed'],
    ['comment lines', '# a = 0\n  ; a = 0\na = 1', '1'],
    ['# and ; within a value', 'a = 1 # one ; two', '1 # one ; two'],
    ['quotes', 'a = "1"', '"1"'],
    ['an empty value', 'a =', ''],
    ['continued lines', 'a = 1\n  b = 2\n\n# note\n\t3\n\n', '1\nb = 2\n\n3'],
    ['keys that are all indented', '  b = 2\n  a = 1\n  c = 3', '1'],
    ['CRLF and CR', 'b = 2\ra = 1\r\nc = 3\r\n', '1'],
    ['a default', '[DEFAULT]\na = 1', '1'],
    ['an overridden default', 'a = 2\n[DEFAULT]\na = 1', '2'],
    ['references', 'a = %(B)s%%\nb = 2%(c)s\n[DEFAULT]\nc = 3', '23%'],
    ['a lone % in a value that is not used', 'a = 1\nb = 5%', '1'],
    ['another section', '[S] text\na = 1', undefined],
    ['__proto__ as a key', 'a = %(__proto__)s\n__proto__ = 1', '1'],
  ])('reads %s', (_name, body, value) => {
    expect(iniValue(parseIni(`[s]\n${body}`), 's', 'a')).toBe(value);
  });

  it.each([
    ['a = 1', 'Line 1 comes before any [section]'],
    ['[s]\n\nsecret', 'Line 3 is not "key = value"'],
    ['[s]\n= 1', 'Line 2 is not "key = value"'],
    ['[s]\na = 1\nA = 2', 'Line 3 sets a again'],
    ['[s]\n[s]', 'Line 2 opens [s] again'],
    ['[s]\na = 5%', 'Write %%'],
    ['[s]\na = %(b)s', '%(b)s, which is not set'],
    ['[s]\na = %(a)s', 'loop'],
  ])('refuses %j', (text, message) => {
    expect(() => iniValue(parseIni(text), 's', 'a')).toThrow(message);
  });
});

describe('the configuration', () => {
  const folder = mkdtempSync(join(tmpdir(), 'fleet-config-'));
  const path = join(folder, 'daemon.conf');
  afterAll(() => rmSync(folder, { recursive: true }));

  const required = {
    region: 'eu-west-1',
    cluster_name: 'café',
    dynamodb_table: 'parallelcluster-lab',
    computefleet_status_path: '/shared/status.json',
    update_event_command: 'power',
  };
  const ini = (keys) => ['[clusterstatusmgtd]', ...Object.entries(keys).map((pair) => pair.join(' = '))].join('\n');
  const load = (content, commandFlag = undefined) => {
    writeFileSync(path, content);
    return loadConfig(path, (file) => daemonConfig(file, commandFlag));
  };

  it.each([
    ['plain', ini(required)],
    ['with a BOM and CRLF', `\ufeff${ini(required).replaceAll('\n', '\r\n')}`],
    ['as UTF-16', Buffer.from(`\ufeff${ini(required)}`, 'utf16le')],
    ['with colons and capitals', ini(required).replace(/^(\w+) =/gm, (_all, key) => `${key.toUpperCase()}:`)],
    ['with comments after values', ini(required).replace(/^(?!\[|update).+/gm, '$&  # 100% checked')],
    ['with a comment after a semicolon', ini({ ...required, region: 'eu-west-1\t; checked', proxy: '# none' })],
    ['with a Python logging file', ini({ ...required, logging_config: '/absent/logging.conf', proxy: 'NONE' })],
  ])('has its defaults when saved %s', async (_name, content) => {
    expect(await load(content)).toEqual({
      store: { table: 'parallelcluster-lab', region: 'eu-west-1', retries: 5, proxy: undefined },
      clusterName: 'café',
      statusFilePath: '/shared/status.json',
      loopTimeMs: 60_000,
      command: 'power',
      commandTimeoutMs: 900_000,
      logLevel: 'info',
      unknownKeys: [],
    });
  });

  it('takes each optional key, and lists those that it does not know', async () => {
    const optional = { loop_time: 30, boto3_retry: 0, proxy: 'squid:3128', update_event_timeout_minutes: 2 };
    expect(await load(ini({ ...required, ...optional, log_level: 'WARNING', looptime: 1 }))).toMatchObject({
      store: { retries: 0, proxy: 'http://squid:3128' },
      loopTimeMs: 30_000,
      commandTimeoutMs: 120_000,
      logLevel: 'warn',
      unknownKeys: ['looptime'],
    });
  });

  it('leaves # and ; in a command to the shell', async () => {
    const keys = { region: 'us-gov-west-1 # ours', first: 'a ; b', update_event_command: '%(first)s %(region)s " #1"' };
    expect((await load(ini({ ...required, ...keys }))).command).toBe('a ; b us-gov-west-1 " #1"');
  });

  it.each([
    ['latin1', 'Line 3 is not UTF-8 text'],
    ['utf16le', 'may be UTF-16'],
  ])('names the encoding of a file in %s without a mark', async (encoding, message) => {
    await expect(load(Buffer.from(ini(required), encoding))).rejects.toThrow(message);
  });

  it('takes a duration in place of a bare number', async () => {
    const config = await load(ini({ ...required, loop_time: '500ms', update_event_timeout_minutes: '1h30m' }));
    expect(config).toMatchObject({ loopTimeMs: 500, commandTimeoutMs: 5_400_000 });
  });

  it.each(Object.keys(required))('names the file and %s when that is missing', async (key) => {
    const rest = Object.fromEntries(Object.entries(required).filter(([name]) => name !== key));
    await expect(load(ini(rest))).rejects.toThrow(new RegExp(`daemon.conf: .*${key}`));
  });

  it('prefers the handler flag, and then needs no command in the file', async () => {
    expect((await load(ini(required), 'flag')).command).toBe('flag');
    expect((await load(ini({ ...required, update_event_command: '' }), 'flag')).command).toBe('flag');
  });

  it.each([
    [{ loop_time: 0 }, 'loop_time is "0". Give seconds above 0'],
    [{ loop_time: '60#seconds' }, 'Line 7: loop_time is "60#seconds". Give seconds'],
    [{ region: 'eu-west-1// checked' }, 'Line 2: region is'],
    [{ region: 'eu-west-1a' }, /Line 2: region is "eu-west-1a".*zone's letter/],
    [{ region: 'EU-WEST-1' }, /Line 2: region .* lower case/],
    [{ region: 'eu–west–1' }, 'Line 2: region is'],
    [{ dynamodb_table: 'my table' }, 'Line 4: dynamodb_table is "my table"'],
    [{ dynamodb_table: 'ab' }, /Line 4: .*3 to 255/],
    [{ computefleet_status_path: '"/s.json"' }, 'Line 5: computefleet_status_path is in quotes'],
    [{ update_event_timeout_minutes: 99_999 }, 'up to a week'],
    [{ boto3_retry: -1 }, 'boto3_retry is "-1"'],
    [{ log_level: 'loud' }, 'Give one of trace'],
    [{ proxy: 'socks5://ops:hunter2@squid' }, /conf: Line 7: proxy must be NONE or a URL such as [^@]*$/],
    [{ computefleet_status_path: '/s.json\n  loop_time = 5' }, 'Remove the indent'],
    [{ padding: 'x'.repeat(2 ** 20) }, 'daemon.conf: it is over the limit of 1 MiB'],
  ])('says what is wrong with bad values (%#)', async (keys, message) => {
    await expect(load(ini({ ...required, ...keys }))).rejects.toThrow(message);
  });

  it('names a missing section', async () => {
    await expect(load('[ClusterStatusMgtd]')).rejects.toThrow('no section [clusterstatusmgtd]');
  });

  it('is found by the flag, then CONFIG_FILE, then the usual path', () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    vi.stubEnv('CONFIG_FILE', 'env.conf');
    expect([configPath('flag.conf'), configPath(undefined)]).toEqual(['flag.conf', 'env.conf']);
    vi.stubEnv('CONFIG_FILE', undefined);
    expect(configPath(undefined)).toBe('/etc/parallelcluster/clusterstatusmgtd.conf');
  });
});
