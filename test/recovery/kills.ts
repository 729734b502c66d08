import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { Random } from '@paceline/fake-master';
import { expectEachRanOnce, serve, startMaster, storm } from './support.js';

const KILLS = Number(process.env.KILLS ?? 10);
/** Enough work to outlast the kills. */
const INSTANCES = 6000 + KILLS * 1200;
const STALL_MS = 120_000;
const SEED = Number(process.env.SEED ?? 1);

export const KILLS_TEST = `runs every instance once through ${KILLS} SIGKILLs at random moments of a storm (seed ${SEED})`;
export const KILLS_TIMEOUT_MS = 120_000 + KILLS * 24_000;

/**
 * On PostgreSQL the lease ends in both of the ways that it does in production. Every other successor stands by and sees
 * the leader's connection end. The rest start after the kill, and wait for the lease to run out.
 */
export async function killRepeatedly(options) {
  const random = new Random(SEED);
  const master = await startMaster({ agents: 64, seed: SEED });
  const job = storm(INSTANCES);
  const launches = () => master.ledger.read().launches;

  const startNext = () => serve(master, options, { waitUntilReady: false });

  /** The leader is frozen at the moment chosen for its death, or it would finish the storm meanwhile. */
  async function startStandby(leader) {
    leader.signal('SIGSTOP');
    const standby = await startNext();
    await standby.until(() => standby.logs('standby').length + standby.logs('leading').length > 0);
    return standby;
  }

  let scheduler = await serve(master, options);
  await scheduler.submit(job);
  for (let kill = 0; kill < KILLS; kill++) {
    // One in five dies while it loads, subscribes or reconciles. The others die in full flow.
    if (kill % 5 === 2) {
      await scheduler.until(() => scheduler.logs('leading').length > 0);
      await sleep(random.fraction() * 100);
    } else {
      const target = launches() + 1 + random.fraction() * 600;
      const deadlineMs = Date.now() + STALL_MS;
      while (launches() < target) {
        if (Date.now() > deadlineMs) throw new Error(`No progress before kill ${kill}:\n${storyOf(master, scheduler)}`);
        await sleep(1);
      }
      await sleep(random.fraction() * 10);
    }
    const standby = options.store && kill % 2 === 0 ? await startStandby(scheduler) : undefined;
    expect(await scheduler.stop('SIGKILL')).toMatchObject({ signal: 'SIGKILL' });
    scheduler = standby ?? (await startNext());
  }
  expect(launches(), 'the storm must outlast the kills').toBeLessThan(job.instances);
  await expectEachRanOnce(master, scheduler, job);
}

function storyOf(master, scheduler) {
  const lines = scheduler.lines.filter((line) => !line.includes('"task update"'));
  return [...lines.slice(-30), JSON.stringify({ nowMs: Date.now(), ...master.ledger.read() })].join('\n');
}
