import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, it } from 'vitest';
import { skipPostgres } from '@paceline/testkit/postgres';
import { temporaryDir } from '@paceline/testkit/temporary';
import { OPERATION_LABELS, OPERATION_NAMES } from '../src/report/measures.js';
import { STORMS } from '../src/storms/catalog.js';
import { bench } from './program.js';

const TINY = ['--tasks', '600', '--agents', '5'];
const SEVERAL_PROCESSES = { timeout: 240_000 };
const CARELESS_PEER = `"${process.execPath}" "${fileURLToPath(new URL('careless-peer.js', import.meta.url))}"`;

const skipGo = !existsSync('/usr/share/gocode/src/github.com/mesos/mesos-go') && process.env.CI !== 'true';
if (skipGo)
  console.warn(
    'mesos-go is not installed (apt-get install golang-go golang-github-mesos-mesos-go-dev), so its tests are skipped.',
  );

async function reportOf(...args: string[]) {
  const { exitCode, stdout, stderr } = await bench([...args, '--json']);
  expect(exitCode, stderr + stdout).toBe(0);
  return JSON.parse(stdout);
}

describe('paceline-bench storm', SEVERAL_PROCESSES, () => {
  it('prints rate, CPU and memory, saves its reports, ignores the settings of the shell, and leaves nothing behind', async () => {
    const [out, temp] = [temporaryDir(), temporaryDir()];
    const files = ['--json', join(out, 'r.json'), '--html', join(out, 'r.html'), '--record', join(out, 'r.trace')];
    const { exitCode, stdout, stderr } = await bench([...TINY, ...files], { TMPDIR: temp, PACELINE_STORE: 'no URL' });
    expect(exitCode, stderr).toBe(0);
    expect(stdout).toMatch(/Tasks a second +[\d,.]+\nCPU a task +[\d,.]+ µs\n[^]*Peak memory +[\d,.]+ MiB/);
    expect(JSON.parse(readFileSync(join(out, 'r.json'), 'utf8')).series[0].summary.traceMiB.median).toBeGreaterThan(0);
    expect(readFileSync(join(out, 'r.html'), 'utf8')).toContain('<polyline');
    expect(readdirSync(temp)).toEqual([]);
  });

  it("keeps the first round's trace, and measures a later round's elsewhere", async () => {
    const out = temporaryDir();
    const { series } = await reportOf(...TINY, '--rounds', '2', '--record', join(out, 'r.trace'));
    const [first, second] = series[0].rounds.map(({ figures }) => figures.traceMiB * 2 ** 20);
    expect(readdirSync(out)).toEqual(['r.trace']);
    expect(first).toBe(statSync(join(out, 'r.trace')).size);
    expect(second).toBeGreaterThan(0);
  });

  const ownFigures = {
    'small-jobs': 'submitSeconds',
    rescinds: 'rescinds',
    failover: 'reconcileSeconds',
    'api-load': 'apiP99Ms',
  };
  it.concurrent.each(Object.keys(STORMS).slice(1))('completes %s with clean books', async (name) => {
    const size =
      name === 'failover'
        ? ['--tasks', '150', '--agents', '5']
        : name === 'rescinds'
          ? ['--tasks', '2000', '--agents', '20']
          : TINY;
    const { series } = await reportOf('storm', name, ...size);
    expect(series[0].summary).toHaveProperty(ownFigures[name] ?? 'tasksPerSecond');
  });

  it.skipIf(skipGo || skipPostgres)('takes turns with the Go peer, on PostgreSQL', async () => {
    const { exitCode, stdout, stderr } = await bench([...TINY, '--peer', 'go', '--store', 'postgres', '--rounds', '2']);
    expect(exitCode, stderr).toBe(0);
    expect(stderr.match(/(?<=^Round )\d of 2: \w+/gm)).toEqual([
      '1 of 2: Paceline',
      '1 of 2: Go',
      '2 of 2: Paceline',
      '2 of 2: Go',
    ]);
    expect(stdout).toMatch(/PostgreSQL's CPU a task[^]*rate against Go peer: [\d.]+×/);
  });

  it.concurrent.each([
    ['no mistake', 0, /rate against Peer 1/],
    ['sleepy', 0, /rate against Peer 1/],
    [
      'small',
      3,
      /Its tasks: 4 of cpus:0.01;disk:0.64;mem:1.28;ports:1\.\n +Paceline's: 4 of cpus:1;disk:64;mem:128;ports:1/,
    ],
    ['portless', 3, /Peer 1 did other work/],
    ['double', 1, /FAILED: Peer 1, round 1: Instances launched twice: 1\./],
    ['lose', 1, /FAILED: Peer 1, round 1: Tasks lost.*: 1\./],
  ])('judges by the books a peer that is told: %s', async (mistake, status, words) => {
    const patience = mistake === 'lose' ? '5' : '30';
    const { exitCode, stdout, stderr } = await bench([
      '--tasks',
      '4',
      '--agents',
      '1',
      '--patience',
      patience,
      '--peer',
      `${CARELESS_PEER} ${mistake}`,
    ]);
    expect(stdout, stderr).toMatch(words);
    expect(exitCode).toBe(status);
    expect(stdout.includes('rate against')).toBe(status === 0);
  });

  it('gives no ratio in a storm with constraints, which the peer is not given', async () => {
    const size = ['--tasks', '4', '--agents', '1'];
    const { exitCode, stdout } = await bench(['storm', 'constraints', ...size, '--peer', CARELESS_PEER]);
    expect(stdout).toMatch(/jobs have constraints[^]*Verdict: cannot judge/);
    expect(stdout).not.toContain('rate against');
    expect(exitCode).toBe(3);
  });

  it('finds a scheduler that logs text, and only errors', async () => {
    const { series } = await reportOf(...TINY, '--serve-arg=--log-format=text', '--serve-arg=--log-level=error');
    expect(series[0].summary).toHaveProperty('tasksPerSecond');
  });

  it("shows the scheduler's own words when it cannot start", async () => {
    const { exitCode, stderr } = await bench([...TINY, '--serve-arg=--no-such-flag']);
    expect(stderr).toMatch(/The scheduler ended early[^]*--no-such-flag/);
    expect(exitCode).toBe(1);
  });

  it('removes its folders on Ctrl-C', async () => {
    const temp = temporaryDir();
    const running = bench(['storm', 'failover', '--tasks', '320', '--agents', '1'], { TMPDIR: temp });
    await expect.poll(() => readdirSync(temp, { recursive: true }).length).toBeGreaterThan(2);
    running.kill('SIGINT');
    expect((await running).exitCode).toBe(130);
    expect(readdirSync(temp)).toEqual([]);
  });
});

describe.concurrent('paceline-bench target', SEVERAL_PROCESSES, () => {
  /** Each verdict's figure, by what it measures. */
  async function figuresOf(names: string[], scale = '0.005') {
    const { exitCode, stdout, stderr } = await bench(['target', ...names, '--scale', scale, '--rounds', '1', '--json']);
    // A small run says nothing about a target.
    expect(exitCode, stderr + stdout).toBe(3);
    const { verdicts, series } = JSON.parse(stdout);
    expect(new Set(verdicts.map(({ outcome }) => outcome))).toEqual(new Set(['not judged']));
    expect(series.flatMap(({ rounds }) => rounds.flatMap(({ faults }) => faults))).toEqual([]);
    return Object.fromEntries(verdicts.map(({ measure, figure }) => [measure, figure]));
  }

  const figureIn = (unit: string) => expect.stringMatching(new RegExp(`^[\\d,.]+ ?${unit}`));

  it('measures latency at half load, growth over successive jobs, and the cost of parked jobs', async () => {
    expect(await figuresOf(['latency', 'soak', 'parked'])).toEqual({
      'Offer to ACCEPT at half load, p99': figureIn('ms$'),
      'That load against full load': figureIn('× .* against'),
      'Memory, last quarter against the third': figureIn('×$'),
      'Database, last quarter against the third': figureIn('×$'),
      'CPU while nothing fits': figureIn('%'),
      'Slowest start of a job that fits': figureIn('ms$'),
    });
  });

  it('times the event loop while victims are chosen', async () => {
    expect(await figuresOf(['preemption'], '0.0005')).toEqual({ 'Choosing victims, longest hold': figureIn('ms$') });
  });

  it('times the event loop during each operation on a large service', async () => {
    const figures = await figuresOf(['stall'], '0.0002');
    expect(Object.keys(figures)).toEqual(OPERATION_NAMES.map((name) => `${OPERATION_LABELS[name]}, longest hold`));
    for (const figure of Object.values(figures)) expect(parseFloat(figure)).toBeGreaterThan(0);
  });

  it.skipIf(skipGo || skipPostgres)('measures building against Go, and a takeover on PostgreSQL', async () => {
    expect(await figuresOf(['build', 'takeover'])).toEqual({
      'Building against the Go peer': figureIn('× .* against'),
      "Leader killed to the standby's launch": figureIn('s$'),
      "Leader frozen to the standby's launch": figureIn('s$'),
    });
  });

  it('measures each speed trick against its plain library, and the rate of the example framework', async () => {
    expect(await figuresOf(['tricks', 'example'])).toEqual({
      'Tasks a second of the example framework': figureIn('$'),
      'Building with protobufjs, CPU a task against ours': figureIn('× .* against'),
      'Sending ACCEPTs with undici, CPU a task against ours': figureIn('× .* against'),
      'Reading updates with protobufjs, CPU a task against ours': figureIn('× .* against'),
      'Acknowledging with undici, CPU a task against ours': figureIn('× .* against'),
    });
  });
});
