// The first run: one job through the API, its output, and what to try next.
import { readFile } from 'node:fs/promises';
import { relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { JobView } from '@paceline/api';
import { parseJob } from '@paceline/jobspec';
import { print } from '../../common/output.js';
import { EXAMPLE_JOB_URL, EXAMPLE_SERVICE_URL } from '../../paths.js';
import { connectToOne } from '../client/connection.js';
import { targetOf } from '../client/target.js';
import { persist } from '../client/wait.js';
import { section } from '../format.js';
import { progressText } from '../job-text.js';

const POLL_MS = 100;
const START_LIMIT_MS = 30_000;

export async function runExample(url: string): Promise<void> {
  const client = connectToOne({ url });
  const spec = parseJob(await readFile(EXAMPLE_JOB_URL));
  const { name } = spec;
  print(['', `Running ${pathFromHere(EXAMPLE_JOB_URL)}...`, '']);
  let job: JobView = await persist(
    () => client.call('submitJob', { name, body: spec, query: { start: true } }),
    START_LIMIT_MS,
  );
  while (job.finishedAt === undefined) {
    await sleep(POLL_MS, undefined, { ref: false });
    job = await client.call('getJob', { name });
  }

  const { items: tasks } = await client.call('listTasks', { name });
  const output: string[] = [];
  for (const { taskId, execution } of tasks.toSorted((a, b) => a.instance - b.instance)) {
    if (execution !== job.execution) continue;
    const { data } = await client.call('readLog', { name, query: { taskId } });
    output.push(...Buffer.from(data, 'base64').toString().split('\n').filter(Boolean));
  }
  print([...section('Its tasks printed', output), '', `${job.name} ${job.status}: ${progressText(job)}.`]);
}

export async function printNextSteps(url: string): Promise<void> {
  // A context or a variable may lead these commands to a real cluster.
  const usual = await targetOf({}).catch(() => undefined);
  const overruled = process.env.PACELINE_CONTEXT ? ['unset PACELINE_CONTEXT'] : [];
  const commands = [
    ...(usual?.addresses.join() === url ? [] : [...overruled, `export PACELINE_URL=${url}`]),
    `npx paceline run ${pathFromHere(EXAMPLE_SERVICE_URL)} --wait`,
    'npx paceline scale web 5 --wait',
    'npx paceline status web',
    'npx paceline --help',
  ];
  print([
    '',
    `Paceline runs on three local agents. The console is at ${url}`,
    ...section('In another terminal, try', commands),
    '',
    'Ctrl-C stops it, with all its tasks.',
  ]);
}

function pathFromHere(file: URL): string {
  const path = fileURLToPath(file);
  const nearby = relative('.', path);
  return nearby.startsWith('..') ? path : nearby;
}
