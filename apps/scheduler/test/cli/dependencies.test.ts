import { startCluster } from '@paceline/test-programs';
import { fileWith, stopAll } from '@paceline/testkit/temporary';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { orderJobs } from '../../src/cli/job-order.js';
import { batch, cliAt, runInProcess } from './support.js';

const fileOf = (...jobs: object[]) => fileWith(jobs, 'jobs.json');

it('finds a cycle that spans files, with no scheduler', async () => {
  const files = [fileOf(batch('a', 'true', { after: 'b' })), fileOf(batch('b', 'true', { after: [{ job: 'a' }] }))];
  const { code, stderr } = await runInProcess(['validate', ...files]);
  expect(code).toBe(1);
  expect(stderr).toContain('after makes the job wait for itself: a -> b -> a');
});

it.each([
  [['a', { job: 'a', on: 'end' }], 'names "a" a second time'],
  [[{ job: 'a', on: 'failure' }], 'must be "success" or "end"'],
  ['a, b', 'must be ASCII letters'],
  [Array.from({ length: 33 }, (_, at) => `j${at}`), 'at most 32 jobs'],
])('refuses the parents %j', async (after, words) => {
  expect((await runInProcess(['validate', fileOf(batch('b', 'true', { after }))])).stderr).toContain(words);
});

it('orders a chain that is deeper than the stack', async () => {
  const jobs = Array.from({ length: 50_000 }, (_, at) => ({ name: `j${at}`, after: `j${at + 1}` }));
  const { ordered, cycles } = await orderJobs(jobs);
  expect([ordered[0].name, ordered.at(-1).name, cycles.size]).toEqual(['j49999', 'j0', 0]);
});

describe('on a cluster', () => {
  let scheduler;
  let cli;
  beforeAll(async () => {
    ({ scheduler } = await startCluster());
    cli = cliAt(scheduler.url);
  });
  afterAll(stopAll);

  it('sends parents first, and stops waiting when one has failed', async () => {
    const pipeline = (command: string) =>
      fileOf(
        batch('report', 'true', { after: 'load' }),
        batch('load', 'true', { after: 'extract' }),
        batch('extract', command),
      );
    const { code, stdout, stderr } = await cli.run('run', pipeline('exit 1'), '--wait');
    expect(stdout).toMatch(/Created extract[^]*Created load[^]*Created report/);
    expect(code).toBe(4);
    expect(stderr).toContain('report waits for extract, which has failed.');
    expect(await cli.ok('status', 'load')).toMatch(/Waits for: +extract \(failed\)/);
    expect(await scheduler.metrics()).toMatchObject({
      paceline_jobs_awaiting_parents: 2,
      paceline_jobs_blocked_by_parents: 2,
    });
    expect(await cli.ok('run', pipeline('true'), '--wait')).toContain('report succeeded');
  });

  it('refuses a cycle with a job that it has', async () => {
    await scheduler.submit(batch('a', 'true', { after: 'b' }));
    await expect(scheduler.submit(batch('b', 'true', { after: 'a' }))).rejects.toMatchObject({
      code: 'dependency-cycle',
    });
  });
});
