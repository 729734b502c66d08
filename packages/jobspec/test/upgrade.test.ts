// The fixture has jobs as release 0.1.0 stored them, and the parts of each task that it built from them.
import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { formatJob, parseJob, taskSpecOf, upgradeSpec } from '../src/index.js';
import { builtTask } from './built-tasks.js';
import { job } from './support.js';

const recorded = JSON.parse(readFileSync(new URL('fixtures/built-by-0.1.0.json', import.meta.url), 'utf8'));

function recordedParts({ command, container, executor, data, health_check, kill_policy }) {
  delete executor?.command.environment;
  return { user: command?.user, container, executor, data, health_check, kill_policy };
}

describe.each(recorded)('$title, stored by 0.1.0', ({ stored, tasks }) => {
  const partsBuiltFrom = (spec) => tasks.map((_, instance) => recordedParts(builtTask(spec, instance)));

  it('builds the tasks that it did, but only once it is upgraded', () => {
    expect(partsBuiltFrom(upgradeSpec(stored))).toEqual(tasks);
    expect(partsBuiltFrom(stored)).not.toEqual(tasks);
  });

  it('can be printed and submitted again', () => {
    expect(parseJob(formatJob(upgradeSpec(stored)))).toEqual(upgradeSpec(stored));
  });
});

it('leaves a job alone if its keys kept their meaning', () => {
  const stored = job({
    container: { image: 'db:1' },
    healthCheck: { tcp: { port: 80 }, delay: '1s' },
    overrides: { 0: { container: { image: 'db:2' }, healthCheck: { command: 'true', delay: '2s' } } },
  });
  expect(upgradeSpec(stored)).toEqual(stored);
});

it('keeps equal tasks of two versions equal, so that neither replaces the other', () => {
  const task = { user: 'app', container: { image: 'db:1', forcePull: true }, killGracePeriod: '0s' };
  const overridden = { container: { image: 'db:2', privileged: true }, killGracePeriod: '5s', overrides: { 0: task } };
  const [a, b] = [task, overridden].map((fields) => JSON.stringify(taskSpecOf(upgradeSpec(job(fields)), 0)));
  expect(a).toBe(b);
});
