// The life of a `serve` process: starting, reloading, logging and stopping.
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startCluster, startFakeMaster, startScheduler } from '@paceline/test-programs';
import { fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { runInProcess } from './cli/support.js';
import { batch, follow, isAllReady, isSucceeded, open, service } from './serve-support.js';

afterAll(stopAll);

describe('a start that cannot work', () => {
  let master, running;
  beforeAll(async () => void ({ master, scheduler: running } = await startCluster()));

  async function failure(...args) {
    const dataDir = join(temporaryDir(), 'data');
    const { code, stderr } = await runInProcess(['serve', '--listen', '127.0.0.1:0', '--data-dir', dataDir, ...args]);
    expect(code).toBe(1);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(existsSync(dataDir)).toBe(false);
    return stderr;
  }

  it('asks for a master', async () => {
    expect(await failure()).toMatch(/--master[^]*paceline dev/);
    expect(await failure('--master', 'ftp://x')).toMatch(/--master: .* is not an address of Mesos/);
  });

  it('names a port in use', async () => {
    const { host } = new URL(running.url);
    expect(await failure('--master', master.url, '--listen', host)).toContain(`${host}: the port is in use`);
  });

  it('names a data directory in use, and leaves its owner alone', async () => {
    const stderr = await failure('--master', master.url, '--data-dir', running.dataDir);
    expect(stderr).toContain(`is using the data directory ${running.dataDir}`);
    await running.submit(batch('unharmed'));
    await running.untilJob('unharmed', isSucceeded);
  });

  it('names a missing configuration file', async () => {
    expect(await failure('--config', 'absent.yaml')).toContain('Cannot read absent.yaml, the file of --config');
  });
});

it('says why it cannot reach the master, and takes jobs meanwhile', async () => {
  const rude = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => void rude.close());
  await once(rude, 'listening');
  const master = `127.0.0.1:${rude.address().port}`;
  const scheduler = await startScheduler({ master, waitUntilReady: false });
  const error = await scheduler.until(() => scheduler.logs().find(({ level }) => level === 50));
  expect(error).toMatchObject({
    msg: expect.stringContaining('Check --master'),
    cause: expect.stringContaining(master),
  });
  expect(await scheduler.request('GET', '/readyz')).toMatchObject({
    status: 503,
    body: { problem: expect.stringContaining(master) },
  });
  expect(await scheduler.get('/healthz')).toEqual({ alive: true });
  expect((await scheduler.submit(batch('early'))).status).toBe('pending');
  expect((await scheduler.stop()).code).toBe(0);
});

it('ends its streams on SIGTERM, and leaves the tasks for the next start', async () => {
  const { master, scheduler: first } = await startCluster({ masterArgs: ['--execute'] });
  await first.submit(service('web', { instances: 2 }));
  await first.untilJob('web', isAllReady);
  const { items } = await first.get('/v1/jobs/web/tasks');
  const stream = await follow(`${first.url}/v1/events`);
  first.signal('SIGTERM');
  expect(await first.stop('SIGINT')).toMatchObject({ code: 0, stderr: '' });
  await expect.poll(() => stream.hasEnded).toBe(true);

  const second = await startScheduler({ master: master.url, dataDir: first.dataDir, args: ['--log-level', 'debug'] });
  await expect
    .poll(() => second.logs('task update')[0])
    .toMatchObject({ level: 20, state: 'TASK_RUNNING', reason: 'REASON_RECONCILIATION' });
  expect((await second.get('/v1/jobs/web/tasks')).items.map(({ taskId }) => taskId)).toEqual(
    items.map(({ taskId }) => taskId),
  );
});

