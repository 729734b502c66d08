import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { taskSpecOf, upgradeSpec } from '@paceline/jobspec';
import { RECORD_KINDS } from '@paceline/planner';
import { describe, expect, it } from 'vitest';
import { runSql } from '@paceline/testkit/postgres';
import { parseBackup, RELEASED_BACKUPS, releasedDatabase, releasedDataDir } from '@paceline/testkit/release';
import { encodeLaunch, encodeStatus } from '../src/task-text.js';
import { audit, FIRST_RUN, launches, RUNNING, runsFrom, statuses, succeeded, task } from './records.js';
import { lead, open, runIn, usePostgres, useSqlite } from './stores.js';

const [sqlite, postgres] = [useSqlite(), usePostgres()];
const releasedSqlite = async () => ({ ...(await sqlite.newLocation()), dataDir: releasedDataDir() });
const releasedPostgres = async () => {
  const location = await postgres.newLocation();
  await releasedDatabase(location.postgresUrl);
  return location;
};
const backupOf = async (store) => parseBackup(await buffer(store.backup()));

for (const [{ name, isSkipped, newLocation }, releasedLocation] of [
  [sqlite, releasedSqlite],
  [postgres, releasedPostgres],
]) {
  describe.skipIf(isSkipped)(`${name} of release 0.1.0`, () => {
    const released = parseBackup(readFileSync(RELEASED_BACKUPS[name]));
    const versions = released.versions.map((version) => ({ ...version, spec: upgradeSpec(version.spec) }));
    const upgraded = { ...released, format: 2, versions };

    it('is read and backed up as it is, in its own format, until somebody leads', async () => {
      const store = await open(await releasedLocation());
      expect((await store.load()).jobs).toHaveLength(5);
      await expect(store.restore(createReadStream(RELEASED_BACKUPS[name]))).rejects.toThrow(/is not empty/);
      expect(await backupOf(store)).toEqual({ ...released, format: 1 });
    });

    it('is migrated whole, and only once', async () => {
      const store = await lead(await releasedLocation());
      expect(await backupOf(store)).toEqual(upgraded);
      const literal = { ...versions[0], spec: { ...versions[0].spec, killGracePeriod: '0s' } };
      await store.commit([{ type: 'version', record: literal }]);
      await store.acquireLease('http://leader');
      expect((await store.load()).versions[0]).toEqual(literal);
    });

    it('has an empty log, which takes entries once somebody leads', async () => {
      const store = await open(await releasedLocation());
      const query = { kind: 'audit', pool: 'eng', limit: 10 };
      expect([await store.listLog(query), await store.pruneLog({ maxAgeMs: 0 })]).toEqual([[], 0]);
      await store.acquireLease('http://leader');
      await store.commit([audit(1)]);
      expect(await store.listLog(query)).toEqual([audit(1).entry]);
      expect(store.problem).toBeUndefined();
    });

    it('finds each record under the key that the release gave it', async () => {
      const store = await lead(await releasedLocation());
      const before = await store.load();
      for (const [type, { loadedAs }] of Object.entries(RECORD_KINDS)) {
        await store.commit([before[loadedAs] ?? []].flat().map((record) => ({ type, record })));
      }
      expect(await backupOf(store)).toEqual(upgraded);
    });

    it('keeps the meaning of the keys that have a new one', async () => {
      const loaded = (await (await lead(await releasedLocation())).load()).versions;
      const specsOf = (job) => loaded.map(({ spec }) => spec).filter((spec) => spec.name === job);
      expect([specsOf('db').length, specsOf('zeros').length]).toEqual([2, 2]);
      for (const spec of specsOf('db')) {
        expect([0, 1, 2].map((instance) => taskSpecOf(spec, instance).container)).toMatchObject([
          { image: 'db:2', useImageUser: true },
          { image: 'db:1', useImageUser: true, volumes: [{ hostPath: '/srv/db' }] },
          { image: 'db:1', useImageUser: true, volumes: [{ hostPath: '/srv/db' }] },
        ]);
        expect(taskSpecOf(spec, 0).container.volumes ?? []).toEqual([]);
      }
      for (const { healthCheck, killGracePeriod } of specsOf('zeros')) {
        expect([healthCheck, killGracePeriod]).toEqual([{ command: 'true' }, '30s']);
      }
    });

    it('has a backup that is restored whole, with the same rewriting', async () => {
      const store = await open(await newLocation());
      await store.restore(createReadStream(RELEASED_BACKUPS[name]));
      expect(await backupOf(store)).toEqual({ ...upgraded, scheduler: { ...released.scheduler, restore: 'waiting' } });
    });

    it('may have given runs to a second task, and is then read, backed up and restored with its live tasks', async () => {
      const location = await newLocation();
      const first = await lead(location, [
        launches(runsFrom(0, 10), {}, RUNNING),
        statuses(runsFrom(1, 9), succeeded()),
      ]);
      await first.releaseLease();
      await first.close();
      const again = runsFrom(5, 3).map((run) => task(run, { jobId: 2, job: 'db' }));
      const live = again.map(({ run }, slot) => `(${run}, ${slot}, '${encodeStatus(RUNNING)}')`);
      await runIn(
        location,
        `INSERT INTO launches VALUES (${FIRST_RUN + 5}, ${FIRST_RUN + 7}, 2, 5, 7, '${encodeLaunch(again[0], again)}');
         INSERT INTO live (run, slot, status) VALUES ${live.join()}`,
      );
      const named = (tasks) => tasks.map(({ job, run }) => `${job}${run - FIRST_RUN}`).join(' ');
      const store = await lead(location, [statuses(runsFrom(0, 1), RUNNING)]);
      expect(named((await store.load()).tasks)).toBe('web0 db5 db6 db7');
      expect(named(await store.listTasks({ jobId: 1, ended: false, limit: 100 }))).toBe('web0');

      await store.commit([statuses(runsFrom(6, 1), succeeded(4000))]);
      const restored = await open(await newLocation());
      await restored.restore(Readable.from([await buffer(store.backup())]));
      expect(named((await restored.load()).tasks)).toBe('web0 db5 db7');
      expect(named((await backupOf(restored)).tasks)).toBe('web0 web1 web2 web3 web4 db5 web6 db7 web8 web9');
    });

    it('may hold a launch in the midst of another, whose live tasks are read in order and end together', async () => {
      const location = await releasedLocation();
      const launchSql = (offset, count, jobId, job) => {
        const instances = Array.from({ length: count }, (_, slot) => offset + slot);
        const row = [FIRST_RUN + offset, FIRST_RUN + offset + count - 1, jobId, offset, offset + count - 1];
        return `INSERT INTO launches VALUES (${row.join()}, '["${job}",1,1,"a","h",1000,[${instances.join()}]]');`;
      };
      const liveSql = (offset, slot) =>
        `INSERT INTO live VALUES (${FIRST_RUN + offset}, ${slot}, '${encodeStatus(RUNNING)}');`;
      const launched = launchSql(0, 10, 1, 'outer') + launchSql(5, 2, 2, 'inner');
      await runIn(location, launched + liveSql(4, 4) + liveSql(5, 0) + liveSql(6, 1) + liveSql(7, 7));
      const named = (tasks) => tasks.filter(({ run }) => run >= FIRST_RUN).map(({ job, instance }) => job + instance);
      const store = await open(location);
      expect(named((await store.load()).tasks)).toEqual(['outer4', 'inner5', 'inner6', 'outer7']);
      await store.acquireLease('http://leader');
      expect(named((await store.load()).tasks)).toEqual(['outer4', 'inner5', 'inner6', 'outer7']);

      await store.commit([statuses(runsFrom(6, 2), succeeded())]);
      expect(named((await store.load()).tasks)).toEqual(['outer4', 'inner5']);
      expect(named(await store.listTasks({ jobId: 1, ended: true, limit: 10 }))).toEqual(['outer7']);
      expect(named(await store.listTasks({ jobId: 2, ended: true, limit: 10 }))).toEqual(['inner6']);
    });

    it('loses no history to the upgrade, however long ago its clock says that was written', async () => {
      const store = await lead(await releasedLocation());
      expect(await store.pruneHistory({ maxAgeMs: 3_600_000, maxTasks: 1000 })).toBe(0);
      const ended = released.tasks.filter(({ status }) => status.ended);
      expect(await store.pruneHistory({ maxAgeMs: 0, maxTasks: 1000 })).toBe(ended.length);
    });
  });
}

