import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { requestFleetStatus } from '@paceline/fleet';
import { DynamoFleetStore } from '@paceline/fleet/dynamodb';
import { build } from 'esbuild';
import { pino } from 'pino';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { startDynamoDb, startProxy } from '@paceline/testkit/dynamodb';
import { openFleetTable } from '../src/cli/commands/fleet-daemon.js';
import { FleetDaemon } from '../src/fleet-daemon/daemon.js';

const root = fileURLToPath(new URL('../../../', import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), 'fleet-daemon-'));
let dynamo;
beforeAll(async () => void (dynamo = await startDynamoDb()));
afterAll(async () => {
  await dynamo.close();
  rmSync(scratch, { recursive: true });
});

async function setUp(status, keys = {}) {
  const table = await dynamo.createTable();
  await table.putStatus(status);
  const folder = mkdtempSync(join(scratch, 'case-'));
  const configPath = join(folder, 'daemon.conf');
  const statusPath = join(folder, 'status.json');
  const logs = [];
  const logged = (text) => logs.filter(({ msg }) => msg.includes(text));

  function configure(changes = {}) {
    const all = {
      region: dynamo.region,
      cluster_name: 'lab',
      dynamodb_table: table.table,
      computefleet_status_path: statusPath,
      loop_time: 0.05,
      update_event_command: 'echo "$PACELINE_FLEET_TRANSITION"',
      ...keys,
      ...changes,
    };
    const lines = Object.entries(all).map((pair) => pair.join(' = '));
    writeFileSync(`${configPath}.new`, ['[clusterstatusmgtd]', ...lines].join('\n'));
    renameSync(`${configPath}.new`, configPath);
  }

  function run(options = {}) {
    const log = pino({}, { write: (line) => logs.push(JSON.parse(line)) });
    const openStore = vi.fn((config) => {
      const store = new DynamoFleetStore(config);
      vi.spyOn(store, 'close');
      return store;
    });
    const stopping = new AbortController();
    const ended = new FleetDaemon({ configPath, log, openStore, ...options }).run(stopping.signal);
    const stop = () => (stopping.abort(), ended);
    onTestFinished(stop);
    return { openStore, stop };
  }

  configure();
  const output = () => logged('Handler output').map(({ line }) => line);
  return { ...table, folder, configPath, statusPath, logs, logged, output, configure, run };
}

