import { Random } from '@paceline/fake-master';
import { describe, expect, it } from 'vitest';
import { MemoryStore } from './memory-store.js';
import {
  EMPTY,
  FIRST_RUN,
  host,
  job,
  launches,
  progress,
  RUNNING,
  runsFrom,
  SAMPLE,
  scheduler,
  status,
  statuses,
  succeeded,
  task,
  version,
} from './records.js';
import { contentsOf, holdTime, lead, open, usePostgres, useSqlite } from './stores.js';

const LEASE_LOST = { code: 'lease-lost' };
const runsOf = (tasks) => tasks.map(({ run }) => run);

for (const { name, isSkipped, newLocation } of [useSqlite(), usePostgres()]) {
  describe.skipIf(isSkipped)(name, () => {
    it('reads as empty when new, with or without the lease', async () => {
      const store = await open(await newLocation());
      expect(await contentsOf(store)).toEqual({ ...EMPTY, lists: [[], [], []] });
      await store.acquireLease('http://leader');
      expect(await store.load()).toEqual(EMPTY);
    });

    it('gives the next process what was committed, without the ended tasks', async () => {
      const location = await newLocation();
      const first = await lead(location, SAMPLE);
      await first.releaseLease();
      await first.close();

      const memory = new MemoryStore();
      memory.commit(SAMPLE);
      const loaded = await (await lead(location)).load();
      expect(loaded.tasks).toHaveLength(120);
      expect(loaded).toEqual(memory.load());
    });

    it('keeps any text as it was given', async () => {
      const text = `'"\\\n\0\ud800\u2028 $1 %_ 日本 🚀${'x'.repeat(10_000)}`;
      const last = status({
        reason: text,
        message: text,
        stop: { cause: 'surplus', killAtMs: 5.5 },
        givenUp: true,
        runningSinceMs: 1500,
      });
      const writes = [host(text), version(1, 1, { [text]: text }), launches([FIRST_RUN], { hostname: text }, last)];
      const store = await lead(await newLocation(), writes);
      const tasks = [{ ...task(FIRST_RUN, { hostname: text }), status: last }];
      expect(await store.load()).toEqual({ ...EMPTY, hosts: [writes[0].record], versions: [writes[1].record], tasks });
      expect(await store.listTasks({ jobId: 1, limit: 10 })).toEqual(tasks);
    });

    it('equals the store in memory while the tasks of a launch change and end one by one', async () => {
      const first = [launches(runsFrom(0, 60))];
      const [store, memory] = [await lead(await newLocation(), first), new MemoryStore()];
      memory.commit(first);
      const random = new Random(4);
      for (let round = 0; round < 20; round++) {
        const writes = Array.from({ length: 6 }, () =>
          statuses(
            runsFrom(random.between(0, 59), random.oneOf([1, 1, 3])),
            random.fraction() < 0.3 ? succeeded(round) : { ...RUNNING, sinceMs: round },
          ),
        );
        memory.commit(writes);
        await store.commit(writes);
        await store.commit(writes);
        const query = { jobId: 1, limit: 100 };
        expect(await store.listTasks(query)).toEqual(memory.listTasks(query));
      }
      const ended = memory.listTasks({ jobId: 1, ended: true, limit: 100 });
      expect(await store.pruneHistory({ maxAgeMs: 0, maxTasks: 0 })).toBe(ended.length);
    });

    it('never changes a task that has ended', async () => {
      const store = await lead(await newLocation(), [launches([FIRST_RUN]), statuses([FIRST_RUN], succeeded())]);
      await store.commit([statuses([FIRST_RUN], RUNNING), statuses([FIRST_RUN], { ...succeeded(), state: 'failed' })]);
      expect(await store.listTasks({ jobId: 1, limit: 10 })).toEqual([{ ...task(FIRST_RUN), status: succeeded() }]);
    });

    it('removes a job with its history, but not its live tasks or another job', async () => {
      const store = await lead(await newLocation(), SAMPLE);
      await store.commit([{ type: 'remove-job', jobId: 1 }]);
      const { jobs, versions, progress, lists } = await contentsOf(store);
      expect({ jobs, versions, progress }).toEqual({
        jobs: [job(2).record],
        versions: [version(2, 1).record],
        progress: [],
      });
      expect(runsOf(lists[0])).toEqual(runsFrom(0, 100).reverse());
      expect(lists[1]).toHaveLength(50);
    });

    it('keeps nothing of a commit that fails', async () => {
      const store = await lead(await newLocation());
      const broken = launches(runsFrom(10, 1), { jobId: 0.5, instance: undefined });
      await expect(store.commit([job(1), launches(runsFrom(0, 5)), broken])).rejects.toMatchObject({
        code: 'bad-store',
      });
      expect(await store.load()).toEqual(EMPTY);
      await store.commit([job(1)]);
      expect((await store.load()).jobs).toHaveLength(1);
    });

    it.each([
      ['the same runs', 100, 10],
      ['its first run', 91, 10],
      ['its last run', 109, 10],
      ['a run inside it', 104, 1],
      ['all of its runs', 95, 20],
    ])('refuses a launch that shares %s with a different one, live or ended', async (_, offset, count) => {
      const stored = launches(runsFrom(100, 10));
      const store = await lead(await newLocation(), [stored]);
      for (const next of [RUNNING, succeeded()]) {
        await store.commit([stored, statuses(runsFrom(100, 10), next)]);
        const before = await contentsOf(store);
        await expect(store.commit([job(1), launches(runsFrom(offset, count), { agentId: 'b' })])).rejects.toMatchObject(
          {
            code: 'bad-store',
            message: expect.stringContaining(`run ${FIRST_RUN + Math.max(offset, 100)} is already stored for another`),
          },
        );
        expect(await contentsOf(store)).toEqual(before);
      }
      await store.commit([launches(runsFrom(90, 10)), launches(runsFrom(110, 10))]);
      expect((await store.load()).tasks).toHaveLength(20);
    });

    it('skips an adopted task that is in its history already', async () => {
      const store = await lead(await newLocation(), [launches(runsFrom(0, 10), {}, succeeded())]);
      await store.commit([0, 5, 10].map((at) => ({ ...launches(runsFrom(at, 1), { version: -1 }), adopted: true })));
      expect((await store.load()).tasks).toMatchObject([{ run: FIRST_RUN + 10, version: -1 }]);
      expect(await store.listTasks({ jobId: 1, limit: 100 })).toHaveLength(11);
    });

    it('once retired, refuses to be opened or led, but can still be backed up', async () => {
      const location = await newLocation();
      const store = await lead(location, SAMPLE);
      await store.retire('/backups/move.gz');
      const refusal = /was retired.*\/backups\/move\.gz.*restore that file/;
      await expect(store.acquireLease('http://leader')).rejects.toThrow(refusal);
      await store.close();
      await expect(open(location)).rejects.toThrow(refusal);
      const target = await open(await newLocation());
      await target.restore((await open({ ...location, mayBeRetired: true })).backup());
      expect(await target.acquireLease('http://leader')).toMatchObject({ leading: true });
    });

    it('writes only while it holds the lease', async () => {
      const store = await open(await newLocation());
      await expect(store.commit([job(1)])).rejects.toMatchObject(LEASE_LOST);
      await store.acquireLease('http://leader');
      await store.commit(SAMPLE);
      await store.renewLease();
      const before = await contentsOf(store);
      await store.releaseLease();
      await expect(store.commit([job(3)])).rejects.toMatchObject(LEASE_LOST);
      await expect(store.renewLease()).rejects.toMatchObject(LEASE_LOST);
      await expect(store.pruneHistory({ maxAgeMs: 0, maxTasks: 0 })).rejects.toMatchObject(LEASE_LOST);
      expect(await contentsOf(store)).toEqual(before);
    });

    it('lets no commit of an earlier term land after a new term has loaded', async () => {
      const store = await lead(await newLocation());
      await store.load();
      const late = store.commit([launches(runsFrom(0, 50_000))]).catch(() => undefined);
      await store.acquireLease('http://leader');
      const { tasks } = await store.load();
      await late;
      expect((await store.load()).tasks.length).toBe(tasks.length);
    });

    it('pages newest first, with no task missed or repeated while others arrive', async () => {
      const store = await lead(await newLocation(), SAMPLE);
      const seen = [];
      for (let page = await store.listTasks({ jobId: 1, limit: 7 }); page.length > 0;) {
        seen.push(...runsOf(page));
        await store.commit([launches(runsFrom(1000 + seen.length, 1)), statuses([seen.at(-1) - 1], succeeded())]);
        page = await store.listTasks({ jobId: 1, limit: 7, beforeRun: seen.at(-1) });
      }
      expect(seen).toEqual(runsFrom(0, 150).reverse());
    });

    it('lists the tasks of exactly one host or agent, across jobs and by pages', async () => {
      const hostnames = ['node1', 'Node1', 'node10', 'n_de1', 'n%', 'n!', 'a\\"b', 'größe', 'agent-1'];
      const writes = runsFrom(0, 4 * hostnames.length).map((run, at) =>
        launches([run], {
          jobId: 1 + (at % 2),
          hostname: hostnames[at % hostnames.length],
          agentId: `agent-${at % 4}`,
        }),
      );
      const store = await lead(await newLocation(), [...writes, statuses(runsFrom(0, 10), succeeded())]);
      const placesOf = async (query) =>
        (await store.listTasks({ limit: 100, ...query })).map(({ run }) => run - FIRST_RUN);
      for (const [at, hostname] of hostnames.entries()) {
        expect(await placesOf({ hostname }), hostname).toEqual([at + 27, at + 18, at + 9, at]);
      }
      expect(await placesOf({ hostname: 'node1', limit: 2, beforeRun: FIRST_RUN + 27 })).toEqual([18, 9]);
      expect(await placesOf({ hostname: 'node1', ended: false, jobId: 2 })).toEqual([27]);
      expect(await placesOf({ agentId: 'agent-1', ended: true })).toEqual([9, 5, 1]);
      expect(await placesOf({ hostname: 'node1', agentId: 'agent-2' })).toEqual([18]);
    });

    it.each([1, 2, 3])(
      'equals the store in memory after random commits, some of them repeated (seed %i)',
      async (seed) => {
        const store = await lead(await newLocation());
        const memory = new MemoryStore();
        const source = randomSource(seed);
        for (let round = 0; round < 40; round++) {
          const writes = source.commit();
          memory.commit(writes);
          await store.commit(writes);
          if (round % 3 === 0) await store.commit(writes);
          const query = source.query();
          expect(await store.listTasks(query), JSON.stringify(query)).toEqual(memory.listTasks(query));
          if (round % 10 === 9) expect(await contentsOf(store)).toEqual(await contentsOf(memory));
        }
        expect(memory.load().tasks.length).toBeGreaterThan(100);
      },
    );

    describe('pruning', () => {
      const ended = (runs, atMs, jobId = 1) => [launches(runs, { jobId }), statuses(runs, succeeded(atMs))];
      const history = async (store, jobId = 1) => runsOf(await store.listTasks({ jobId, ended: true, limit: 1e6 }));

      const DAY_MS = 86_400_000;
      const YEAR_MS = 365 * DAY_MS;
      const twoWeeks = { maxAgeMs: 14 * DAY_MS, maxTasks: 1000 };

      it('removes by age, and leaves live tasks of any age', async () => {
        const pass = holdTime();
        const store = await lead(await newLocation(), [launches(runsFrom(20, 10)), ...ended(runsFrom(0, 10), 1)]);
        pass(1);
        await store.commit(ended(runsFrom(10, 10), 2));
        pass(14 * DAY_MS - 1);
        expect(await store.pruneHistory(twoWeeks)).toBe(10);
        expect(await history(store)).toEqual(runsFrom(10, 10).reverse());
        expect(await store.pruneHistory({ ...twoWeeks, maxAgeMs: 0 })).toBe(10);
        expect(runsOf((await store.load()).tasks)).toEqual(runsFrom(20, 10));
      });

      it('ages history by the time that has passed under any leader, whatever their wall clocks say', async () => {
        const [pass, location] = [holdTime(), await newLocation()];
        const removed = [];
        for (const [index, errorMs] of [-YEAR_MS, YEAR_MS, 0, -YEAR_MS].entries()) {
          const store = await lead(location, ended(runsFrom(index * 10, 10), Date.now() + errorMs));
          pass(5 * DAY_MS);
          removed.push(await store.pruneHistory(twoWeeks));
          await store.releaseLease();
          await store.close();
        }
        expect(removed).toEqual([0, 0, 10, 10]);
        expect(await history(await open(location))).toEqual(runsFrom(20, 20).reverse());
      });

      it('counts the age of restored history from the restore, since its times cannot be trusted', async () => {
        const pass = holdTime();
        const source = await lead(await newLocation(), [...ended(runsFrom(0, 5), 1), ...ended(runsFrom(5, 5), 2e12)]);
        pass(13 * DAY_MS);
        await source.pruneHistory(twoWeeks);
        const store = await open(await newLocation());
        await store.restore(source.backup());
        await store.acquireLease('http://leader');
        pass(13 * DAY_MS);
        expect(await store.pruneHistory(twoWeeks)).toBe(0);
        pass(DAY_MS);
        expect(await store.pruneHistory(twoWeeks)).toBe(10);
      });

      it('removes the oldest by count, but not the few of a quiet job for the sake of a busy one', async () => {
        const store = await lead(await newLocation(), ended(runsFrom(0, 20), 1, 2));
        const limits = { maxAgeMs: YEAR_MS, maxTasks: 500 };
        expect(await store.pruneHistory(limits)).toBe(0);
        for (let at = 1; at <= 1200; at += 200) {
          await store.commit(runsFrom(100 + at, 200).flatMap((run) => ended([run], run - FIRST_RUN)));
        }
        expect(await store.pruneHistory(limits)).toBe(730);
        expect(await history(store)).toEqual(runsFrom(1301 - 470, 470).reverse());
        expect(await history(store, 2)).toHaveLength(20);
        expect(await store.pruneHistory({ ...limits, maxTasks: 0 })).toBe(490);
      });

      it('levels the size off under endless work', async () => {
        const store = await lead(await newLocation());
        const sizes = [];
        for (let round = 0; round < 48; round++) {
          const runs = runsFrom(round * 20_000, 20_000);
          await store.commit([launches(runs, { hostname: 'h'.repeat(1000) })]);
          await store.commit([statuses(runs, succeeded(round))]);
          await store.pruneHistory({ maxAgeMs: YEAR_MS, maxTasks: 40_000 });
          sizes.push(await store.sizeBytes());
        }
        // Growth in step with the work would double it.
        expect(sizes.at(-1)).toBeLessThan(1.5 * sizes[23]);
      }, 180_000);
    });
  });
}

