import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { startFakeMaster } from '@paceline/fake-master';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { recordingPath } from '@paceline/testkit/recordings';
import { apiAt, startProgram, startScheduler } from '@paceline/test-programs';
import { fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';
import { defaultSpeed } from '../src/replay/pace.js';
import { PATIENCE_MS } from '../src/replay/requests.js';
import { shareOfCount, sharesOf } from '../src/replay/scaling.js';
import { Script } from '../src/replay/script.js';
import { bench } from './program.js';

const EXAMPLE = fileURLToPath(new URL('../../examples/traces/dev.jsonl.gz', import.meta.url));
const FIRST_RELEASE = fileURLToPath(new URL('../../packages/trace/test/fixtures/0.1.0.jsonl.gz', import.meta.url));

async function replay(...args) {
  const { exitCode, stdout, stderr } = await bench(['replay', ...args, '--json']);
  expect(stdout, stderr).not.toBe('');
  const { verdicts, notes, series } = JSON.parse(stdout);
  const outcomes = verdicts.map(({ outcome }) => outcome);
  expect(series[0].rounds[0].faults).toEqual([]);
  expect(exitCode, stdout).toBe(outcomes.includes('missed') ? 1 : outcomes.includes('not judged') ? 3 : 0);
  expect(series[0].summary).toHaveProperty('launchesPerSecond');
  expect(stdout).not.toContain('tasksPerSecond');
  const column = (field) =>
    Object.fromEntries(verdicts.map((row) => [row.measure.split(' ')[1], Number(row[field].replaceAll(',', ''))]));
  return {
    actual: column('figure'),
    recorded: column('target'),
    notes: notes.join('\n'),
    stderr,
    exitCode,
    round: series[0].rounds[0],
  };
}

const traceOf = (events) =>
  [{ format: 'paceline-trace', version: 1 }, ...events].map((line) => `${JSON.stringify(line)}\n`).join('');
const agent = (number) => ({
  ms: 0,
  type: 'agent',
  agent: number,
  hostname: `host${number}`,
  resources: { cpus: 4, mem: 64 },
  ports: [],
  attributes: { '@region': 'north', '@zone': 'a' },
});
const submit = (job, instances, more = {}) => ({
  ms: 0,
  type: 'submit',
  job,
  shape: { name: `job ${job}`, kind: 'batch', instances, resources: { cpus: 1, mem: 1 }, ...more },
});
const launched = (job, instances) => ({ ms: 0, type: 'launched', job, instances });
const ended = (job, outcome, instances, ms = 10) => {
  return { ms, type: 'ended', job, outcome, instances, ranMs: instances.map(() => ms) };
};
const numbers = (count) => [...Array(count).keys()];

test('a trace recorded from paceline dev replays to the same counts', { timeout: 120_000 }, async () => {
  const trace = join(temporaryDir(), 'dev.jsonl.gz');
  const dev = startProgram(['dev', '--listen', '127.0.0.1:0', '--log-format', 'json', '--record', trace]);
  const api = apiAt(JSON.parse(await dev.until(() => dev.lines.find((line) => line.includes('"listening"')))).url);
  const reaches = (name, check) => dev.until(async () => check(await api.get(`/v1/jobs/${name}`)));
  await dev.until(async () => (await api.request('GET', '/readyz')).status === 200);
  const resources = { cpus: 0.1, mem: 16 };
  const web = { name: 'web', instances: 2, resources, command: 'sleep 600', update: { minReady: '0s' } };
  await api.submit(web);
  const command = 'test $PELOTON_INSTANCE_ID -lt 4';
  await api.submit({ name: 'sums', kind: 'batch', instances: 6, resources, command, retries: 1 });
  await reaches('web', ({ counts }) => counts.ready === 2);
  await api.submit({ ...web, command: 'sleep 601' });
  await reaches('web', ({ rollout }) => rollout.state === 'done');
  await api.send('POST', '/v1/jobs/web/scale', { instances: 1 });
  await reaches('sums', ({ status }) => status === 'failed');
  await api.send('POST', '/v1/jobs/sums/start');
  await reaches('sums', ({ status }) => status === 'failed');
  await api.send('DELETE', '/v1/jobs/sums');
  await dev.until(async () => (await api.get('/v1/status')).liveTasks === 1);
  await dev.stop();

  const counts = { launched: 20, finished: 8, failed: 8, killed: 3, lost: 0 };
  for (const speed of ['2', 'max']) {
    expect(await replay(trace, '--speed', speed)).toMatchObject({ actual: counts, recorded: counts });
  }
});

test('a trace of batch jobs that were run again replays to the same counts', { timeout: 120_000 }, async () => {
  // Instance 0 succeeds and 1 fails. Instance 2 runs until it is killed, unless its command is "last".
  const behaviour = ({ taskId, info }) =>
    [{}, { outcome: 'failed' }, { durationMs: info.command.value.endsWith(';last') ? 0 : Infinity }][
      taskId.split('-')[1]
    ];
  const master = await startFakeMaster({ behaviour, allocationIntervalMs: 10 });
  onTestFinished(() => master.close());
  const trace = join(temporaryDir(), 'trace.gz');
  const scheduler = await startScheduler({ master: master.url, args: ['--record', trace] });
  const run = async (command, query, launches) => {
    const file = { name: 'sums', kind: 'batch', instances: 3, resources: { cpus: 0.1, mem: 16 }, command };
    await scheduler.send('PUT', `/v1/jobs/sums${query}`, file);
    await scheduler.until(() => master.ledger.read().launches === launches);
    await scheduler.until(() => master.ledger.read().unacknowledgedUpdates === 0);
  };
  await run('first', '', 3);
  await run('second', '?rerun=all', 6);
  await run('second', '?rerun=unfinished', 7);
  await run('last', '?rerun=unfinished', 9);
  await run('last', '?rerun=unfinished', 10);
  await scheduler.stop();

  const counts = { launched: 10, finished: 3, failed: 5, killed: 2, lost: 0 };
  for (const speed of ['1', 'max']) {
    expect(await replay(trace, '--speed', speed)).toMatchObject({ actual: counts, recorded: counts });
  }
});

test('the shipped trace replays to its own counts', async () => {
  const { actual, recorded } = await replay(EXAMPLE, '--speed', '20');
  expect(actual).toEqual(recorded);
  expect(Math.min(actual.finished, actual.failed, actual.killed)).toBeGreaterThan(0);
});

test.each(['3', 'max'])('a trace of 0.1.0, with batch jobs changed under way, replays at speed %s', async (speed) => {
  const counts = { launched: 20, finished: 8, failed: 8, killed: 4, lost: 0 };
  expect(await replay(FIRST_RELEASE, '--speed', speed)).toMatchObject({ actual: counts, recorded: counts });
});

test('the offer storm of real Mesos replays, with its rescinds and its dying agent', async () => {
  const { actual, recorded, notes, exitCode } = await replay(recordingPath('offer-storm'), '--speed', '40');
  expect(exitCode).toBe(actual.lost > 0 ? 3 : 0);
  expect(recorded).toEqual({ launched: 291, finished: 278, failed: 13, killed: 0, lost: 0 });
  expect(actual.launched).toBe(291);
  expect(actual.finished + actual.failed + actual.lost).toBe(291);
  expect(notes).toContain('102 × was dropped by Mesos');
  expect(notes).toMatch(/The master made [\d,]+ offers, [1-9][\d,]* of them rescinded/);
});

test('the published openb trace replays', { timeout: 240_000 }, async ({ skip }) => {
  const outside = process.env.PACELINE_OUTSIDE_DATA;
  skip(!outside, 'PACELINE_OUTSIDE_DATA is not set');
  const { actual, notes } = await replay(join(outside, 'traces', 'openb_pod_list_default.csv'), '--speed', 'max');
  expect(actual).toEqual({ launched: 4682, finished: 3973, failed: 709, killed: 0, lost: 0 });
  expect(notes).toContain('3,078 × wants part of a GPU');
});

test('lists in the form of openb replay on GPUs of the model that a pod names', async () => {
  const nodes = fileWith('sn,cpu_milli,memory_mib,gpu,model\na,8000,64,0,\nb,8000,64,1,T4\n');
  const pods = fileWith(
    'name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,pod_phase,creation_time,deletion_time,scheduled_time\n' +
      'p,500,0,1,1000,T4|P100,Running,0,9,0\nq,500,8,1,1000,,Failed,1,5,2\nr,500,8,1,300,,Running,1,5,2\n',
  );
  const { actual, notes } = await replay(pods, nodes, '--speed', 'max');
  expect(actual).toMatchObject({ launched: 2, finished: 1, failed: 1 });
  expect(notes).toContain('1 × wants part of a GPU');
});

test('a trace that a crash cut short replays as far as it goes, at a fractional scale', async () => {
  const events = [agent(0), submit(0, 10), launched(0, numbers(10)), ended(0, 'finished', numbers(8))];
  const bytes = gzipSync(traceOf([...events, ended(0, 'failed', [8, 9])]), { level: 0 });
  const { actual, recorded, notes } = await replay(fileWith(bytes.subarray(0, -30)), '--scale', '2.5');
  expect(actual).toEqual({ launched: 25, finished: 21, failed: 0, killed: 0, lost: 0 });
  expect(recorded).toEqual(actual);
  expect(notes).toContain('cut short');
});

test('a lost task spends its retry wherever it runs, and a dropped one is not played', async () => {
  const again = { ...launched(0, [0]), ms: 10 };
  const trace = traceOf([
    agent(0),
    submit(0, 1, { retries: 1, constraints: [['@zone', 'IS', 'a']] }),
    launched(0, [0]),
    ...[ended(0, 'dropped', [0]), again, ended(0, 'lost', [0]), again, ended(0, 'finished', [0])],
  ]);
  const counts = { launched: 2, finished: 1, failed: 0, killed: 0, lost: 1 };
  expect(await replay(fileWith(trace), '--speed', 'max')).toMatchObject({ actual: counts, recorded: counts });
});

// These spend most of their time waiting, so they wait together.
describe.concurrent('a replay that differs from its trace', { timeout: 120_000 }, () => {
  let dir;
  beforeAll(() => {
    dir = temporaryDir();
    return stopAll;
  });
  const traceFile = (name, events) => fileWith(traceOf(events), name, dir);

  test('the wait for a task that never comes is left out of the figures', async () => {
    // The cluster has room for four of the five, so the stop waits until the replay's patience is spent.
    const events = [agent(0), submit(0, 5), launched(0, numbers(5)), { ms: 0, type: 'stop', job: 0 }];
    const { actual, round, exitCode } = await replay(traceFile('patience', events), '--speed', 'max');
    expect({ actual, exitCode }).toMatchObject({ actual: { launched: 4, killed: 4 }, exitCode: 1 });
    expect(round.figures.wallSeconds * 1000).toBeLessThan(PATIENCE_MS);
    expect(round.timeline.filter(({ seconds }) => seconds > round.figures.wallSeconds + 1)).toEqual([]);
  });

  test("says in the scheduler's words why a job got no task", async () => {
    const tooLarge = submit(0, 1, { resources: { cpus: 9 } });
    const trace = traceFile('large', [agent(0), tooLarge, launched(0, [0]), ended(0, 'finished', [0])]);
    const { actual, notes, stderr, exitCode, round } = await replay(trace);
    expect([actual.launched, exitCode]).toEqual([0, 1]);
    expect(round.figures.wallSeconds * 1000).toBeLessThan(PATIENCE_MS);
    expect(notes).toMatch(/Job job 0 got 0 of 1 tasks\. .*cpus/);
    expect(stderr).toContain('0 of 1 tasks launched');
  });

  test('a task that goes down with its agent only in the replay leaves the counts unjudged', async () => {
    const left = { ms: 2000, type: 'agent-left', agent: 0 };
    const end = { ...ended(0, 'finished', [0], 60_000), ms: 2000 };
    const { actual, exitCode } = await replay(traceFile('left', [agent(0), submit(0, 1), launched(0, [0]), left, end]));
    expect({ lost: actual.lost, exitCode }).toEqual({ lost: 1, exitCode: 3 });
  });

  test('a batch job that finishes sooner than in the trace is not run again by a later update', async () => {
    const update = { ...submit(0, 1, { priority: 1 }), ms: 2000 };
    const late = [update, { ...launched(0, [0]), ms: 2000 }, { ...ended(0, 'finished', [0]), ms: 2000 }];
    const { actual } = await replay(traceFile('late', [agent(0), submit(0, 1), ...late]));
    expect(actual).toMatchObject({ launched: 1, finished: 1 });
  });
});

test.each([
  [[fileURLToPath(import.meta.url)], /^error: .* is not a trace/],
  [[recordingPath('authentication')], /^error: There is nothing to replay/],
  [[recordingPath('offer-storm'), '--scale', '9000'], /more than 100,000 agents/],
])('refuses bad input, case %#', async (args, message) => {
  expect(await bench(['replay', ...args])).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(message) });
});

