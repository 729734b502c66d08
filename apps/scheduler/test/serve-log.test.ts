// A scheduler whose log nobody reads for a while.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { apiAt, PACELINE, startFakeMaster, until } from '@paceline/test-programs';
import { stopAll, temporaryDir } from '@paceline/testkit/temporary';

const MIB = 1024 * 1024;

/** Shell commands that give a program each kind of standard output, and copy it to their own, which is a socket. */
const OUTPUTS = {
  socket: (command) => command,
  pipe: (command) => `(${command}) | cat`,
  terminal: (command) => `script -qfc '${command}' /dev/null`,
};

let master;
beforeAll(async () => void (master = await startFakeMaster()));
afterAll(stopAll);

async function startStalled(kind, format) {
  const dir = temporaryDir();
  const serve = `"$NODE" "$PACELINE" serve --master ${master.url} --listen 127.0.0.1:0 --data-dir data --log-format ${format}`;
  const command = OUTPUTS[kind](`${serve} --allow-anonymous 2>&1 & echo $! >pid; wait $!; echo $? >code`);
  const env = { PATH: process.env.PATH, NODE: process.execPath, PACELINE };
  const shell = spawn('sh', ['-c', command], { cwd: dir, env, stdio: ['pipe', 'pipe', 'inherit'] });
  const closed = once(shell, 'close');
  let output = '';
  shell.stdout.on('data', (chunk) => (output += chunk));
  const numberIn = (file) => (existsSync(join(dir, file)) ? parseInt(readFileSync(join(dir, file), 'utf8')) : NaN);
  const signal = (name) => process.kill(numberIn('pid'), name);
  onTestFinished(async () => {
    if (Number.isNaN(numberIn('code'))) signal('SIGKILL');
    shell.stdout.resume();
    await closed;
  });
  const api = apiAt(
    await until(() => /listening.*?(http:[/\d.:]+)|(http:[/\d.:]+).*listening/.exec(output)?.slice(1).join('')),
  );
  await until(() => output.includes('subscribed'));
  shell.stdout.pause();

  let requests = 0;
  const dropped = async () => (await api.metrics()).paceline_log_lines_dropped_total;
  const audit = (count) => {
    requests += count;
    return Promise.all(Array.from({ length: count }, () => api.request('POST', `/v1/jobs/${'x'.repeat(300)}/stop`)));
  };
  return {
    api,
    signal,
    closed,
    audit,
    dropped,
    requests: () => requests,
    output: () => output,
    exitCode: () => numberIn('code'),
    resume: () => shell.stdout.resume(),
  };
}

it.each([
  ['pipe', 'json'],
  ['terminal', 'text'],
])('drops and counts what a stalled %s cannot take, in %s', async (kind, format) => {
  const scheduler = await startStalled(kind, format);
  do await scheduler.audit(200);
  while ((await scheduler.dropped()) === 0);
  expect(await scheduler.api.get('/healthz')).toEqual({ alive: true });
  const dropped = await scheduler.dropped();

  scheduler.resume();
  await until(() => scheduler.output().includes('lines left out'));
  scheduler.signal('SIGTERM');
  await scheduler.closed;
  const output = scheduler.output();
  expect(Number(/leftOut\W+(\d+)/.exec(output)[1])).toBe(dropped);
  expect(output.match(/audit/g)).toHaveLength(scheduler.requests() - dropped);
  expect(output.length).toBeGreaterThan(MIB);
  expect(output.length).toBeLessThan(2 * MIB);
  if (format === 'json')
    for (const line of output.trimEnd().split('\n')) expect(JSON.parse(line)).toHaveProperty('msg');
});

it('writes its last lines for a reader that comes back as it stops', async () => {
  const scheduler = await startStalled('socket', 'json');
  for (let round = 0; round < 6; round++) await scheduler.audit(200);
  scheduler.signal('SIGTERM');
  await until(() =>
    scheduler.api.get('/healthz').then(
      () => false,
      () => true,
    ),
  );
  scheduler.resume();
  await scheduler.closed;
  expect(scheduler.output().match(/audit/g)).toHaveLength(1200);
  expect(scheduler.output()).toMatch(/"stopped"}\n$/);
});

it.each([
  ['socket', 'text'],
  ['terminal', 'json'],
])('exits although a %s never takes its last lines, in %s', async (kind, format) => {
  const scheduler = await startStalled(kind, format);
  for (let round = 0; round < 6; round++) await scheduler.audit(200);
  scheduler.signal('SIGTERM');
  await until(() => scheduler.exitCode() >= 0);
  expect(scheduler.exitCode()).toBe(0);
});
