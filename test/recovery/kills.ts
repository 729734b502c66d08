import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { seededRandom } from '../support/random.js';
import { expectEachRanOnce, serve, startMaster, storm } from './support.js';

const KILLS = 50;
const SEED = Number(process.env.PACELINE_TEST_SEED ?? 1);

export const KILLS_TEST = `runs every instance once through ${KILLS} SIGKILLs at random moments of a storm (seed ${SEED})`;
export const KILLS_TIMEOUT_MS = 900_000;

export async function killRepeatedly(store, args: string[] = []) {
  const random = seededRandom(SEED);
  const master = await startMaster({ agents: 64, seed: SEED });
  const job = storm(60_000);
  const launches = () => master.ledger.read().launches;

  let scheduler = await serve(master, store, { args });
  await scheduler.submit(job);
  for (let kill = 0; kill < KILLS; kill++) {
    // One in five dies while it loads, subscribes or reconciles. The others die in full flow.
    if (random() < 0.2) {
      await scheduler.until(() => scheduler.logs('leading').length > 0);
      await sleep(random() * 100);
    } else {
      const target = launches() + 1 + random() * 600;
      const deadlineMs = Date.now() + 60_000;
      while (launches() < target && Date.now() < deadlineMs) await sleep(1);
      expect(launches(), scheduler.lines.slice(-10).join('\n')).toBeGreaterThanOrEqual(target);
      await sleep(random() * 10);
    }
    expect(await scheduler.stop('SIGKILL')).toMatchObject({ signal: 'SIGKILL' });
    scheduler = await serve(master, store, { args, waitUntilReady: false });
  }
  expect(launches(), 'the storm must outlast the kills').toBeLessThan(job.instances);
  await expectEachRanOnce(master, scheduler, job);
}
