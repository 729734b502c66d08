// The audit trail and the list of preemptions, through the real program and on both stores.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { openStore } from '@paceline/store';
import { apiAt, startFakeMaster, startScheduler } from '@paceline/test-programs';
import { usePostgresServer } from '@paceline/testkit/postgres';
import { fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { SQLITE_WORKER_URL } from '../../src/paths.js';
import { cliAt, runInProcess, service } from './support.js';

const { isSkipped, server } = usePostgresServer();
const tokenOf = (name: string) => `${name}-0123456789abcdef0123456789abcdef`;
const TOKENS = ['ann:admin', 'eve:team=eng', 'sam:team=sales', 'rob:read'].map(
  (start) => `${start}:${tokenOf(start.slice(0, 3))}\n`,
);
const MARKER = 'marker-of-a-password';

const inWords = ({ items }) => items.map(({ actor, action, object }) => `${actor} ${action} ${object}`);

function preemption(id: number, job: string, pool: string, victim: object, outcome?: string) {
  const place = { agentId: 'a1', hostname: 'node\u001b[2J1' };
  const victims = [{ taskId: 'low-0-1', job: 'low', ...victim }];
  const entry = { kind: 'preemption', id, atMs: 0, job, instance: 0, pool, ...place, victims, outcome };
  return { type: 'log', entry: { ...entry, reason: 'reclaim' } };
}

afterAll(stopAll);

describe.for(['SQLite', 'PostgreSQL'])('on %s', (kind) => {
  if (kind === 'PostgreSQL' && isSkipped) return it.skip('needs a PostgreSQL server');
  let master, scheduler, place, config;
  const as = (name: string) => cliAt(scheduler.url, { PACELINE_TOKEN: tokenOf(name) });
  const start = async (where = place, waitUntilReady = true) => {
    const args = ['--tokens-file', fileWith(TOKENS.join('')), '--config', config];
    scheduler = await startScheduler({ master: master.url, ...where, args, token: tokenOf('ann'), waitUntilReady });
  };

  beforeAll(async () => {
    master = await startFakeMaster();
    config = fileWith('logLevel: info');
    place = kind === 'SQLite' ? { dataDir: join(temporaryDir(), 'data') } : { store: await server().createDatabase() };
    const store = await openStore(
      place.store ? { postgresUrl: place.store } : { ...place, workerFile: SQLITE_WORKER_URL },
    );
    await store.acquireLease('http://127.0.0.1:1');
    await store.commit([
      preemption(1, 'train', 'eng.ml', { pool: 'default' }, 'placed'),
      preemption(2, 'report', 'default', { pool: 'sales', job: 'leads' }),
    ]);
    await store.releaseLease();
    await store.close();

    await start();
    await as('ann').ok('pool', 'set', fileWith('- { name: eng, users: [root] }\n- name: eng.ml\n- name: sales'));
    await as('ann').ok('run', fileWith(JSON.stringify(service('web', { pool: 'eng.ml', env: { KEY: MARKER } }))));
    await as('eve').ok('scale', 'web', '2');
    await as('ann').ok('run', fileWith(JSON.stringify(service('shop', { pool: 'sales' }))));
    expect((await as('sam').run('stop', 'web')).code).toBe(1);
    await as('eve').ok('delete', 'web', '--wait');
    await scheduler.call('pauseLaunches');
  });

  const ALL = [
    'ann launches.pause cluster',
    'eve job.delete web',
    'ann job.create shop',
    'eve job.scale web',
    'ann job.create web',
    'ann pool.create sales',
    'ann pool.create eng.ml',
    'ann pool.create eng',
  ];

  it('tells who changed a job that is gone, from where, and nothing of its file', async () => {
    expect(await as('ann').ok('audit', 'web')).toMatch(
      /^[\d-]+T[\d:]+Z +eve +127\.0\.0\.1 +job\.scale +web +2 +eng\.ml +from 1 to 2 instances$/m,
    );
    const trail = await as('ann').json('audit');
    expect(inWords(trail)).toEqual(ALL);
    expect(JSON.stringify(trail)).not.toMatch(new RegExp(`${MARKER}|sleep`));
  });

  it('narrows and pages the trail', async () => {
    const list = async (...args: string[]) => inWords(await as('ann').json('audit', ...args));
    expect(await list('web', '--actor', 'ann')).toEqual(['ann job.create web']);
    expect(await list('--pool', 'sales')).toEqual(['ann job.create shop', 'ann pool.create sales']);
    const first = await as('ann').json('audit', '--limit', '3');
    expect([...inWords(first), ...(await list('--after', first.next))]).toEqual(ALL);
    expect(await as('ann').ok('audit', '--actor', 'nobody')).toBe('No changes are on record.');
    expect(await as('ann').run('audit', '--actor', '')).toMatchObject({ code: 2 });
    expect(await scheduler.request('GET', '/v1/audit?after=soon')).toMatchObject({ status: 400 });
    expect(await scheduler.request('GET', '/v1/audit?after=9999999999999999&job=%00')).toMatchObject({ status: 200 });
  });

  it('shows a team the records of its pools, and a read token none', async () => {
    expect(inWords(await as('eve').json('audit'))).toEqual(ALL.filter((record) => /web|eng/.test(record)));
    for (const filter of [['web'], ['--pool', 'eng'], ['--actor', 'eve']])
      expect((await as('sam').json('audit', ...filter)).items).toEqual([]);
    expect(scheduler.logs('audit')).toContainEqual(expect.objectContaining({ actor: 'eve', method: 'DELETE' }));
    const { status, body } = await apiAt(scheduler.url, tokenOf('rob')).request('GET', '/v1/audit');
    expect([status, body.code]).toEqual([403, 'forbidden']);
  });

  it('lists preemptions by either party, or by pool, to any token', async () => {
    const askers = async (name: string, ...args: string[]) =>
      (await as(name).json('preemptions', ...args)).items.map(({ job }) => job);
    expect(await askers('rob')).toEqual(['report', 'train']);
    expect(await askers('ann', 'leads')).toEqual(['report']);
    expect(await askers('eve')).toEqual(['report', 'train']);
    expect(await askers('eve', '--pool', 'sales')).toEqual(['report']);
    const text = await as('ann').ok('preemptions');
    expect(text).toMatch(/report +0 +default .* reclaim +waiting +low-0-1\n.* train .* placed/);
    expect(text).not.toContain('\u001b');
  });

  if (kind === 'PostgreSQL')
    it("holds a team to its pools through a standby's redirect", async () => {
      const args = ['--tokens-file', fileWith(TOKENS.join(''))];
      const standby = await startScheduler({
        master: master.url,
        ...place,
        args,
        token: tokenOf('sam'),
        waitUntilReady: false,
      });
      await standby.until(async () => (await standby.request('GET', '/v1/jobs')).status === 307);
      const through = (name: string) => cliAt(standby.url, { PACELINE_TOKEN: tokenOf(name) });
      await through('sam').ok('scale', 'shop', '0');
      expect((await through('eve').run('scale', 'shop', '2')).stderr).toContain('Job shop is in the pool sales');
      expect(inWords(await through('sam').json('audit', 'shop'))).toEqual([
        'sam job.scale shop',
        'ann job.create shop',
      ]);
    });

  it('keeps each change with its record through a kill amid changes and a backup, and prunes by age', async () => {
    const submissions = Array.from({ length: 100 }, (_, n) => scheduler.submit(service(`n${n}`, { instances: 0 })));
    const outcomes = Promise.allSettled(submissions);
    await submissions[10];
    await scheduler.stop('SIGKILL');
    await outcomes;
    await start();
    const jobs = (await as('ann').json('jobs', '--limit', '0')).items.map(({ name }) => name);
    const records = (await as('ann').json('audit', '--pool', 'default', '--limit', '0')).items.map(({ job }) => job);
    expect(records).toContain('n10');
    expect([...records, 'shop'].sort()).toEqual(jobs.sort());

    const trail = await as('ann').json('audit', '--limit', '0');
    const [file, dataDir] = [join(temporaryDir(), 'backup.jsonl.gz'), join(temporaryDir(), 'data')];
    await as('ann').ok('backup', file);
    expect(gunzipSync(readFileSync(file)).toString()).toContain('job.delete');
    await scheduler.stop();
    expect((await runInProcess(['restore', file, '--data-dir', dataDir])).code).toBe(0);
    for (let times = 0; times < 2; times++) await runInProcess(['framework', 'set-id', 'other', '--data-dir', dataDir]);
    await start({ dataDir }, false);
    await expect.poll(async () => (await scheduler.request('GET', '/v1/audit')).status).toBe(200);
    const [repair, ...older] = (await as('ann').json('audit', '--limit', '0')).items;
    expect(repair).toMatchObject({ action: 'framework.set-id', object: 'other', address: 'local' });
    expect(older).toEqual(trail.items);

    writeFileSync(config, 'logLevel: info\nauditMaxAge: 0');
    expect((await scheduler.reload()).changed).toEqual(['auditMaxAge']);
    await expect.poll(() => scheduler.logs('audit trail pruned')).toMatchObject([{ records: older.length + 3 }]);
    expect((await as('ann').json('audit')).items).toEqual([]);
  });
});
