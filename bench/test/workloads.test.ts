import { readFileSync } from 'node:fs';
import { parseJob, validateJob } from '@paceline/jobspec';
import { DEFAULT_PLANNER_SETTINGS } from '@paceline/planner';
import { describe, expect, it } from 'vitest';
import { faultsIn } from '../src/harness/audit.js';
import { DEFAULT_SIZE, STORMS } from '../src/storms/catalog.js';
import { growthOf } from '../src/targets/soak.js';
import { atLeast, atMost, judgeValue, under } from '../src/targets/target.js';

describe('the storms', () => {
  const size = { tasks: 1003, agents: 7, seed: 5 };

  it('runs by default the job that the Go peer mirrors', () => {
    const file = readFileSync(new URL('../peers/storm-job.yaml', import.meta.url));
    expect(STORMS['huge-job'].plan(DEFAULT_SIZE).jobs.map((job) => validateJob(job))).toEqual([parseJob(file)]);
  });

  it.each(Object.entries(STORMS))('plans %s as valid jobs of exactly the size asked for', (_name, { plan }) => {
    const { jobs, cluster } = plan({ ...size, jobs: 30 });
    expect(jobs).toHaveLength(30);
    expect(jobs.reduce((sum, job) => sum + validateJob(job).instances, 0)).toBe(size.tasks);
    expect(cluster.agents).toHaveLength(size.agents);
  });

  it.each(Object.entries(STORMS))(
    'plans the largest %s in no more jobs than the scheduler keeps',
    (_name, { plan }) => {
      const { jobs } = plan({ ...size, tasks: 1_000_000 });
      expect(jobs.length).toBeLessThanOrEqual(DEFAULT_PLANNER_SETTINGS.historyMaxJobs);
      expect(jobs.reduce((sum, job) => sum + job.instances, 0)).toBe(1_000_000);
    },
  );

  it.each(['small-jobs', 'fragmented', 'constraints'])('plans %s from the seed alone', (name) => {
    const jobsOf = (seed) => STORMS[name].plan({ ...size, seed }).jobs;
    expect(jobsOf(5)).toEqual(jobsOf(5));
    expect(jobsOf(5)).not.toEqual(jobsOf(6));
  });
});

describe('the audit', () => {
  const clean = { launched: 10, doubles: 0, overcommits: 0, invalid: 0 };

  it.each([
    [{}, 10, []],
    [{}, 7, [/lost.*: 3/]],
    [{ launched: 11, doubles: 1 }, 10, [/twice: 1/]],
    [{ launched: 12 }, 12, [/nobody asked for: 2/]],
    [{ overcommits: 1, invalid: 2 }, 10, [/more than was offered: 1/, /invalid: 2/]],
  ])('judges books of %j with %i of 10 tasks done', (changes, done, faults) => {
    expect(faultsIn({ ...clean, ...changes }, 10, done)).toEqual(faults.map((fault) => expect.stringMatching(fault)));
  });
});

describe('a target', () => {
  it.each([
    [1.5, atLeast(1.5), 'met'],
    [1.49, atLeast(1.5), 'missed'],
    [51, atMost(50), 'missed'],
    [1, under(1), 'missed'],
    [NaN, under(1), 'missed'],
    [undefined, under(1), 'not measured'],
  ])('judges %d against %j as %s', (figure, limit, outcome) => {
    expect(judgeValue('Something', figure, '', limit).outcome).toBe(outcome);
  });

  it('tells steady growth from a level', () => {
    const over20Jobs = (sizeAfter) =>
      Array.from({ length: 20 }, (_, job) => [{ seconds: job, storeMiB: sizeAfter(job + 1) }]);
    expect(
      growthOf(
        over20Jobs((jobs) => jobs),
        'storeMiB',
      ),
    ).toBeCloseTo(4 / 3);
    expect(
      growthOf(
        over20Jobs((jobs) => Math.min(jobs, 10)),
        'storeMiB',
      ),
    ).toBe(1);
  });
});
