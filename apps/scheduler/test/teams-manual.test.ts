// Runs the steps of docs/teams.md as they are written, but for the directory of the token file.
import { execFile } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { afterAll, expect, it } from 'vitest';
import { PACELINE, startCluster } from '@paceline/test-programs';
import { fileWith, stopAll, temporaryDir } from '@paceline/testkit/temporary';

const ADMIN = 'admin-token-0123456789';
const manual = readFileSync(new URL('../../../docs/teams.md', import.meta.url), 'utf8');
const section = manual.split('\n## From one admin token to three teams\n')[1].split('\n## ')[0];
const blocks = Array.from(section.matchAll(/^ {3}```\w+\n(.*?)^ {3}```/gms), ([, text]) => text.replace(/^ {3}/gm, ''));

afterAll(stopAll);

it('takes an operator from one admin token to three teams', async () => {
  const root = temporaryDir();
  chmodSync(fileWith(`#!/bin/sh\nexec "${process.execPath}" "${PACELINE}" "$@"\n`, 'paceline', root), 0o755);
  const tokens = fileWith(`ops:admin:${ADMIN}`, 'tokens', root);
  const { scheduler } = await startCluster({ args: ['--tokens-file', tokens], token: ADMIN });
  const env = { PATH: `${root}:${process.env.PATH}`, HOME: root, PACELINE_URL: scheduler.url, PACELINE_TOKEN: ADMIN };
  const sh = (script: string) =>
    promisify(execFile)('sh', ['-ec', script.replaceAll('/etc/paceline', root)], { cwd: root, env });

  const [makePools, makeTokens, runJob, intrude, refusal, look, ...others] = blocks;
  expect(others).toEqual([]);
  expect((await sh(makePools)).stdout).toContain('Created ml.');
  expect((await sh(makeTokens)).stdout).toContain('web:team=web, data:team=data, ml:team=ml');
  await sh(runJob);
  await scheduler.untilJob('shop', ({ counts }) => counts.running === 1);
  await expect(sh(intrude)).rejects.toMatchObject({ code: 1, stderr: refusal });
  expect((await sh(look)).stdout).toMatch(/^web .* 1\/[^]* web .* shop/m);
});