describe('the daemon', () => {
  it('stops and starts the fleet, with the status file and the output in the log', async () => {
    const { run, status, putStatus, output, statusPath, logged } = await setUp('STOP_REQUESTED');
    run();
    await expect.poll(status).toBe('STOPPED');
    expect(JSON.parse(readFileSync(statusPath, 'utf8'))).toEqual({
      status: 'STOP_REQUESTED',
      lastStatusUpdatedTime: expect.stringMatching(/^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\.\d{6}\+00:00$/),
    });
    await putStatus('START_REQUESTED');
    await expect
      .poll(() => logged('Changed').map(({ to }) => to))
      .toEqual(['STOPPING', 'STOPPED', 'STARTING', 'RUNNING']);
    expect(output()).toEqual(['stop', 'start']);
  });

  it('logs a lost race and follows the newer request', async () => {
    const { run, status, putStatus, output, folder, configure, logged } = await setUp('STOP_REQUESTED');
    configure({ update_event_command: `echo began; until [ -e '${folder}/go' ]; do sleep 0.02; done` });
    run();
    await expect.poll(output).toEqual(['began']);
    await putStatus('START_REQUESTED');
    writeFileSync(join(folder, 'go'), '');
    await expect.poll(status).toBe('RUNNING');
    expect(logged('Another writer')).toMatchObject([{ from: 'STOPPING', to: 'STOPPED' }]);
  });

  it('applies the time limit, and tries again', async () => {
    const keys = { update_event_command: 'exec sleep 50', update_event_timeout_minutes: 0.002 };
    const { run, status, logged, configure } = await setUp('STOP_REQUESTED', keys);
    run();
    await expect.poll(() => logged('handler failed').length).toBeGreaterThan(1);
    expect(logged('handler failed')[0]).toMatchObject({ code: 'handler-timeout' });
    expect(await status()).toBe('STOPPING');
    configure({ update_event_command: 'true', update_event_timeout_minutes: 1 });
    await expect.poll(status).toBe('STOPPED');
  });

  it('logs an unknown status and a missing record, and goes on', async () => {
    const { run, status, putStatus, putItem, logged, output } = await setUp('ASLEEP');
    run();
    const lastCode = () => logged('Could not read').at(-1)?.code;
    await expect.poll(lastCode).toBe('status-unknown');
    await putItem({});
    await expect.poll(lastCode).toBe('record-missing');
    expect(output()).toEqual([]);
    await putStatus('STOP_REQUESTED');
    await expect.poll(status).toBe('STOPPED');
  });

  it('follows the log level, and rebuilds its client only when the table settings change', async () => {
    const { run, logged, configure } = await setUp('RUNNING');
    const { openStore } = run();
    await expect.poll(() => logged('Applied').length).toBe(1);
    configure({ log_level: 'debug' });
    await expect.poll(() => logged('Read the fleet').length).toBeGreaterThan(2);
    expect(logged('Read the fleet')[0].since).toBe('2021-12-21T18:12:07.000Z');
    expect([openStore.mock.calls.length, logged('Applied').length]).toEqual([1, 2]);

    const other = await dynamo.createTable();
    await other.putStatus('STOP_REQUESTED');
    configure({ dynamodb_table: other.table, boto3_retry: 1 });
    await expect.poll(other.status).toBe('STOPPED');
    expect(openStore.mock.calls.map(([{ retries }]) => retries)).toEqual([5, 1]);
    expect(openStore.mock.results.map(({ value }) => value.close.mock.calls.length)).toEqual([1, 0]);
  });

  it('keeps the previous configuration while the file is bad', async () => {
    const { run, logged, configure, putStatus, status, output } = await setUp('RUNNING');
    run();
    await expect.poll(() => logged('Applied').length).toBe(1);
    configure({ update_event_command: 'echo new', loop_time: 'soon' });
    await expect.poll(() => logged('previous one stays')[0]?.error).toContain('loop_time is "soon"');
    await putStatus('STOP_REQUESTED');
    await expect.poll(status).toBe('STOPPED');
    expect(output()).toEqual(['stop']);
  });

  it('tries again until it has a good configuration to start with', async () => {
    const { run, logged, configure, configPath, status } = await setUp('STOP_REQUESTED');
    rmSync(configPath);
    run({ startRetryMs: 20 });
    await expect.poll(() => logged('trying again').length).toBeGreaterThan(1);
    configure();
    await expect.poll(status).toBe('STOPPED');
  });

  it('waits 60 s for that by default, and can be stopped meanwhile', async () => {
    const { run, logged } = await setUp('RUNNING', { region: '' });
    const { stop } = run();
    await expect.poll(() => logged('again in 60 s')[0]?.error).toContain('needs a value for region');
    await stop();
    expect(logged('Stopped')).toHaveLength(1);
  });

  it('uses the proxy, and keeps its password out of the log', async () => {
    const proxy = await startProxy(dynamo.endpoint);
    onTestFinished(proxy.close);
    const keys = { proxy: proxy.url.replace('//', '//ops:hunter2@'), log_level: 'trace' };
    const { run, status, logs, logged } = await setUp('STOP_REQUESTED', keys);
    run();
    await expect.poll(status).toBe('STOPPED');
    expect(proxy.tunnels[0].authorization).toBe(`Basic ${btoa('ops:hunter2')}`);
    proxy.close();
    await expect.poll(() => logged('Could not read').length).toBeGreaterThan(0);
    expect(JSON.stringify(logs)).not.toContain('hunter2');
  });
});

