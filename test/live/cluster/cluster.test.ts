import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '@paceline/testkit/processes';
import { markOf } from './marked-processes.js';
import { sweptDir } from './swept-dir.js';

/** Like a task whose agent has died: it has a session of its own, and no parent. */
async function startOrphan(folder) {
  const shell = spawn('sh', ['-c', 'sleep 60 > /dev/null & echo $!'], {
    detached: true,
    env: { PATH: process.env.PATH, ...markOf(folder) },
    stdio: ['ignore', 'pipe', 'ignore'],
  });
  return String((await once(shell.stdout, 'data'))[0]);
}

test.skipIf(process.platform !== 'linux')("a sweep ends the folder's orphans, and no other cluster's", async () => {
  const [swept, spared] = [sweptDir(), sweptDir()];
  onTestFinished(spared.sweep);
  const pids = await Promise.all([join(swept.dir, 'agent'), spared.dir].map(startOrphan));
  await swept.sweep();
  expect(pids.map(isAlive)).toEqual([false, true]);
  expect([swept.dir, spared.dir].map(existsSync)).toEqual([false, true]);
});

test.each([
  ['', 'MESOS_BIN is not set'],
  ['/no/such/folder', '/no/such/folder has no mesos-master'],
])('the live tests say what they need when MESOS_BIN is "%s"', async (MESOS_BIN, lack) => {
  const needs = fileURLToPath(new URL('needs.js', import.meta.url));
  const { exitCode, stderr } = await execa(process.execPath, [needs], { env: { MESOS_BIN }, reject: false });
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining(lack)]);
});
