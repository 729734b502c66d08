import { Random } from '@paceline/fake-master';
import { describe, expect, it } from 'vitest';
import { MemoryStore } from './memory-store.js';
import { audit, EMPTY, FIRST_RUN, job, launches, preemption, runsFrom } from './records.js';
import { holdTime, lead, open, usePostgres, useSqlite } from './stores.js';

const DAY_MS = 86_400_000;
const kinds = [useSqlite(), usePostgres()];

const SAMPLE = [
  audit(1),
  audit(2, { job: 'train', pools: ['eng.ml.gpu'], actor: 'ml' }),
  audit(3, { job: 'ledger', pools: ['english'] }),
  audit(4, { job: undefined, pools: [], action: 'drain', object: 'host h1', version: undefined }),
  audit(5, { pools: ['eng.web', 'data'], actor: 'admin' }),
  preemption(6),
];

const listOf = (store, query) => store.listLog({ kind: 'audit', limit: 1000, ...query });
const offsetsOf = async (store, query) => (await listOf(store, query)).map(({ id }) => id - FIRST_RUN);

for (const { name, isSkipped, newLocation } of kinds) {
  describe.skipIf(isSkipped)(name, () => {
    it('filters by job, actor, pool and rights, as the store in memory does', async () => {
      const [store, memory] = [await lead(await newLocation(), SAMPLE), new MemoryStore()];
      memory.commit(SAMPLE);
      for (const [query, expected] of [
        [{}, [5, 4, 3, 2, 1]],
        [{ job: 'web' }, [5, 1]],
        [{ job: '' }, []],
        [{ actor: 'ci' }, [4, 3, 1]],
        [{ job: 'web', actor: 'ci' }, [1]],
        [{ pool: 'eng' }, [5, 2, 1]],
        [{ pool: 'eng.ml' }, [2]],
        [{ pool: 'data' }, [5]],
        [{ within: [] }, []],
        [{ within: ['eng.web', 'data', 'english'] }, [5, 3, 1]],
        [{ within: ['eng'], pool: 'eng.ml' }, [2]],
        [{ within: ['eng.ml', 'english'], pool: 'eng' }, [2]],
        [{ within: ['data'], pool: 'eng' }, []],
        [{ within: ['data'], job: 'web' }, [5]],
        [{ within: ['eng.ml'], limit: 1 }, [2]],
        [{ within: ['eng', 'english'], limit: 2, beforeId: FIRST_RUN + 5 }, [3, 2]],
        [{ kind: 'preemption', job: 'web' }, [6]],
        [{ kind: 'preemption', job: 'etl', within: ['data'] }, [6]],
        [{ kind: 'preemption', within: ['eng.ml'] }, []],
        [{ kind: 'preemption', actor: 'ci' }, []],
      ]) {
        for (const each of [store, memory])
          expect(await offsetsOf(each, query), JSON.stringify(query)).toEqual(expected);
      }
    });

    it('is empty in a new store, is not loaded, and outlives a job', async () => {
      const store = await open(await newLocation());
      expect(await listOf(store)).toEqual([]);
      await store.acquireLease('http://leader');
      await store.commit([job(1, { name: 'web' }), audit(1), { type: 'remove-job', jobId: 1 }]);
      expect(await store.load()).toEqual(EMPTY);
      expect(await listOf(store, { job: 'web' })).toEqual([audit(1).entry]);
    });

    it('keeps a change and its entry together, or neither', async () => {
      const store = await lead(await newLocation());
      const broken = launches(runsFrom(10, 1), { jobId: 0.5, instance: undefined });
      await expect(store.commit([audit(1), broken])).rejects.toMatchObject({ code: 'bad-store' });
      await expect(store.commit([job(1), audit(2, { id: undefined })])).rejects.toThrow('has no id');
      await expect(store.commit([job(1), audit(3, { kind: 'comet' })])).rejects.toThrow('unknown kind');
      expect([await store.load(), await listOf(store)]).toEqual([EMPTY, []]);
    });

    it('keeps any text as it was given, and finds it again', async () => {
      const text = `'"\\\n\0\ud800\u2028 $1 %_ 日本 🚀${'x'.repeat(10_000)}`;
      const write = audit(1, { actor: text, job: text, object: text, pools: [text] });
      const store = await lead(await newLocation(), [write, audit(2)]);
      expect(await listOf(store, { actor: text, job: text, pool: text })).toEqual([write.entry]);
    });

    it('equals the store in memory after random commits, some of them repeated', async () => {
      const [store, memory, random] = [await lead(await newLocation()), new MemoryStore(), new Random(1)];
      const anyPool = () => random.oneOf(['a', 'a.b', 'a.b.c', 'a.bc', 'ab', 'd']);
      const anyName = () => random.oneOf(['x', 'y', 'a']);
      const some = (make) => Array.from({ length: random.between(0, 3) }, make);
      const maybe = (make) => (random.fraction() < 0.4 ? make() : undefined);
      const party = () => ({ job: anyName(), pool: anyPool() });
      const anyEntry = (offset) =>
        offset % 2 === 0
          ? audit(offset, { job: maybe(anyName), actor: anyName(), pools: some(anyPool) })
          : preemption(offset, { ...party(), victims: some(party), outcome: maybe(() => 'lost') });
      for (let round = 0; round < 40; round++) {
        const writes = Array.from({ length: 5 }, () => anyEntry(random.between(0, 100)));
        memory.commit(writes);
        await store.commit(writes);
        if (round % 3 === 0) await store.commit(writes);
        for (const kind of ['audit', 'audit', 'preemption']) {
          const query = {
            kind,
            job: maybe(anyName),
            actor: maybe(anyName),
            pool: maybe(anyPool),
            within: maybe(() => some(anyPool)),
            beforeId: maybe(() => FIRST_RUN + random.between(0, 100)),
            limit: random.oneOf([1, 5, 100]),
          };
          expect(await store.listLog(query), JSON.stringify(query)).toEqual(memory.listLog(query));
        }
      }
    });

    it("prunes by the time since an entry was first stored, under any leader and whatever the entry's own time", async () => {
      const [pass, location] = [holdTime(), await newLocation()];
      const old = Array.from({ length: 250 }, (_, offset) => audit(offset, { atMs: 2e12 }));
      const first = await lead(location, [...old, preemption(250)]);
      pass(60 * DAY_MS);
      await first.commit([audit(251, { atMs: 1 }), preemption(250, { outcome: 'placed' })]);
      await first.releaseLease();
      await expect(first.pruneLog({ maxAgeMs: 0 })).rejects.toMatchObject({ code: 'lease-lost' });
      await first.close();

      const store = await lead(location);
      pass(30 * DAY_MS - 1);
      expect(await store.pruneLog({ maxAgeMs: 90 * DAY_MS })).toBe(0);
      expect(await store.pruneHistory({ maxAgeMs: 0, maxTasks: 0 })).toBe(0);
      expect(await listOf(store, { kind: 'preemption' })).toMatchObject([{ outcome: 'placed' }]);
      pass(1);
      expect(await store.pruneLog({ maxAgeMs: 90 * DAY_MS })).toBe(251);
      expect([await offsetsOf(store), await offsetsOf(store, { kind: 'preemption' })]).toEqual([[251], []]);

      // What is left of a pruned entry in the index would take the place of this one in the page.
      await store.commit([audit(-1)]);
      expect(await offsetsOf(store, { job: 'web', pool: 'eng', limit: 2 })).toEqual([251, -1]);
    });
  });
}

for (const [from, to] of [kinds, kinds.toReversed()]) {
  it.skipIf(from.isSkipped || to.isSkipped)(
    `moves the log from ${from.name} to ${to.name}, to age afresh`,
    async () => {
      const pass = holdTime();
      const writes = [...SAMPLE, ...Array.from({ length: 1100 }, (_, offset) => audit(10 + offset, { pools: [] }))];
      const source = await lead(await from.newLocation(), writes);
      pass(80 * DAY_MS);
      const target = await open(await to.newLocation());
      await target.restore(source.backup());
      for (const query of [{ limit: 2000 }, { within: ['eng'], actor: 'ci' }, { kind: 'preemption', job: 'etl' }]) {
        expect(await listOf(target, query)).toEqual(await listOf(source, query));
      }
      await target.acquireLease('http://leader');
      pass(80 * DAY_MS);
      expect(await target.pruneLog({ maxAgeMs: 90 * DAY_MS })).toBe(0);
      pass(10 * DAY_MS);
      expect(await target.pruneLog({ maxAgeMs: 90 * DAY_MS })).toBe(writes.length);
    },
  );
}
