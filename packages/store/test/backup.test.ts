import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, it } from 'vitest';
import { EMPTY, job, launches, RUNNING, runsFrom, SAMPLE, scheduler, statuses, succeeded } from './records.js';
import { contentsOf, failureOf, lead, open, usePostgres, useSqlite } from './stores.js';

const kinds = [useSqlite(), usePostgres()];
const restore = (store, bytes) => store.restore(Readable.from([bytes]));
/** Longer than one of a restore's batches, so that a fault at its end has written rows to undo. */
const LARGE = [...SAMPLE, launches(runsFrom(1000, 12_000))];

for (const from of kinds) {
  for (const to of kinds) {
    it.skipIf(from.isSkipped || to.isSkipped)(`moves everything from ${from.name} to ${to.name}, waiting`, async () => {
      const source = await lead(await from.newLocation(), [...LARGE, job(3, { name: 'a\u2028b\n\ud800' })]);
      const target = await open(await to.newLocation());
      expect(await target.restore(source.backup())).toEqual({ jobs: 3, tasks: 12_200 });
      expect(await target.acquireLease('http://new')).toMatchObject({ leading: true });
      const expected = { ...(await contentsOf(source)), scheduler: scheduler({ restore: 'waiting' }).record };
      expect(await contentsOf(target)).toEqual(expected);
    });
  }
}

for (const { name, isSkipped, newLocation } of kinds) {
  describe.skipIf(isSkipped)(name, () => {
    it('backs up one moment while commits go on', async () => {
      const runs = runsFrom(0, 60_000);
      const source = await lead(await newLocation(), [scheduler(), launches(runs, {}, RUNNING)]);
      const chunks = [];
      for await (const chunk of source.backup()) {
        if (chunks.push(chunk) === 2) await source.commit([statuses(runs, succeeded()), job(1)]);
      }
      expect((await source.load()).tasks).toHaveLength(0);
      const target = await open(await newLocation());
      await restore(target, Buffer.concat(chunks));
      const { jobs, tasks } = await target.load();
      expect([jobs.length, tasks.length]).toEqual([0, 60_000]);
    });

    it('backs up and restores a store that was never used', async () => {
      const [source, target] = [await open(await newLocation()), await open(await newLocation())];
      expect(await target.restore(source.backup())).toEqual({ jobs: 0, tasks: 0 });
    });

    it('refuses a damaged, foreign or newer backup, and changes nothing', async () => {
      const good = await buffer((await lead(await newLocation(), LARGE)).backup());
      const text = gunzipSync(good).toString();
      const cases = [
        ['an empty file', Buffer.alloc(0), /not a whole Paceline backup/],
        ['a cut file', good.subarray(0, good.length - 30), /not a whole Paceline backup/],
        ['a file cut in its gzip trailer', good.subarray(0, good.length - 2), /not a whole Paceline backup/],
        ['no trailer', gzipSync(text.slice(0, text.lastIndexOf('{"type":"end"'))), /ends before its trailer/],
        ['an edit', gzipSync(text.replace('hunter2', 'hunter3')), /checksum/],
        ['a broken line', gzipSync(text.replace('hunter2"', 'hunter2')), /not JSON/],
        ['two backups in one', Buffer.concat([good, good]), /after its trailer/],
        ['plain text', Buffer.from('name: web\n'), /not a whole Paceline backup/],
        ['other JSON', gzipSync('{"name":"web"}\n'), /no backup header/],
        ['a null', gzipSync('null\n'), /no backup header/],
        ['a newer format', gzipSync(text.replace('"format":2', '"format":3')), /format 3.*newer Paceline/],
        ['a newer kind', gzipSync(text.replace('"type":"host"', '"type":"comet"')), /kind "comet".*newer Paceline/],
        ['a removal', gzipSync(text.replace('"type":"host","record"', '"type":"remove-host","x"')), /unknown type/],
        ['a record without its key', gzipSync(text.replace('"hostname":"host-1",', '')), /has no hostname/],
      ];
      const target = await open(await newLocation());
      for (const [what, bytes, message] of cases) {
        const error = await failureOf(restore(target, bytes));
        expect(error.code, what).toBe(what.startsWith('a newer') ? 'newer-format' : 'bad-backup');
        expect(error.message, what).toMatch(message);
        expect(error.message, what).not.toContain('hunter');
        expect(await target.load(), what).toEqual(EMPTY);
      }
      expect(await restore(target, good)).toEqual({ jobs: 2, tasks: 12_200 });
    });

    it('does not restore over data, or under a scheduler', async () => {
      const store = await lead(await newLocation(), SAMPLE);
      const [backup, before] = [await buffer(store.backup()), await contentsOf(store)];
      await expect(restore(store, backup)).rejects.toMatchObject({ code: 'in-use' });
      await store.releaseLease();
      await expect(restore(store, backup)).rejects.toThrow(/is not empty/);
      expect(await contentsOf(store)).toEqual(before);
    });
  });
}