test.each(['json', 'html'])('--%s does not overwrite the trace under another name', async (format) => {
  const content = traceOf([agent(0), submit(0, 1)]);
  const [trace, link] = [fileWith(content), join(temporaryDir(), `report.${format}`)];
  symlinkSync(trace, link);
  expect((await bench(['replay', trace, `--${format}`, link])).stderr).toContain('would overwrite the input');
  expect(readFileSync(trace, 'utf8')).toBe(content);
});

test('refuses a newer version by name', async () => {
  const { stderr } = await bench(['replay', fileWith(traceOf([]).replace('1', '7'))]);
  expect(stderr).toMatch(/version 7, and this Paceline reads up to version 2/);
});

describe('the arithmetic', () => {
  test.each([0.01, 0.37, 1, 2.5])('a scale of %d keeps the total of many jobs of one instance', (scale) => {
    const sizes = sharesOf(scale).flatMap((share) => numbers(10_000).map((item) => shareOfCount(1, share, item)));
    expect(Math.abs(sizes.reduce((sum, size) => sum + size) - 10_000 * scale)).toBeLessThan(5);
  });

  test('a script gives back each attempt as it was added, however long it ran', () => {
    const acts = ['failed', 'lost', 'killed', 'finished'].map((outcome, at) => ({ outcome, ranMs: at * 13e9 + at }));
    const script = new Script();
    for (const { outcome, ranMs } of acts) script.add(999_999, outcome, ranMs);
    expect(numbers(5).map((attempt) => script.act(999_999, attempt))).toEqual([...acts, undefined]);
    expect(script.act(0, 0)).toBeUndefined();
  });

  test('a short trace plays in real time, and one of months in about half a minute', () => {
    expect([defaultSpeed(93_000), defaultSpeed(149 * 86_400_000)]).toEqual([1, 400_000]);
  });
});
