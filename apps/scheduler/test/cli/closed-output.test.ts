// What the commands do when nobody reads their output.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { PACELINE, startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { batch, service } from './support.js';

let scheduler;
beforeAll(async () => void ({ scheduler } = await startCluster({ masterArgs: ['--execute'] })));
afterAll(stopAll);

function start(args, stdout = 'pipe') {
  const child = spawn(process.execPath, [PACELINE, ...args, '--url', scheduler.url], {
    stdio: ['ignore', stdout, 'pipe'],
  });
  onTestFinished(() => void child.kill());
  return child;
}

async function exitCodeWithout(streams, ...args) {
  const child = start(args);
  for (const stream of streams) child[stream].destroy();
  return (await once(child, 'exit'))[0];
}

const jobsFile = (prefix) =>
  fileWith(Array.from({ length: 20 }, (_, at) => service(`${prefix}${at}`, { instances: 0 })));
const countJobs = async (prefix) => (await scheduler.get(`/v1/jobs?search=${prefix}`)).items.length;

it('sends every job though its reader has left', async () => {
  expect(await exitCodeWithout(['stdout'], 'run', jobsFile('piped'))).toBe(0);
  expect(await countJobs('piped')).toBe(20);
});

it.each([
  ['true', 0],
  ['false', 4],
])('waits for the outcome of `%s` with both outputs closed, and exits with %i', async (command, code) => {
  const file = fileWith(batch(`runs-${command}`, command));
  expect(await exitCodeWithout(['stdout', 'stderr'], 'run', file, '--wait')).toBe(code);
});

it('finishes, and then fails, when its output is lost for another reason', async () => {
  const readOnly = openSync(fileWith(''), 'r');
  const child = start(['run', jobsFile('unwritten')], readOnly);
  closeSync(readOnly);
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
  expect([code, stderr.match(/^error:/gm).length]).toEqual([1, 1]);
  expect(await countJobs('unwritten')).toBe(20);
});

it('ends a stream with its reader', async () => {
  expect(await exitCodeWithout(['stdout'], 'endpoints', '--watch')).toBe(0);
});
