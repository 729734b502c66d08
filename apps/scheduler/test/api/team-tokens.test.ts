import { writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { apiAt, startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { parseClientToken } from '../../src/common/token-text.js';
import { parseTokens } from '../../src/server/api/tokens.js';
import { service } from '../serve-support.js';

const [ADMIN, ENG, BOTH] = ['admin', 'eng', 'both'].map((name) => `${name}-token-0123456789`);
const TOKENS = `ops:admin:${ADMIN}\neng:team=eng:${ENG}\nboth:team=sales+eng.web:${BOTH}\n`;
const POOLS = [
  { name: 'eng', users: ['app', 'nobody'], roles: ['ml'], maxPriority: 5 },
  { name: 'eng.web' },
  { name: 'eng.infra', hostAccess: true },
  { name: 'eng.strict', users: ['app'] },
  { name: 'eng.locked', users: [] },
  { name: 'eng.root', users: ['root', 'nobody'] },
  { name: 'engine', users: ['nobody'] },
  { name: 'sales', users: ['nobody'] },
];
const job = (name: string, more = {}) => service(name, { pool: 'eng.web', instances: 0, ...more });
const docker = (more = {}) => ({ user: 'app', container: { image: 'alpine', ...more } });
const mount = (hostPath: string, containerPath = '/data') => docker({ volumes: [{ hostPath, containerPath }] });

let admin, eng, both, tokensFile;
beforeAll(async () => {
  tokensFile = fileWith(TOKENS);
  const args = ['--tokens-file', tokensFile, '--user', 'nobody', '--role', 'prod', '--role', '*', '--role', 'ml'];
  ({ scheduler: admin } = await startCluster({ args, token: ADMIN }));
  [eng, both] = [apiAt(admin.url, ENG), apiAt(admin.url, BOTH)];
  await admin.send('POST', '/v1/pools', POOLS);
});
afterAll(stopAll);

const put = (api, file, headers = {}) => api.request('PUT', `/v1/jobs/${file.name}`, file, headers);
const untilAvailable = (name: string) =>
  admin.until(async () => (await admin.get(`/v1/jobs/${name}/versions`)).items[0].result === 'available');
async function refusalOf(asking): Promise<string> {
  const { status, body } = await asking;
  expect([status, body.code], JSON.stringify(body)).toEqual([403, 'forbidden']);
  return body.detail;
}

describe("a team's entry", () => {
  it('is read however it is spaced, and a client takes the whole line', () => {
    const line = `ci : Team = web + eng.ml + web : "${ENG}"`;
    expect(parseTokens(`${line},ops:admin:${ADMIN}\r\n`, 'tokens')).toMatchObject([
      { name: 'ci', access: 'team', pools: ['eng.ml', 'web'] },
      { name: 'ops', access: 'admin' },
    ]);
    expect(parseClientToken(line, 'file')).toBe(ENG);
  });

  it.each([
    [`ci:team:${ENG}`, 'needs its pools'],
    [`ci:team=:${ENG}`, 'needs its pools'],
    [`ci:team:web:${ENG}`, 'needs its pools'],
    [`ci:team=web+:${ENG}`, 'pool number 2'],
    [`ci:team=eng.*:${ENG}`, 'needs no *'],
    [`ci:team=web,data:${ENG}`, 'put + between'],
    [`ci:team=${ENG}`, 'two colons'],
    [`ci:team=${ENG}!:web`, 'pool number 1'],
    [`ci:admin=web:${ENG}`, 'neither admin nor read'],
    [`ci:read:${ENG}ml:team=ml:${BOTH}`, 'runs into another entry'],
  ])('%s is refused with its place and no secret', (line, remedy) => {
    const parse = () => parseTokens(`# teams\n${line}`, 'tokens');
    expect(parse).toThrow('tokens, line 2: ');
    expect(parse).toThrow(remedy);
    expect(parse).not.toThrow('token-0123');
  });
});

describe("a team's pools", () => {
  it('are in its status', async () => {
    expect(await both.get('/v1/status')).toMatchObject({ access: 'team', pools: ['eng.web', 'sales'] });
    expect(await admin.get('/v1/status')).not.toHaveProperty('pools');
  });

  it.each(['engine', 'sales', 'missing', undefined])('do not include %s', async (pool) => {
    expect(await refusalOf(put(eng, job('stray', { pool })))).toContain('Set "pool" to one of those');
  });

  it("keep it from taking another team's job, even by repeating that team's request", async () => {
    const [file, headers] = [job('taken', { pool: 'sales' }), { 'idempotency-key': 'build-1' }];
    expect((await put(both, file, headers)).status).toBe(201);
    await refusalOf(put(eng, file, headers));
    expect(await refusalOf(put(eng, job('taken')))).toContain('Job taken is in the pool sales');
    expect((await eng.send('POST', '/v1/jobs/taken/plan', job('taken'))).summary).toContain('may not make this change');
  });

  it("tell it nothing of a guess at another team's secret", async () => {
    const file = (PASSWORD) => job('guessed', { pool: 'sales', env: { PASSWORD } });
    await admin.submit(file('right'));
    const plan = (guess) => eng.send('POST', '/v1/jobs/guessed/plan?showValues', file(guess));
    expect(await plan('wrong')).toEqual(await plan('right'));
  });

  it('must hold both ends of a move, and of a rollback', async () => {
    await both.submit(job('moved', { pool: 'sales' }));
    await both.submit(job('moved'));
    await refusalOf(put(eng, job('moved', { pool: 'sales' })));
    await refusalOf(eng.request('GET', '/v1/jobs/moved/rollback/plan?version=1'));
    await refusalOf(eng.request('POST', '/v1/jobs/moved/rollback', { version: 1 }));
    expect(await both.send('POST', '/v1/jobs/moved/rollback', { version: 1 })).toMatchObject({ pool: 'sales' });
  });

  it('must hold the version that a failed update would return to', async () => {
    const update = { minReady: '0s' };
    await admin.submit(job('handed', { pool: 'sales', instances: 1, update }));
    await untilAvailable('handed');
    await admin.submit(job('handed', { instances: 1, resources: { cpus: 999 }, update }));
    expect(await refusalOf(put(eng, job('handed')))).toContain('returns to if this update fails');
    expect((await put(eng, job('handed', { update: { autoRollback: false } }))).status).toBe(200);
  });
});

describe('what a pool allows', () => {
  const reaching = [
    ...['/etc', '..', '../x', 'a/../../x', './..', '..\\x'].map((path) => [mount(path), 'hostPath']),
    [{ container: { type: 'mesos', volumes: [{ hostPath: 'C:\\x', containerPath: '/x' }] } }, 'hostPath'],
    [{ container: { type: 'mesos', volumes: [{ hostPath: 'a', containerPath: '../../x' }] } }, 'containerPath'],
    [{ ...mount('data'), uris: ['https://example.com/app.tgz'] }, 'could be a link'],
    [{ container: { type: 'mesos', volumes: [{ hostPath: 'etc', containerPath: '/etc' }] } }, 'has no image'],
    [{ ...docker(), env: { LD_PRELOAD: 'a.so' } }, 'env sets LD_PRELOAD'],
    [{ container: { type: 'mesos', image: 'a' }, launchEnv: { PATH: 'instance' } }, 'launchEnv sets PATH'],
    [{ ...docker(), secrets: [{ name: 'a', env: 'LD_AUDIT' }] }, 'secrets sets LD_AUDIT'],
    [{ ...docker(), ports: [{ name: 'a', env: 'MESOS_DOCKER' }] }, 'ports sets MESOS_DOCKER'],
    [docker({ privileged: true }), 'privileged'],
    [docker({ parameters: [{ key: 'pid', value: 'host' }] }), 'parameters'],
    [docker({ image: '--privileged' }), 'container.image'],
    [docker({ network: 'user', networkName: 'container:other' }), 'networkName'],
    ...['/etc/shadow', 'shadow', 'file:///x', 'FILE:///x', 'file:/x', '/x/http://y/z', 'jar:file:///x'].map((uri) => [
      { uris: ['https://example.com/a', uri] },
      'uris[1]',
    ]),
    [{ uris: [{ uri: 'https://example.com/a', outputFile: 'a/../../b' }] }, 'outputFile'],
    [{ secrets: [{ reference: 'db', env: 'DB' }] }, 'secrets[0].reference'],
    [{ container: { type: 'mesos', image: 'a', pullConfig: { reference: 'login' } } }, 'pullConfig'],
  ];

  it.each(reaching)('needs hostAccess for %j, in an override too', async (task, key) => {
    expect(await refusalOf(put(eng, job('reach', task)))).toContain(key);
    expect(await refusalOf(put(eng, job('reach', { overrides: { '7-9': task } })))).toContain('overrides.7-9.');
    await eng.send('POST', '/v1/validate', job('reach', { ...task, pool: 'eng.infra' }));
  });

  it.each([
    [{ user: 'root' }, 'user is "root", and the pool\'s users are app, nobody'],
    [{ overrides: { 3: { user: 'root' } } }, 'overrides.3.user is "root"'],
    [{ env: { PATH: '.' }, overrides: { 1: docker() } }, 'overrides.1.env sets PATH'],
    [{ pool: 'eng.strict' }, 'user is left out, which means "nobody"'],
    [{ pool: 'eng.strict', user: 'app', overrides: { 0: { replace: ['user'] } } }, 'overrides.0.user is left out'],
    [{ pool: 'eng.locked', user: 'app' }, 'the pool lists no users'],
    [{ container: { image: 'alpine' } }, "Docker takes the image's"],
    [docker({ useImageUser: true }), 'useImageUser'],
    [{ ...docker({ parameters: [{ key: 'user', value: '0' }] }), pool: 'eng.infra' }, 'parameters set a user'],
    [{ role: 'prod' }, 'role is "prod", and the pool\'s roles are ml'],
    [{ priority: 6 }, "priority is 6, and the pool's maxPriority is 5"],
  ])('refuses %j in a submission, a plan and a validation', async (fields, fault) => {
    const file = job('bound', fields);
    expect(await refusalOf(put(eng, file))).toContain(fault);
    expect(await refusalOf(eng.request('POST', '/v1/jobs/bound/plan', file))).toContain(fault);
    expect(await refusalOf(eng.request('POST', '/v1/validate', file))).toContain(fault);
    await admin.send('POST', '/v1/jobs/bound/plan', file);
  });

  it.each([
    { priority: 5, role: 'ml', user: 'app' },
    mount('a/../data'),
    { env: { PATH: '/bin', LD_LIBRARY_PATH: 'lib' } },
    { ...docker(), env: { CLASSPATH: 'a', DOCKER_TAG: 'b' } },
    docker({ privileged: false, parameters: [] }),
    { uris: ['https://example.com/a.tgz', 'hdfs://nn/a', 's3a://bucket/a'] },
    { pool: 'eng.root', container: { image: 'alpine' } },
  ])('takes %j', async (fields) => {
    expect((await eng.submit(job('allowed', fields))).name).toBe('allowed');
  });

  it('keeps a job without a role off the roles that its pool may not use', async () => {
    expect((await eng.submit(job('roleless'))).spec.role).toBe('*');
    expect((await eng.send('POST', '/v1/jobs/roleless/plan', job('roleless'))).action).toBe('none');
    expect((await admin.submit(job('roleless'))).spec.role).toBeUndefined();
    await eng.submit(job('roleless'));
    expect(await refusalOf(eng.request('POST', '/v1/jobs/roleless/rollback', { version: 2 }))).toContain(
      'role is left',
    );
  });

  it("lets a team shrink and replace an admin's job, but launch no more of it", async () => {
    const post = (action: string, body?: object) => eng.request('POST', `/v1/jobs/rooted/${action}`, body);
    await admin.submit(job('rooted', { user: 'root', instances: 2, update: { minReady: '0s' } }));
    await untilAvailable('rooted');
    for (const action of ['restart', 'restart?instance=0', 'start']) await refusalOf(post(action));
    await refusalOf(post('scale', { instances: 3 }));
    await refusalOf(eng.request('GET', '/v1/jobs/rooted/scale/plan?instances=3'));
    await refusalOf(eng.request('GET', '/v1/jobs/rooted/restart/plan'));
    expect((await post('scale', { instances: 1 })).status).toBe(200);

    // This update cannot finish, and its automatic rollback would keep the count.
    const stuck = job('rooted', { instances: 1, resources: { cpus: 999 } });
    await eng.submit(stuck);
    expect(await refusalOf(post('scale', { instances: 50 }))).toContain('unfinished update');
    await refusalOf(put(eng, { ...stuck, instances: 50 }));
    await refusalOf(post('rollback'));
    expect((await post('stop')).status).toBe(200);
  });

  it("lets a team replace an admin's job by canary, but start no more of the old version", async () => {
    const update = { minReady: '0s', canary: 1 };
    await admin.submit(job('tried', { user: 'root', instances: 2, update }));
    await untilAvailable('tried');
    expect(await refusalOf(put(eng, job('tried', { instances: 50, update })))).toContain('unfinished update');
    await eng.submit(job('tried', { instances: 2, update }));
    await admin.untilJob('tried', ({ status }) => status === 'canary');
    expect((await eng.request('POST', '/v1/jobs/tried/promote')).status).toBe(200);
  });

  it("keeps a failing update from starting an admin's job again", async () => {
    await admin.submit(job('halted', { user: 'root', instances: 1, update: { minReady: '0s' } }));
    await untilAvailable('halted');
    await admin.send('POST', '/v1/jobs/halted/stop');
    expect(await refusalOf(put(eng, job('halted')))).toContain('Set update.autoRollback to false');
    expect((await put(eng, job('halted', { update: { autoRollback: false } }))).status).toBe(200);
  });
});

describe('a request that a team repeats under its key', () => {
  const key = { 'idempotency-key': 'build-9' };

  it("succeeds again, though the next rollback would be to an admin's version", async () => {
    const update = { minReady: '0s' };
    await eng.submit(job('undone', { instances: 1, update }));
    await untilAvailable('undone');
    await admin.submit(job('undone', { user: 'root', instances: 1, update }));
    await untilAvailable('undone');
    const rollBack = (api, headers = {}) => api.request('POST', '/v1/jobs/undone/rollback', undefined, headers);
    expect(await rollBack(eng, key)).toMatchObject({ status: 200, body: { version: 3 } });
    await untilAvailable('undone');
    await refusalOf(rollBack(eng));
    expect(await rollBack(eng, key)).toMatchObject({ status: 200, body: { version: 3 } });
    await admin.submit(job('undone', { pool: 'sales' }));
    await refusalOf(rollBack(eng, key));
  });

  it('succeeds again, though the pool has become stricter', async () => {
    const file = job('retried', { pool: 'eng.brief', priority: 5 });
    await admin.send('PUT', '/v1/pools/eng.brief', {});
    await put(eng, file, key);
    await admin.send('PUT', '/v1/pools/eng.brief', { maxPriority: 0 });
    expect(await put(eng, file, key)).toMatchObject({ status: 200, body: { action: 'none' } });
    await refusalOf(put(eng, file));
  });
});

it("tells a team how to name its secret's pool, and an admin that users take no wildcard", async () => {
  expect(await refusalOf(eng.request('PUT', '/v1/secrets/default/db', { value: 'a' }))).toContain('--pool');
  const { body } = await admin.request('PUT', '/v1/pools/open', { users: ['*'] });
  expect(body.problems).toMatchObject([{ path: 'users[0]', message: expect.stringContaining('no wildcard') }]);
});

it("takes a team's new pools at a reload", async () => {
  await eng.submit(job('reloaded'));
  writeFileSync(tokensFile, TOKENS.replace('team=eng:', 'team=sales:'));
  expect((await admin.call('reloadSettings')).tokens).toEqual({ added: ['eng:team=sales'], removed: ['eng:team=eng'] });
  await refusalOf(eng.request('POST', '/v1/jobs/reloaded/stop'));
});
