// Secrets through the real program: its commands, its routes, and everything that it writes or serves.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { gunzipSync, constants as zlib } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it, vi } from 'vitest';
import { ROUTES, type Route } from '@paceline/api';
import { startFakeMaster } from '@paceline/fake-master';
import { apiAt, startScheduler, until } from '@paceline/test-programs';
import { runSql, usePostgresServer } from '@paceline/testkit/postgres';
import { afterwards, fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { cliAt, service } from './cli/support.js';
import { follow, isAllReady } from './serve-support.js';

const [ADMIN, TEAM, READER] = ['admin', 'team', 'reader'].map((name) => `${name}-token-0123456789`);
const [KEY_1, KEY_2] = [1, 2].map(() => randomBytes(32).toString('hex'));
const USES = { secrets: [{ name: 'db', env: 'DB' }] };

const postgres = usePostgresServer();
afterAll(stopAll);

async function start({ store = undefined as string | undefined, keys = `k1:${KEY_1}\n`, args = [] as string[] } = {}) {
  const given: string[] = [];
  const behaviour = ({ secrets }) => void given.push(secrets.variables.get('DB'));
  const master = await startFakeMaster({ agents: 1, allocationIntervalMs: 20, behaviour });
  afterwards(() => master.close());
  const keysFile = fileWith(keys);
  const tokens = `ann:admin:${ADMIN},tom:team=eng:${TEAM},rob:read:${READER}`;
  const options = {
    master: master.url,
    store,
    token: ADMIN,
    env: { PACELINE_TOKENS: tokens },
    args: [...(keys ? ['--secret-keys-file', keysFile] : []), ...args],
  };
  const scheduler = await startScheduler(options);
  const cli = cliAt(scheduler.url, { PACELINE_TOKEN: ADMIN });
  async function set(input: string | Buffer, ...words: string[]) {
    const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue(Readable.from([Buffer.from(input)]) as never);
    return cli.run('secret', 'set', ...words).finally(() => stdin.mockRestore());
  }
  return { master, scheduler, options, cli, keysFile, given, set };
}

/** Plain, and as the base64 that does not depend on its neighbours, at each alignment. */
function formsOf(marker: string) {
  const base64 = (shift: number) => Buffer.from(' '.repeat(shift) + marker).toString('base64');
  return [marker, ...[0, 1, 2].map((shift) => base64(shift).slice(4, -4))];
}

function unpacked(bytes: Buffer) {
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  return (isGzip ? gunzipSync(bytes, { finishFlush: zlib.Z_SYNC_FLUSH }) : bytes).toString('latin1');
}

const filesIn = (dir: string) => readdirSync(dir).map((name) => unpacked(readFileSync(join(dir, name))));

async function rowsOf(url: string) {
  const tables = await runSql(url, 'SELECT schemaname, relname FROM pg_stat_user_tables');
  const all = tables.map(({ schemaname, relname }) => runSql(url, `SELECT * FROM "${schemaname}"."${relname}"`));
  return (await Promise.all(all))
    .flat()
    .flatMap(Object.values)
    .map((cell) => (Buffer.isBuffer(cell) ? cell.toString('latin1') : JSON.stringify(cell)));
}

describe.each([
  { name: 'SQLite', isSkipped: false, create: async () => undefined },
  { name: 'PostgreSQL', isSkipped: postgres.isSkipped, create: () => postgres.server().createDatabase() },
])('on $name', ({ isSkipped, create }) => {
  it.skipIf(isSkipped)('neither a value nor a key is in anything that is written or served', async () => {
    const [older, newer] = [1, 2].map(() => `marker${randomBytes(12).toString('hex')}`);
    const [store, traceDir] = [await create(), temporaryDir()];
    const args = ['--record', join(traceDir, 'trace.jsonl.gz'), '--log-level', 'debug'];
    const { master, scheduler, options, cli, keysFile, given, set } = await start({ store, args });
    const headers = { authorization: `Bearer ${ADMIN}` };
    const stream = await follow(`${scheduler.url}/v1/events`, headers);
    const answers: unknown[] = [await set(older, 'db')];
    await scheduler.submit(service('web', { ...USES, backoff: { initial: '1ms' } }));
    await scheduler.untilJob('web', isAllReady);
    answers.push(await set(newer, 'db'), await set(newer, 'db', '--pool', 'none'), await set('x', `db=${newer}`));
    for (const body of [newer, `{"value": ${newer}}`, { [newer]: newer }, { value: `${newer}\0` }])
      answers.push(await scheduler.request('PUT', '/v1/secrets/default/db', body));
    answers.push(await apiAt(scheduler.url, READER).request('PUT', '/v1/secrets/default/db', { value: newer }));
    expect(await cli.ok('status', 'web')).toContain('1 task with an older value');

    const standby = store && (await startScheduler({ ...options, args: [], waitUntilReady: false }));
    const disagreeing = async () =>
      (await cli.json('schedulers')).schedulers.filter((it) => it.settingsAgree === false);
    if (standby) await until(async () => JSON.stringify(await disagreeing()).includes('secretKeysFile'));
    const ofStandby = standby && (await standby.stop());

    writeFileSync(keysFile, `k2:${KEY_2}\nk1:${KEY_1}\n`);
    expect(await scheduler.reload()).toMatchObject({ changed: ['secretKeysFile'] });
    expect(await cli.ok('secret', 'rekey')).toBe('Sealed 1 secret with the key k2.');
    writeFileSync(keysFile, `k2:${KEY_2}\n`);
    await scheduler.reload();

    const [{ taskId }] = (await scheduler.get('/v1/jobs/web/tasks')).items;
    const quoted = [older, newer].flatMap((it) => [it, ...['', 'a', 'ab'].map((before) => btoa(`${before}${it}.`))]);
    master.faults.endTask({ taskId, message: `refused ${quoted.join(' ')}` });
    await scheduler.untilJob('web', (job) => job.lastFailure && isAllReady(job));
    expect(given).toEqual([older, newer]);
    await until(() => JSON.stringify(stream.events).includes('refused [secret]'));

    const paths = (Object.values(ROUTES) as Route[]).flatMap(({ method, path }) =>
      method === 'GET' && path !== '/v1/events'
        ? path.replace('pools/:name', 'pools/default').replace(':name', 'web')
        : [],
    );
    const served: Record<string, string> = {};
    for (const path of [...paths, '/v1/jobs/web/spec?showValues']) {
      const response = await fetch(scheduler.url + path, { headers });
      served[path] = unpacked(Buffer.from(await response.arrayBuffer()));
    }
    const state = await (await fetch(`${master.url}/state`)).text();
    const output = await scheduler.stop();
    const places = {
      ...served,
      state,
      answers: JSON.stringify(answers),
      events: JSON.stringify(stream.events),
      log: JSON.stringify([output, ofStandby]),
      trace: filesIn(traceDir).join(),
      store: (store ? await rowsOf(store) : filesIn(scheduler.dataDir!)).join(),
    };

    // Each place holds what a leak would have been beside.
    expect(places).toMatchObject({
      '/v1/backup': expect.stringContaining('refused [secret]'),
      '/v1/audit': expect.stringContaining('secret.rekey'),
      '/metrics': expect.stringContaining('paceline_secrets{key="k2",readable="true"} 1'),
      state: expect.stringContaining(taskId),
      log: expect.stringContaining('/v1/secrets/default/db'),
      trace: expect.stringContaining('web'),
      store: expect.stringContaining('refused [secret]'),
    });
    const needles = [older, newer, KEY_1, KEY_2].flatMap(formsOf);
    const leaks = Object.entries(places).filter(([, text]) => needles.some((needle) => text.includes(needle)));
    expect(leaks.map(([place]) => place)).toEqual([]);
  });
});

describe('the commands and routes', () => {
  let cluster: Awaited<ReturnType<typeof start>>;
  beforeAll(async () => {
    cluster = await start();
    await cluster.scheduler.send('POST', '/v1/pools', [{ name: 'eng' }, { name: 'eng.ml' }, { name: 'ops' }]);
  });

  it.each([
    ['drop one last line end', 'two\nlines\n\n', [], 'two\nlines\n'],
    ["drop what Windows' editors add", '\ufeffpässword \r\n', [], 'pässword '],
    ['keep everything with --exact', '\ufeffpem\n', ['--exact'], '\ufeffpem\n'],
    ['take 32 KiB, however JSON writes them', `${'\x01'.repeat(32_768)}\n`, [], '\x01'.repeat(32_768)],
  ])('%s', async (_what, input, flags, value) => {
    const { set, scheduler, given } = cluster;
    expect(await set(input, 'db', ...flags)).toMatchObject({ code: 0 });
    const name = `job-${given.length}`;
    await scheduler.submit(service(name, USES));
    await scheduler.untilJob(name, isAllReady);
    expect(given.at(-1)).toBe(value);
  });

  it.each([
    ['\n', ['bad'], 'is empty'],
    ['a\0b', ['bad'], 'NUL'],
    [Buffer.from('\ufeffpassword', 'utf16le'), ['bad'], 'not UTF-8'],
    ['é'.repeat(16_385), ['bad'], 'over 32 KiB'],
    ['x', ['bad', 'swordfish'], 'Give only a name'],
    ['x', ['bad', '--pool', 'eng'], 'such as eng.ml'],
  ])('refuse bad input (%#)', async (input, words, text) => {
    const { code, stderr } = await cluster.set(input, ...words);
    expect([code === 0, stderr.includes('swordfish'), stderr]).toEqual([false, false, expect.stringContaining(text)]);
    expect(await cluster.cli.ok('secrets', 'bad')).toBe('No secret matches.');
  });

  it('refuse a terminal, which would show the value', async () => {
    const stdin = vi.spyOn(process, 'stdin', 'get').mockReturnValue({ isTTY: true } as never);
    const refusal = await cluster.cli.run('secret', 'set', 'db').finally(() => stdin.mockRestore());
    expect(refusal).toMatchObject({ code: 2, stderr: expect.stringContaining('a terminal would show it') });
  });

  it('refuse a body that no variable could hold', async () => {
    const bodies = [
      { value: 'x'.repeat(32_769) },
      { value: '' },
      '{"value":"\\ud800"}',
      Buffer.from('{"value":"\xff"}', 'latin1'),
      undefined,
    ];
    const answers = await Promise.all(
      bodies.map((body) => cluster.scheduler.request('PUT', '/v1/secrets/ops/bad', body)),
    );
    expect(answers.map(({ status }) => status)).toEqual([413, 400, 400, 400, 400]);
  });

  it('list the jobs that use a secret, and delete it only without any', async () => {
    const { set, scheduler, cli } = cluster;
    await set('swordfish', 'db', '--pool', 'ops');
    await scheduler.submit(service('pager', { ...USES, pool: 'ops' }));
    expect(await cli.ok('secrets', '--pool', 'ops')).toMatch(/^ops +db +1 +k1 .* pager$/m);
    expect(await scheduler.request('DELETE', '/v1/secrets/ops/db')).toMatchObject({
      status: 409,
      body: { code: 'secret-in-use' },
    });
    await scheduler.submit(service('pager', { pool: 'ops', instances: 0 }));
    await scheduler.untilJob('pager', ({ status }) => status !== 'updating');
    expect(await cli.ok('secret', 'delete', 'db', '--pool', 'ops')).toBe('Deleted db from the pool ops.');
  });

  it('keep a team to its pools', async () => {
    const team = apiAt(cluster.scheduler.url, TEAM);
    const put = async (pool: string) => (await team.request('PUT', `/v1/secrets/${pool}/own`, { value: 'x' })).status;
    expect([await put('eng.ml'), await put('eng.ml'), await put('ops')]).toEqual([201, 200, 403]);
    expect((await team.get('/v1/secrets')).items).toMatchObject([{ pool: 'eng.ml', version: 2, actor: 'tom' }]);
    expect((await team.request('DELETE', '/v1/secrets/default/db')).status).toBe(403);
    expect((await team.request('POST', '/v1/secrets/rekey')).status).toBe(403);
  });

  it('set nothing without a key', async () => {
    const { scheduler } = await start({ keys: '' });
    const answer = await scheduler.request('PUT', '/v1/secrets/default/db', { value: 'x' });
    expect(answer).toMatchObject({ status: 409, body: { code: 'no-secret-key' } });
  });
});