describe('opening the table for a request', () => {
  async function requestStop(options) {
    const store = await openFleetTable(options);
    onTestFinished(() => store.close());
    await requestFleetStatus(store, 'STOP_REQUESTED');
  }

  it('takes a table and a region, with no file', async () => {
    const { table, status } = await setUp('RUNNING');
    await requestStop({ table, region: dynamo.region });
    expect(await status()).toBe('STOP_REQUESTED');
  });

  it('takes a file that has no handler, and lets a flag override its table', async () => {
    const inFile = await setUp('RUNNING', { update_event_command: '' });
    const inFlag = await setUp('RUNNING');
    await requestStop({ config: inFile.configPath, table: inFlag.table });
    expect([await inFile.status(), await inFlag.status()]).toEqual(['RUNNING', 'STOP_REQUESTED']);
    await requestStop({ config: inFile.configPath });
    expect(await inFile.status()).toBe('STOP_REQUESTED');
  });
});

describe('the command, as a process', () => {
  const program = join(scratch, 'main.mjs');
  let startUpImports;

  beforeAll(async () => {
    symlinkSync(join(root, 'node_modules'), join(scratch, 'node_modules'));
    const contents = `
      import { program } from 'commander';
      import { addFleetDaemonCommand } from './apps/scheduler/src/cli/commands/fleet-daemon.js';
      addFleetDaemonCommand(program.command('fleet'));
      await program.parseAsync();`;
    const { metafile } = await build({
      stdin: { contents, resolveDir: root },
      outdir: scratch,
      entryNames: 'main',
      outExtension: { '.js': '.mjs' },
      bundle: true,
      splitting: true,
      metafile: true,
      platform: 'node',
      format: 'esm',
      conditions: ['@paceline/source'],
      external: Object.keys(JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')).dependencies),
    });
    const [, main] = Object.entries(metafile.outputs).find(([path]) => path.endsWith('main.mjs'));
    const librariesOf = ({ imports }) =>
      imports
        .filter(({ kind }) => kind === 'import-statement')
        .flatMap(({ path, external }) => (external ? path : librariesOf(metafile.outputs[path])));
    startUpImports = librariesOf(main);
  });

  function start({ logs }, flags, env = {}) {
    const child = spawn(process.execPath, [program, 'fleet', 'daemon', ...flags], {
      env: { ...process.env, ...dynamo.env, ...env },
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    onTestFinished(() => void child.kill('SIGTERM'));
    createInterface(child.stdout).on('line', (line) => logs.push(JSON.parse(line)));
    return child;
  }

  it('loads nothing but commander until it runs', () => {
    expect(new Set(startUpImports)).toEqual(new Set(['commander']));
  });

  it("keeps a scheduler's secrets from its handler", async () => {
    const fleet = await setUp('STOP_REQUESTED');
    const env = { PACELINE_TOKENS: 'hunter2', PACELINE_MASTER_SECRET: 'hunter2', RACK: 'a' };
    start(
      fleet,
      ['--config', fleet.configPath, '--handler', 'echo "$PACELINE_TOKENS$PACELINE_MASTER_SECRET$RACK"'],
      env,
    );
    await expect.poll(fleet.output).toEqual(['a']);
  });

  it('ends its handler and exits at SIGTERM, and the next daemon finishes the transition', async () => {
    const fleet = await setUp('STOP_REQUESTED', { loop_time: 600 });
    const handler = `trap 'touch "${fleet.folder}/ended"; exit 1' TERM; echo began; while sleep 0.05; do :; done`;
    const first = start(fleet, ['--config', fleet.configPath, '--handler', handler]);
    await expect.poll(fleet.output).toEqual(['began']);
    first.kill('SIGTERM');
    expect(await once(first, 'close')).toEqual([0, null]);
    expect([existsSync(join(fleet.folder, 'ended')), await fleet.status()]).toEqual([true, 'STOPPING']);

    const second = start(fleet, [], { CONFIG_FILE: fleet.configPath });
    await expect.poll(fleet.status).toBe('STOPPED');
    await fleet.putStatus('START_REQUESTED');
    second.kill('SIGHUP');
    await expect.poll(fleet.status).toBe('RUNNING');
    second.kill('SIGINT');
    expect(await once(second, 'close')).toEqual([0, null]);
  });
});