function randomSource(seed) {
  const chance = new Random(seed);
  const random = () => chance.fraction();
  const below = (limit) => Math.floor(random() * limit);
  const oneOf = (...values) => values[below(values.length)];
  let launched = 0;
  let removedJobs = 0;
  const jobId = () => 1 + removedJobs + below(2);
  const anyStatus = () =>
    oneOf(
      status(),
      RUNNING,
      {
        ...RUNNING,
        health: 'healthy',
        readiness: oneOf(undefined, { state: 'passing' }, { state: 'failing', fault: 'status 503' }),
        sinceMs: below(9),
      },
      succeeded(below(9)),
      {
        ...succeeded(),
        state: 'failed',
        message: 'exit 1',
      },
    );
  const newTasks = () => {
    launched += oneOf(0, 0, 3);
    const runs = runsFrom(launched, oneOf(1, 5, 50, 51, 130));
    launched += runs.length;
    const [id, agents] = [jobId(), oneOf(1, 1, 2)];
    const changes = () => ({ jobId: id, instance: below(20), agentId: `a${below(agents)}`, ports: oneOf([], [1, 2]) });
    return { type: 'launches', tasks: runs.map((run) => task(run, changes())), status: oneOf(status(), anyStatus()) };
  };
  const someRuns = () => {
    const first = below(launched);
    const runs = runsFrom(first, Math.min(launched - first, below(120)));
    return oneOf(
      runs,
      runs.toReversed(),
      runs.filter(() => random() < 0.5),
    );
  };
  const write = () =>
    oneOf(
      newTasks,
      () => statuses(someRuns(), anyStatus()),
      () => statuses(someRuns(), anyStatus()),
      () => oneOf(scheduler({ lastRun: launched }), job(jobId(), { version: below(9) })),
      () => oneOf(version(jobId(), below(12)), { type: 'remove-version', jobId: jobId(), version: below(12) }),
      () => oneOf(host(`h${below(3)}`, oneOf('up', 'draining')), { type: 'remove-host', hostname: `h${below(3)}` }),
      () => progress(jobId(), below(12), String(random())),
      () => ({
        type: 'backoff',
        record: { jobId: jobId(), instance: below(12), failuresInARow: 2, notBeforeMs: below(99) },
      }),
      () => ({ type: 'remove-backoff', jobId: jobId(), instance: below(12) }),
    )();
  return {
    commit() {
      const writes = Array.from({ length: 1 + below(12) }, write);
      if (removedJobs === 0 && launched > 1000) writes.push({ type: 'remove-job', jobId: ++removedJobs });
      return writes;
    },
    query: () => ({
      jobId: oneOf(jobId(), undefined),
      agentId: oneOf(undefined, 'a0', 'a1'),
      instance: oneOf(undefined, below(20)),
      states: oneOf(undefined, undefined, [], ['running'], ['failed', 'launched']),
      ended: oneOf(undefined, true, false),
      beforeRun: oneOf(undefined, FIRST_RUN + below(launched)),
      limit: oneOf(1, 20, 1000),
    }),
  };
}