it('leaves every byte of the file as it was for a reader', async () => {
  const location = await releasedSqlite();
  const read = () => readFileSync(join(location.dataDir, 'paceline.db'));
  const before = read();
  const store = await open({ ...location, readOnly: true });
  await backupOf(store);
  await store.close();
  expect(read().equals(before)).toBe(true);
});

it.skipIf(postgres.isSkipped)('stands by without a change while a scheduler of 0.1.0 holds the lease', async () => {
  const location = await releasedPostgres();
  const query = (sql) => runSql(location.postgresUrl, sql);
  const readAll = async () => [await query('TABLE paceline.records'), await query('SELECT format FROM paceline.lease')];
  await query(`UPDATE paceline.lease SET term = 't', holder = 'old', url = 'http://old', expires_at = 'infinity'`);
  const before = await readAll();
  const standby = await open(location);
  expect(await standby.acquireLease('http://new')).toEqual({ leading: false, leaderUrl: 'http://old' });
  expect(await readAll()).toEqual(before);

  await query('UPDATE paceline.lease SET expires_at = now()');
  expect(await standby.acquireLease('http://new')).toMatchObject({ leading: true });
  expect(await query(`SELECT format, term = 't' AS "isOldTerm" FROM paceline.lease`)).toEqual([
    { format: 2, isOldTerm: false },
  ]);
});
