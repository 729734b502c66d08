import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { isAlive } from '@paceline/testkit/processes';
import { apiAt, startCluster, startProgram, startScheduler } from '@paceline/test-programs';
import { temporaryDir } from '@paceline/testkit/temporary';
import { service } from './serve-support.js';

async function startDev(args, env = {}) {
  const dev = startProgram(['dev', '--listen', '127.0.0.1:0', ...args], { env });
  await dev.until(() => dev.lines.some((line) => line.startsWith('Ctrl-C')));
  const url = await dev.findUrl();
  return { ...dev, ...apiAt(url), url };
}

it('runs the example, shows its output, and leaves nothing behind after Ctrl-C', async () => {
  const [temporary, pids] = [temporaryDir(), temporaryDir()];
  // Were it read, this would stop the start.
  const dev = await startDev(['--example'], { TMPDIR: temporary, PACELINE_STORE: 'meant for serve' });
  const output = dev.lines.join('\n');
  expect(output.match(/Hello from instance \d/g)).toHaveLength(6);
  expect(output).toContain('hello succeeded');
  expect(output).toContain(`PACELINE_URL=${dev.url}`);
  expect(output).toMatch(/^\d\d:\d\d:\d\d info {2}task update task=hello-/m);

  const command = `trap '' TERM INT; sleep 600 & touch ${pids}/$! ${pids}/$$; wait`;
  await dev.submit(service('stubborn', { command }));
  await expect.poll(() => readdirSync(pids)).toHaveLength(2);
  dev.signal('SIGINT');
  expect(await dev.stop('SIGINT')).toMatchObject({ code: 0, stderr: '' });
  await expect.poll(() => readdirSync(pids).map(Number).filter(isAlive)).toEqual([]);
  expect(readdirSync(temporary)).toEqual([]);
});

it('keeps its jobs in a data directory that it is given, and stops when its terminal closes', async () => {
  const args = ['--data-dir', join(temporaryDir(), 'state')];
  const readyOf = (dev) => async () =>
    (await dev.get('/v1/jobs/web/tasks?state=running')).items.map(({ taskId }) => taskId);
  const first = await startDev(args);
  await first.submit(service('web', { replaceUnreachableAfter: 'never' }));
  await expect.poll(readyOf(first)).toHaveLength(1);
  const [before] = await readyOf(first)();
  expect((await first.stop('SIGHUP')).code).toBe(0);

  const second = await startDev(args);
  await expect.poll(readyOf(second)).toEqual([expect.not.stringContaining(before)]);
});

it("refuses another scheduler's data directory", async () => {
  const dir = temporaryDir();
  writeFileSync(join(dir, 'paceline.db'), '');
  const { code, stderr } = await startProgram(['dev', '--listen', '127.0.0.1:0', '--data-dir', dir]).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining('did not make')]);
  expect(readdirSync(dir)).toEqual(['paceline.db']);
});

it('has a data directory that `serve` and `framework set-id` refuse', async () => {
  const dir = join(temporaryDir(), 'state');
  const dev = await startDev(['--data-dir', dir]);
  await expect.poll(async () => (await dev.get('/v1/agents')).items).toHaveLength(3);
  await dev.stop();
  const before = readFileSync(join(dir, 'paceline.db'));
  for (const args of [
    ['serve', '--master', dev.url, '--listen', '127.0.0.1:0'],
    ['framework', 'set-id', 'real-1'],
  ]) {
    const { code, stderr } = await startProgram([...args, '--data-dir', dir]).ended;
    expect([code, stderr]).toEqual([1, expect.stringContaining('belongs to "paceline dev"')]);
  }
  expect(readFileSync(join(dir, 'paceline.db')).equals(before)).toBe(true);
});

it('leaves to `serve` a directory that has its mark but the store of a real cluster', async () => {
  const { master, scheduler } = await startCluster();
  await expect.poll(async () => (await scheduler.get('/v1/agents')).items).toHaveLength(3);
  const { frameworkId } = await scheduler.get('/v1/status');
  await scheduler.stop();
  const { dataDir } = scheduler;
  const mark = join(dataDir, 'made-by-paceline-dev');
  writeFileSync(mark, '');

  const { code, stderr } = await startProgram(['dev', '--listen', '127.0.0.1:0', '--data-dir', dataDir]).ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining('"paceline serve" has used')]);
  const again = await startScheduler({ master: master.url, dataDir });
  expect(await again.get('/v1/status')).toMatchObject({ frameworkId });
  expect(existsSync(mark)).toBe(false);
});
