import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, it, onTestFinished } from 'vitest';
import { isAlive } from '@paceline/testkit/processes';
import { temporaryDir } from '@paceline/testkit/temporary';
import { commandHandler, FleetManager, MemoryFleetStore, requestFleetStatus } from '../src/index.js';

let folder;
beforeEach(() => {
  folder = temporaryDir();
});

function setUp(command, options = {}, statusFilePath = undefined) {
  const output = { stdout: [], stderr: [] };
  const events = [];
  const store = new MemoryFleetStore({ status: 'STOP_REQUESTED' });
  const handler = commandHandler({
    command: `cd '${folder}'; ${command}`,
    killGraceMs: 200,
    onOutput: (line, stream) => output[stream].push(line),
    ...options,
  });
  const manager = new FleetManager({ store, handler, statusFilePath, onEvent: (event) => events.push(event) });
  return { ...output, events, store, handler, manager };
}

it('tells the command the transition and the status file, and passes on its output', async () => {
  const { manager, stdout, stderr } = setUp(
    'echo "$PACELINE_FLEET_TRANSITION"; cat "$PACELINE_FLEET_STATUS_FILE"; printf "é\\r\\nunfinished" >&2',
    {},
    join(folder, 'a $(name) with; spaces.json'),
  );
  await manager.round();
  expect(manager.status).toBe('STOPPED');
  expect([stdout[0], JSON.parse(stdout[1]).status]).toEqual(['stop', 'STOP_REQUESTED']);
  expect(stderr).toEqual(['é', 'unfinished']);
});

it('passes on a very long line in pieces', async () => {
  const { manager, stdout } = setUp('head -c 100000 /dev/zero | tr "\\0" x');
  await manager.round();
  expect(stdout.join('')).toBe('x'.repeat(100_000));
  expect(Math.max(...stdout.map((line) => line.length))).toBe(8192);
});

it.each([
  ['exit 3', 'exit code 3'],
  ['./missing', 'exit code 127'],
  ['kill -9 $$', 'SIGKILL'],
])('fails for "%s" with %s', async (command, end) => {
  const { manager, events } = setUp(command);
  await manager.round();
  expect(events.at(-1).error).toMatchObject({ code: 'handler-failed', message: expect.stringContaining(end) });
  expect(manager.status).toBe('STOPPING');
});

it('kills a hanging command at its limit, with children that ignore SIGTERM, and runs it again', async () => {
  const { manager, events, stdout } = setUp(
    '[ -e tried ] && exit 0; touch tried; echo $$; (trap "" TERM; sleep 50 & echo $!; wait) & echo $!; wait',
    { timeoutMs: 2000 },
  );
  const round = manager.round();
  await expect.poll(() => stdout.length).toBe(3);
  await round;
  expect(events.at(-1)).toMatchObject({ type: 'handler-failed', error: { code: 'handler-timeout' } });
  await expect.poll(() => stdout.filter(isAlive)).toEqual([]);
  expect(manager.status).toBe('STOPPING');
  await manager.round();
  expect(manager.status).toBe('STOPPED');
});

it('kills the command and its children at shutdown, with SIGTERM first', async () => {
  const { manager, stdout, stderr } = setUp('trap "echo tidied >&2; exit 0" TERM; sleep 50 & echo $!; wait', {
    killGraceMs: 3000,
  });
  const stopping = new AbortController();
  const ended = manager.run(stopping.signal);
  await expect.poll(() => stdout.filter(isAlive).length).toBe(1);
  stopping.abort();
  await ended;
  expect([stdout.filter(isAlive), stderr, manager.status]).toEqual([[], ['tidied'], 'STOPPING']);
});

it('lets a running command finish when an opposite request arrives', async () => {
  const { manager, store, stdout } = setUp('echo began; until [ -e go ]; do sleep 0.02; done; echo ended', {
    timeoutMs: 30_000,
  });
  const round = manager.round();
  await expect.poll(() => stdout).toEqual(['began']);
  await requestFleetStatus(store, 'START_REQUESTED');
  manager.wake();
  await new Promise((resolve) => setImmediate(resolve));
  writeFileSync(join(folder, 'go'), '');
  await round;
  expect([stdout, (await store.read()).status]).toEqual([['began', 'ended'], 'START_REQUESTED']);
});

it('does not start a command that is no longer wanted', async () => {
  const { handler } = setUp('touch ran');
  const run = handler('stop', AbortSignal.abort(), { shutdown: new AbortController().signal });
  await expect(run).rejects.toMatchObject({ code: 'handler-aborted' });
  expect(existsSync(join(folder, 'ran'))).toBe(false);
});

it('succeeds without waiting for, or killing, what the command leaves in the background', async () => {
  const { manager, stdout } = setUp('sleep 50 & echo $!');
  await manager.round();
  onTestFinished(() => void process.kill(Number(stdout[0])));
  expect([manager.status, isAlive(stdout[0])]).toEqual(['STOPPED', true]);
});

it.each([{ command: ' ' }, { command: 'true', timeoutMs: 0 }, { command: 'true', timeoutMs: 2 ** 31 }])(
  'refuses the options %j',
  (options) => expect(() => commandHandler(options)).toThrow(expect.objectContaining({ code: 'bad-option' })),
);
