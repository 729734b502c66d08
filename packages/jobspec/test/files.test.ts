import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { validateTaskSpec } from '@paceline/taskbuilder';
import { describe, expect, it } from 'vitest';
import { convertJobs, formatJob, overriddenInstances, parseJob, parseJobs, taskSpecOf } from '../src/index.js';

const inRepository = (path: string) => join(import.meta.dirname, '../../..', path);

it.each(readdirSync(inRepository('examples/jobs')))('reads the example %s', (name) => {
  expect(parseJobs(readFileSync(inRepository(`examples/jobs/${name}`)))).not.toHaveLength(0);
});

it('reads the examples of the manual', () => {
  const page = readFileSync(inRepository('docs/job-files.md'), 'utf8');
  const examples = [...page.matchAll(/```yaml\n([^`]*)```/g)].flatMap(([, example]) => parseJobs(example!));
  expect(examples.length).toBeGreaterThan(3);
});

const outside = process.env.PACELINE_OUTSIDE_DATA;

describe.skipIf(!outside)("Marathon's and Peloton's own examples (skipped without PACELINE_OUTSIDE_DATA)", () => {
  const REFUSED = {
    'app.json': 'env.PASSWORD',
    'testjob.yaml': 'instanceconfig.0.controller',
  };

  it.each(['marathon', 'peloton'])('converts each of %s, or names the feature and can drop it', (scheduler) => {
    const folder = join(outside!, 'job-files', scheduler);
    expect(readdirSync(folder)).not.toHaveLength(0);
    for (const name of readdirSync(folder)) {
      const bytes = readFileSync(join(folder, name));
      const { job, findings } = convertJobs(bytes)[0]!;
      expect(job === undefined, name).toBe(name in REFUSED);
      if (!job) expect(findings).toContainEqual(expect.objectContaining({ kind: 'unsupported', path: REFUSED[name] }));
      const lossy = convertJobs(bytes, { lossy: true })[0]!.job!;
      expect(parseJob(formatJob(lossy))).toEqual(lossy);
      for (const instance of [undefined, ...overriddenInstances(lossy)]) validateTaskSpec(taskSpecOf(lossy, instance));
    }
  });
});