it('reloads what it can, names what needs a restart, and survives a bad file', async () => {
  const file = fileWith('logLevel: error');
  const { scheduler } = await startCluster({ args: ['--config', file, '--offer-hold', '1s'] });
  await scheduler.submit(batch('quiet', { instances: 3 }));
  await scheduler.untilJob('quiet', isSucceeded);

  writeFileSync(file, 'logLevel: info\nworkers: many');
  expect((await scheduler.reload()).cause).toContain('line 2, workers');
  expect((await scheduler.metrics()).paceline_reload_failed).toBe(1);
  await scheduler.send('POST', '/v1/jobs/quiet/start');
  await scheduler.untilJob('quiet', isSucceeded);

  writeFileSync(file, 'logLevel: info\nworkers: 3\nofferHold: 9s\nhistoryMaxAge: 0\nhistoryMaxTasks: 0');
  expect((await scheduler.reload()).changed).toEqual(['historyMaxAge', 'historyMaxTasks', 'logLevel']);
  expect(scheduler.logs('task update')).toEqual([]);
  expect(scheduler.logs('these changes need a restart')).toMatchObject([{ settings: ['workers'] }]);
  expect((await scheduler.metrics()).paceline_reload_failed).toBe(0);
  await expect.poll(() => scheduler.logs('history pruned')).toMatchObject([{ tasks: 6 }]);
});

describe('a storm', () => {
  const TASKS = 20_000;
  const storm = batch('storm', { instances: TASKS });

  it('is counted in full, logged in part, and not held up by a reader that stalls', async () => {
    const { scheduler } = await startCluster({ agents: 20 });
    (await open(`${scheduler.url}/v1/events`)).on('error', () => {}).pause();
    await scheduler.submit(storm);
    await scheduler.untilJob('storm', isSucceeded);
    await expect
      .poll(() => scheduler.metrics())
      .toMatchObject({
        paceline_tasks_launched_total: TASKS,
        paceline_stream_readers_cut_off_total: 1,
        paceline_stream_readers: 0,
      });
    // At least, since a busy machine makes the master send some again.
    const acks = async () => (await scheduler.metrics())['paceline_acks_total{result="sent"}'];
    await expect.poll(acks).toBeGreaterThanOrEqual(3 * TASKS);
    const metrics = await scheduler.metrics();
    expect(metrics['paceline_updates_total{state="TASK_FINISHED"}']).toBeGreaterThanOrEqual(TASKS);
    for (const timer of ['offers_handling', 'update_handling', 'build', 'commit', 'offer_to_accept']) {
      expect(metrics[`paceline_${timer}_seconds_count`], timer).toBeGreaterThan(0);
    }

    await scheduler.stop();
    const logged = scheduler.logs('task update');
    const leftOut = scheduler.logs('lines left out').filter(({ of }) => of === 'task updates');
    expect(logged[0]).toMatchObject({
      task: expect.stringMatching(/^storm-/),
      state: 'TASK_STARTING',
      source: 'SOURCE_EXECUTOR',
    });
    expect(leftOut.length).toBeGreaterThan(0);
    expect(leftOut.reduce((sum, line) => sum + line.leftOut, logged.length)).toBeGreaterThanOrEqual(3 * TASKS);
  });

  it('loses no task with a worker that dies', async () => {
    const mark = join(temporaryDir(), 'died');
    // Ends the first building thread that is about to hand back launches.
    const saboteur = fileWith(
      `const { isMainThread, MessagePort } = require('node:worker_threads');
       const { existsSync, writeFileSync } = require('node:fs');
       const post = MessagePort.prototype.postMessage;
       if (!isMainThread) MessagePort.prototype.postMessage = function (message, ...rest) {
         if (message?.result?.launches?.length > 0 && !existsSync('${mark}')) process.exit(writeFileSync('${mark}', ''));
         return post.call(this, message, ...rest);
       };`,
      'saboteur.cjs',
    );
    const master = await startFakeMaster();
    const scheduler = await startScheduler({ master: master.url, env: { NODE_OPTIONS: `--require ${saboteur}` } });
    await scheduler.submit(batch('storm', { instances: 500, retries: 0 }));
    await scheduler.untilJob('storm', isSucceeded);
    const metrics = await scheduler.metrics();
    expect(metrics.paceline_build_failures_total).toBeGreaterThan(0);
    expect(metrics.paceline_tasks_launched_total).toBe(500);
  });
});
