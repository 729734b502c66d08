// A real scheduler, whose store's thread is held before every flush. Meanwhile a second connection reads what is
// durable, and the master must have heard of exactly that.
import { existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startFakeMaster } from '@paceline/fake-master';
import { openStore } from '@paceline/store';
import { startScheduler, temporaryDir } from '@paceline/test-programs';
import { expect, it, onTestFinished } from 'vitest';
import { SQLITE_WORKER_URL } from '../src/paths.js';
import { batch } from './serve-support.js';

const TASKS = 4;
/** The master sends a task's next update only after the last one's ack, so a state tells how many updates were stored. */
const UPDATES_BY_STATE = { launched: 0, starting: 1, running: 2, succeeded: 3 };
/** Nothing tells that a call will not come, so one that left too early gets this long to arrive. */
const CHANCE_MS = 100;
const SYNCHRONOUS_FULL = '2';

it.each(['0', '1'])('with --workers %s, each ACCEPT and each ack leaves only after its flush', async (workers) => {
  // Half of the tasks fit, so the later launches share their time with updates.
  const master = await startFakeMaster({ agents: 1, resources: 'cpus:2;mem:64', allocationIntervalMs: 10 });
  onTestFinished(() => master.close());
  master.faults.holdOffers();
  const gate = join(temporaryDir(), 'gate');
  const held = join(gate, 'held');
  const env = { HOLD_FLUSHES_IN: gate, NODE_OPTIONS: `--import=${new URL('hold-flushes.js', import.meta.url).href}` };
  const scheduler = await startScheduler({ master: master.url, args: ['--workers', workers], env });
  await scheduler.submit(batch('work', { instances: TASKS, resources: { cpus: 1, mem: 1 } }));
  const store = await openStore({ dataDir: scheduler.dataDir, workerFile: SQLITE_WORKER_URL, readOnly: true });
  onTestFinished(() => store.close());

  const [{ id: jobId }] = (await store.load()).jobs;
  const readDurable = async () => {
    const tasks = await store.listTasks({ jobId, limit: 100 });
    return { launches: tasks.length, acks: tasks.reduce((sum, { status }) => sum + UPDATES_BY_STATE[status.state], 0) };
  };
  const readHeard = () => {
    const { launches, calls } = master.ledger.read();
    return { launches, acks: calls.ACKNOWLEDGE };
  };

  mkdirSync(gate);
  onTestFinished(() => rmSync(gate, { recursive: true }));
  master.faults.releaseOffers();
  const isOver = () => readHeard().acks === 3 * TASKS;
  let holds = 0;
  while ((await scheduler.until(() => existsSync(held) || isOver())) && !isOver()) {
    expect(readFileSync(held, 'utf8')).toBe(SYNCHRONOUS_FULL);
    const durable = await readDurable();
    await scheduler.until(() => readHeard().launches >= durable.launches && readHeard().acks >= durable.acks);
    await sleep(CHANCE_MS);
    expect(readHeard()).toEqual(durable);
    holds++;
    rmSync(held);
  }
  expect(await readDurable()).toEqual({ launches: TASKS, acks: 3 * TASKS });
  // A task needs four flushes, and two tasks run one after the other.
  expect(holds).toBeGreaterThanOrEqual(7);
});
