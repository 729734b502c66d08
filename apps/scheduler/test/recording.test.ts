import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { startFakeMaster } from '@paceline/fake-master';
import { Findings, openTrace } from '@paceline/trace';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startScheduler } from '@paceline/test-programs';
import { temporaryDir } from '@paceline/testkit/temporary';
import { LogOutput } from '../src/common/log-output.js';
import { runInProcess } from './cli/support.js';
import { batch, isAllReady, isSucceeded, service } from './serve-support.js';

async function startMaster(options = {}) {
  const master = await startFakeMaster({ agents: 2, allocationIntervalMs: 10, ...options });
  onTestFinished(() => master.close());
  return master;
}

async function eventsOf(path, findings = new Findings()) {
  const events = [];
  for await (const event of (await openTrace([path])).events(findings)) events.push(event);
  return events;
}

/** How many agents, jobs or tasks are named, by outcome or else by type of event. */
function countEvents(events) {
  const counts = {};
  for (const { type, outcome = type, agents, instances = agents } of events) {
    counts[outcome] = (counts[outcome] ?? 0) + (instances?.length ?? 1);
  }
  return counts;
}

test('records agents, offers, rescinds, requests and outcomes, and nothing private', async () => {
  const master = await startMaster({ resources: 'cpus:4;mem:1024;disk:10;ports:[100-199]', attributes: 'rack:r1' });
  const trace = join(temporaryDir(), 'trace.gz');
  const args = ['--record', trace, '--offer-hold', '1h'];
  const scheduler = await startScheduler({ master: master.url, args });
  const web = service('web', {
    instances: 2,
    command: 'sleep 600; echo hush1',
    env: { HUSH2: 'hush3' },
    labels: { hush4: 'hush5' },
    description: 'hush6',
    uris: ['http://127.0.0.1:1/hush7'],
    ports: [{ name: 'hush8', env: 'HUSH9' }],
    constraints: [['rack', 'IS', 'r1']],
    update: { minReady: '0s' },
    killDelay: '0s',
  });
  await scheduler.until(async () => (await scheduler.get('/v1/status')).heldOffers > 0);
  master.faults.rescindOffers();
  await scheduler.submit(web);
  await scheduler.untilJob('web', isAllReady);
  await scheduler.send('POST', '/v1/jobs/web/scale', { instances: 1 });
  await scheduler.submit({ ...web, instances: 1, env: { HUSH2: 'hush10' } });
  await scheduler.untilJob('web', (job) => job.rollout.state === 'done');
  await scheduler.send('POST', '/v1/jobs/web/stop');
  await scheduler.untilJob('web', (job) => job.status === 'stopped');
  await scheduler.send('DELETE', '/v1/jobs/web');
  await scheduler.submit(batch('flaky', { instances: 3, command: 'exit 1', retries: 1, backoff: { initial: '0s' } }));
  await scheduler.untilJob('flaky', (job) => job.status === 'failed');
  master.removeAgent(master.agents()[0].id);
  await scheduler.until(async () => (await scheduler.get('/v1/status')).agents === 1);
  await scheduler.stop();

  expect(gunzipSync(readFileSync(trace)).toString()).not.toMatch(/hush|sleep|exit/i);
  expect(statSync(trace).mode & 0o777).toBe(0o600);
  const events = await eventsOf(trace);
  const counts = countEvents(events);
  expect(counts).toMatchObject({ agent: 2, 'agent-left': 1, killed: 3, failed: 6, end: 1 });
  expect(counts.launched - (counts.dropped ?? 0)).toBe(9);
  expect(counts.offers).toBeGreaterThan(1);
  expect(counts.rescinds).toBeGreaterThan(0);
  expect(events[0]).toMatchObject({
    resources: { cpus: 4, mem: 1024 },
    ports: [[100, 199]],
    attributes: { rack: 'r1' },
  });
  expect(events.filter(({ type }) => /submit|scale|stop|start|delete/.test(type))).toMatchObject([
    { type: 'submit', job: 0, shape: { name: 'web', instances: 2, ports: [0], constraints: [['rack', 'IS', 'r1']] } },
    { type: 'scale', job: 0, instances: 1 },
    { type: 'submit', job: 0, shape: { instances: 1, revision: 1 } },
    { type: 'stop', job: 0 },
    { type: 'delete', job: 0 },
    { type: 'submit', job: 1, shape: { name: 'flaky', kind: 'batch', retries: 1 } },
  ]);
});

