// A scheduler and its commands on a store that was lost, damaged or moved, or whose clock steps.
import { readFileSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { temporaryDir } from '@paceline/test-programs';
import { zeroPage } from '@paceline/testkit/sqlite-damage';
import { fileWith } from '@paceline/testkit/temporary';
import {
  batch,
  flagsOf,
  paceline,
  refusal,
  run,
  serve,
  serveToTheEnd,
  service,
  sqlite,
  startMaster,
  succeed,
  untilProblem,
  usePostgres,
} from './support.js';

const postgres = usePostgres();

/** A store with a service of two tasks and a batch of three that have ended. Its scheduler still runs. */
async function startWithWork(kind = sqlite, options = {}) {
  const [master, store] = [await startMaster(), await kind.newStore()];
  const scheduler = await serve(master, store, options);
  await scheduler.submit(batch(3, { command: 'true' }));
  await scheduler.untilJob('work', ({ status }) => status === 'succeeded');
  await run(master, scheduler, service(2));
  return { master, store, scheduler, file: join(temporaryDir(), 'backup') };
}

it('neither serves nor backs up an emptied database', async () => {
  const { master, store, scheduler, file } = await startWithWork();
  await succeed('backup', file, ...flagsOf(store));
  const good = readFileSync(file);
  await scheduler.stop();
  truncateSync(join(store.dataDir, 'paceline.db'));
  expect(await serveToTheEnd(master, store)).toMatchObject(refusal(/is damaged: it has been emptied/));
  expect(await paceline('backup', file, '--force', ...flagsOf(store))).toMatchObject(refusal(/is damaged/));
  expect(readFileSync(file)).toEqual(good);
  expect(master.ledger.read().calls.SUBSCRIBE).toBe(1);
});

it('is not ready once its data directory is removed, and stops at the next change', async () => {
  const { store, scheduler } = await startWithWork();
  rmSync(store.dataDir, { recursive: true });
  await untilProblem(scheduler, /paceline\.db was removed while in use/);
  expect((await scheduler.request('PUT', '/v1/jobs/late', service(1, { name: 'late' }))).status).toBe(503);
  expect(await scheduler.ended).toMatchObject(refusal(/was removed while in use/));
});

it('is not ready with damaged history, and a backup saves the rest and says so', async () => {
  const { master, store, scheduler, file } = await startWithWork();
  await scheduler.stop();
  zeroPage(join(store.dataDir, 'paceline.db'), 'history');
  const damaged = await serve(master, store, { waitUntilReady: false });
  await untilProblem(damaged, /paceline\.db is damaged/);
  expect(damaged.logs('the store is damaged')).toHaveLength(1);

  const warned = { code: 0, stderr: expect.stringContaining('history was damaged') };
  for (const source of [['--url', damaged.url], flagsOf(store)]) {
    const outcome = await paceline('backup', file, '--force', '--json', ...source);
    expect(outcome).toMatchObject(warned);
    expect(JSON.parse(outcome.stdout)).toEqual({ file, jobs: 2, tasks: 2, historyDamaged: true });
  }
  expect(await paceline('backup', '-', '--url', damaged.url)).toMatchObject(warned);
  expect(await paceline('restore', file, ...flagsOf(await sqlite.newStore()))).toMatchObject(warned);
});

it('erases no history when the clock steps, while it runs or between two runs', async () => {
  const YEAR_MS = 365 * 86_400_000;
  const errorFile = fileWith(-YEAR_MS);
  const wrongClock = `import { readFileSync } from 'node:fs';
    const { now } = Date;
    Date.now = () => now() + Number(readFileSync(${JSON.stringify(errorFile)}, 'utf8'));`;
  const config = fileWith({ historyMaxTasks: 100 }, 'settings.json');
  const options = {
    env: { NODE_OPTIONS: `--import ${fileWith(wrongClock, 'clock.mjs')}` },
    args: ['--config', config],
  };
  const { master, store, scheduler: first } = await startWithWork(sqlite, options);

  // A reload prunes. This one also removes a task by count, so the log tells when it is done, and what age took.
  const prunedDownTo = async (scheduler, historyMaxTasks) => {
    const before = scheduler.logs('history pruned').length;
    writeFileSync(config, JSON.stringify({ historyMaxTasks }));
    await scheduler.reload();
    const { tasks } = await scheduler.until(() => scheduler.logs('history pruned')[before]);
    writeFileSync(config, '{}');
    return tasks;
  };
  for (let round = 0; round < 3; round++) {
    await first.submit(batch(1, { name: `single-${round}`, command: 'true' }));
    await first.untilJob(`single-${round}`, ({ status }) => status === 'succeeded');
  }
  writeFileSync(errorFile, '0');
  expect(await prunedDownTo(first, 3)).toBe(3);
  await first.stop();
  for (const [errorMs, left] of [
    [0, 2],
    [YEAR_MS, 1],
  ]) {
    writeFileSync(errorFile, String(errorMs));
    const scheduler = await serve(master, store, options);
    expect(await prunedDownTo(scheduler, left)).toBe(1);
    await scheduler.stop();
  }
}, 120_000);

for (const [from, to] of [
  [sqlite, postgres],
  [postgres, sqlite],
]) {
  describe.skipIf(from.isSkipped || to.isSkipped)(`a move from ${from.name} to ${to.name}`, () => {
    it('retires the old store, but only once it is saved', async () => {
      const { master, store, scheduler, file } = await startWithWork(from);
      const target = await to.newStore();
      const retire = (name, source = store) => paceline('backup', name, '--retire', ...flagsOf(source));
      const [{ store: place }] = scheduler.logs('store opened');
      expect(place).toContain(store.dataDir ?? store.store.split('@')[1]);
      expect((await paceline('backup', '-', '--url', scheduler.url)).stderr).toContain(place);

      expect(await retire(file)).toMatchObject(refusal(/is using the data directory|holds this store/));
      await scheduler.stop();
      expect(await retire(join(file, 'no-such-folder'))).toMatchObject(refusal(/Cannot save/));
      expect(await retire(file, target)).toMatchObject(refusal(/There is no store|nothing to move/));
      const plain = await paceline('backup', file, ...flagsOf(store));
      expect(plain).toMatchObject({ code: 0, stderr: expect.stringContaining(place) });

      expect(await retire(`${file}-move`)).toMatchObject({ code: 0, stdout: expect.stringContaining('is retired') });
      const retired = refusal(/was retired.*backup-move.*PACELINE_STORE.*If the move was given up/);
      expect(await serveToTheEnd(master, store)).toMatchObject(retired);
      expect(await paceline('backup', file, '--force', ...flagsOf(store))).toMatchObject(retired);
      expect(master.ledger.read().calls.SUBSCRIBE).toBe(1);

      expect(await retire(`${file}-again`)).toMatchObject({ code: 0 });
      expect(await succeed('restore', `${file}-again`, ...flagsOf(target))).toContain('Restored 2 jobs and 5 tasks');
      await succeed('framework', 'show', ...flagsOf(target));
    }, 120_000);
  });
}
