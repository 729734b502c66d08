// These follow the table of kinds, so a new kind is tested as soon as it has its row.
import { buffer } from 'node:stream/consumers';
import { RECORD_KINDS } from '@paceline/planner';
import { describe, expect, it } from 'vitest';
import { BACKUP_TYPE } from '../src/backup.js';
import { NOTE_KINDS } from '../src/record-rows.js';
import { MemoryStore } from './memory-store.js';
import { EMPTY, job, SAMPLE } from './records.js';
import { lead, open, runIn, usePostgres, useSqlite } from './stores.js';

const KINDS = Object.entries(RECORD_KINDS);

/** Every key whose fields are 2 or 10, in order. As text, 10 would come first. */
const keysOf = (fields) =>
  fields.reduce((keys, field) => keys.flatMap((key) => [2, 10].map((value) => ({ ...key, [field]: value }))), [{}]);

it('gives each kind a name and a field of its own', () => {
  const types = [...Object.keys(RECORD_KINDS), ...NOTE_KINDS, 'launches', 'statuses', 'log', BACKUP_TYPE, 'end'];
  const fields = [...KINDS.map(([, { loadedAs }]) => loadedAs), 'tasks', 'log'];
  for (const names of [types, fields]) expect([...new Set(names)]).toEqual(names);
});

it('fails on a write of an unknown type in memory too', () => {
  expect(() => new MemoryStore().commit([{ type: 'comet', record: {} }])).toThrow('No kind of record is named "comet"');
});

for (const { name, isSkipped, newLocation } of [useSqlite(), usePostgres()]) {
  describe.skipIf(isSkipped)(name, () => {
    it.each(KINDS)('puts, replaces, restores and removes the kind %s', async (type, { loadedAs, key, diesWithJob }) => {
      const [store, memory] = [await lead(await newLocation()), new MemoryStore()];
      const loadedFrom = async (source) => [(await source.load())[loadedAs] ?? []].flat();
      const expectAfter = async (writes, expected) => {
        for (const target of [store, memory]) {
          await target.commit(writes);
          expect(await loadedFrom(target)).toEqual(expected);
        }
      };
      const recordsWith = (text) => keysOf(key).map((fields) => ({ ...fields, text }));
      const puts = (text) => recordsWith(text).map((record) => ({ type, record }));
      const records = recordsWith('last');
      await expectAfter(puts('first').reverse(), recordsWith('first'));
      await expectAfter([...puts('second'), ...puts('last')], records);

      const restored = await open(await newLocation());
      await restored.restore(store.backup());
      expect(await loadedFrom(restored)).toMatchObject(records);

      const left = records.filter((record) => !diesWithJob || record[key[0]] !== 10);
      await expectAfter([{ type: 'remove-job', jobId: 10 }], left);
      if (type !== 'job') await expectAfter([{ type: `remove-${type}`, ...keysOf(key)[0] }], left.slice(1));
    });

    it('fails a commit with a write that it cannot store, and keeps none of it', async () => {
      const store = await lead(await newLocation());
      for (const [write, message] of [
        [{ type: 'comet', record: { name: 'a' } }, 'type "comet"'],
        [{ type: 'remove-comet', name: 'a' }, 'type "remove-comet"'],
        [{ type: 'constructor', record: {} }, 'type "constructor"'],
        [{ type: 'clock', record: { nowMs: 0 } }, 'type "clock"'],
        [{ type: 'scheduler' }, 'type "scheduler"'],
        [{ type: 'remove-version', jobId: 1 }, 'has no version'],
      ]) {
        await expect(store.commit([job(1), write])).rejects.toThrow(message);
      }
      expect(await store.load()).toEqual(EMPTY);
    });

    it('neither loads nor backs up without a stored record whose kind it does not know', async () => {
      const location = await newLocation();
      await (await lead(location, SAMPLE)).close();
      await runIn(location, `INSERT INTO records VALUES (2, 'comet', '', '{}')`);
      const store = await open(location);
      const refusal = { code: 'newer-format', message: expect.stringMatching(/kind "comet".*Use the newer Paceline/) };
      await expect(store.load()).rejects.toMatchObject(refusal);
      await expect(buffer(store.backup())).rejects.toMatchObject(refusal);
    });
  });
}