test('leaves out templates and daemons, and submits work that waits for a parent at its release', async () => {
  const master = await startMaster();
  const trace = join(temporaryDir(), 'trace.gz');
  const scheduler = await startScheduler({ master: master.url, args: ['--record', trace] });
  const quick = { update: { minReady: '0s' } };
  await scheduler.submit(service('logs', { ...quick, kind: 'daemon' }));
  await scheduler.submit(service('web', quick));
  await scheduler.untilJob('web', isAllReady);
  await scheduler.submit(service('web', { ...quick, env: { RELEASE: '2' }, after: 'load' }));
  await scheduler.submit(batch('load', { after: 'tick' }));
  await scheduler.submit(batch('tick', { schedule: { on: 'trigger' } }));
  await scheduler.send('POST', '/v1/jobs/tick/trigger');
  await scheduler.untilJob('web', (job) => job.rollout.state === 'done');
  await scheduler.stop();

  const events = await eventsOf(trace);
  const submitted = events.flatMap(({ shape }) => (shape ? [[shape.name, shape.revision]] : []));
  expect(submitted).toEqual([
    ['web', undefined],
    ['tick.n1', undefined],
    ['load', undefined],
    ['web', 1],
  ]);
  expect(countEvents(events).launched).toBe(4);
});

test('starts with a snapshot when switched on by SIGHUP, and ends when switched off', async () => {
  const behaviour = ({ taskId }) => (/^half-[23]-/.test(taskId) ? { durationMs: Infinity } : undefined);
  const master = await startMaster({ behaviour });
  const folder = temporaryDir();
  const [config, trace] = [join(folder, 'config.yaml'), join(folder, 'trace.gz')];
  writeFileSync(config, '{}');
  const scheduler = await startScheduler({ master: master.url, args: ['--config', config] });
  await scheduler.submit(batch('done'));
  await scheduler.submit(batch('half', { instances: 4 }));
  await scheduler.untilJob('done', isSucceeded);
  await scheduler.untilJob('half', ({ counts }) => counts.succeeded === 2 && counts.running === 2);

  writeFileSync(config, 'record: missing/trace.gz');
  expect(await scheduler.reload()).toMatchObject({ cause: expect.stringContaining('Cannot record to') });
  writeFileSync(config, 'record: trace.gz');
  await scheduler.reload();
  await scheduler.reload();
  for (const { taskId } of master.tasks().filter(({ isLive }) => isLive))
    master.faults.endTask({ taskId, exitCode: 0 });
  await scheduler.untilJob('half', isSucceeded);
  await scheduler.send('POST', '/v1/jobs/done/start');
  await scheduler.untilJob('done', isSucceeded);
  writeFileSync(config, '{}');
  await scheduler.reload();
  await scheduler.until(() => scheduler.logs('recording ended')[0]);

  const events = await eventsOf(trace);
  expect(events.slice(0, 4)).toMatchObject([
    { type: 'agent' },
    { type: 'agent' },
    { type: 'submit', shape: { name: 'half', instances: 2 } },
    { type: 'launched', instances: [0, 1] },
  ]);
  const ofHalf = events.filter(({ type, job }) => type === 'ended' && job === 0);
  expect(ofHalf.flatMap(({ instances }) => instances)).toEqual([0, 1]);
  expect(countEvents(events)).toMatchObject({ submit: 2, launched: 3, finished: 3, end: 1 });
  expect(scheduler.logs('recording')).toHaveLength(1);
});

