import { expect, test } from 'vitest';
import type { Survey } from '../src/placement/explain.js';
import { holderReasons } from '../src/views/why-holders.js';
import { setUp } from './fixture.js';

test.each([
  ['service', 3, 'web (3 tasks)'],
  ['batch', 3, 'web (3 tasks)'],
  ['batch', 50_001, 'web'],
])('a %s job with %i tasks is named as "%s"', (kind, count, name) => {
  const { owners, agents, addTask } = setUp({ job: { kind } });
  for (let instance = 0; instance < count; instance++) addTask({ instance });
  const survey = { shortOf: new Map([['cpus', new Set(agents)]]) } as unknown as Survey;
  expect(holderReasons(survey, owners.placement)[0]).toContain(`The job that holds the cpus there is ${name}.`);
});
