import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PACELINE } from '@paceline/test-programs';
import { fileWith } from '@paceline/testkit/temporary';
import { begin, eventually, PROMPTLY, SMALL } from './story.js';

test('a task gets its stored secret, and the master does not publish it', async () => {
  const args = ['--secret-keys-file', fileWith(`k1:${randomBytes(32).toString('hex')}\n`)];
  const { cluster, scheduler, journalFile, run, job, operate } = await begin({ args });
  const marker = `marker${randomBytes(12).toString('hex')}`;
  const value = `${marker} "é"\n$HOME`;
  const words = [PACELINE, 'secret', 'set', 'db', '--url', scheduler.url];
  execFileSync(process.execPath, words, { input: `${value}\n`, env: { HOME: process.env.HOME, ...cluster.env } });

  await run({
    name: 'web',
    resources: SMALL,
    command: `printf %s "$DB" > '${journalFile}'; exec sleep 600`,
    secrets: [{ name: 'db', env: 'DB' }],
    healthCheck: { command: `test -s '${journalFile}'`, shareEnv: true, ...PROMPTLY },
    update: { minReady: '0s' },
  });
  await eventually(job).toMatchObject({ counts: { healthy: 1 } });
  expect(readFileSync(journalFile, 'utf8')).toBe(value);

  const state = await (await fetch(`${cluster.url}/state`)).text();
  expect(state).toContain('test -s');
  const published = state + JSON.stringify(await operate('GET_TASKS'));
  const inBase64 = ['', ' ', '  '].map((shift) => btoa(shift + marker).slice(4, -4));
  expect([marker, ...inBase64].filter((form) => published.includes(form))).toEqual([]);
});