test('follows reruns of batch jobs that were under way when it was switched on', async () => {
  const behaviour = ({ taskId, info }) =>
    info.command.value.endsWith(';old')
      ? /-0-/.test(taskId)
        ? { outcome: 'failed' }
        : { durationMs: Infinity }
      : undefined;
  const master = await startMaster({ behaviour });
  const folder = temporaryDir();
  const [config, trace] = [join(folder, 'config.yaml'), join(folder, 'trace.gz')];
  writeFileSync(config, '{}');
  const scheduler = await startScheduler({ master: master.url, args: ['--config', config] });
  for (const name of ['all', 'unfinished']) {
    await scheduler.submit(batch(name, { instances: 2, command: 'old' }));
    await scheduler.untilJob(name, ({ counts }) => counts.failed === 1 && counts.running === 1);
  }
  writeFileSync(config, 'record: trace.gz');
  await scheduler.reload();
  for (const name of ['all', 'unfinished']) {
    await scheduler.send('PUT', `/v1/jobs/${name}?rerun=${name}`, batch(name, { instances: 2, command: 'new' }));
    await scheduler.untilJob(name, isSucceeded);
  }
  await scheduler.stop();

  const events = await eventsOf(trace);
  const ofJob = (number) => events.filter(({ job }) => job === number);
  expect(countEvents(ofJob(0))).toEqual({ submit: 1, launched: 1, delete: 1, killed: 1 });
  expect(countEvents(ofJob(2))).toEqual({ submit: 1, launched: 2, finished: 2 });
  expect(countEvents(ofJob(1))).toEqual({ submit: 2, launched: 3, killed: 1, finished: 2 });
  expect(ofJob(1).filter(({ type }) => type === 'submit')).toMatchObject([
    { shape: { instances: 1 } },
    { shape: { instances: 2, revision: 1 }, rerun: 'unfinished' },
  ]);
});

test('keeps the trace of a crash, and records the restart beside it', async () => {
  const master = await startMaster();
  const folder = temporaryDir();
  const args = ['--record', join(folder, 'day.jsonl.gz')];
  const first = await startScheduler({ master: master.url, args });
  await first.submit(service('web', { instances: 2 }));
  await first.untilJob('web', isAllReady);
  await first.until(async () => countEvents(await eventsOf(args[1])).launched === 2);
  await first.stop('SIGKILL');
  const bytes = readFileSync(args[1]);

  const second = await startScheduler({ master: master.url, args, dataDir: first.dataDir });
  await second.until(async () => (await second.get('/v1/status')).agents === 2);
  await second.stop();
  expect(readFileSync(args[1])).toEqual(bytes);
  const findings = new Findings();
  await eventsOf(args[1], findings);
  expect(findings.notes).toEqual([expect.stringContaining('cut short')]);
  expect(countEvents(await eventsOf(join(folder, 'day-2.jsonl.gz')))).toMatchObject({
    agent: 2,
    submit: 1,
    launched: 2,
  });
});

test('goes on scheduling when the trace reaches its cap', async () => {
  const master = await startMaster();
  const folder = temporaryDir();
  const args = ['--record', join(folder, 'small'), '--record-max-size', '2KiB'];
  const scheduler = await startScheduler({ master: master.url, args });
  await scheduler.submit(batch('many', { instances: 3000 }));
  await scheduler.untilJob('many', isSucceeded);
  await scheduler.until(() => scheduler.logs('recording ended: the trace reached recordMaxSize')[0]);
  await scheduler.reload();
  expect(statSync(args[1]).size).toBeLessThanOrEqual(2048);
  expect(existsSync(join(folder, 'small-2'))).toBe(false);
});

test('refuses to start with a trace that cannot be created', async () => {
  const [master, folder] = [await startMaster(), temporaryDir()];
  const flags = ['--master', master.url, '--listen', '127.0.0.1:0', '--data-dir', join(folder, 'data')];
  // The log goes straight to the standard output of this process.
  vi.spyOn(LogOutput.prototype, 'write').mockReturnValue();
  const { code, stderr } = await runInProcess(['serve', ...flags, '--record', join(folder, 'no', 'trace')]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/^error: Cannot record to .*Name a file in a folder that exists/);
});
