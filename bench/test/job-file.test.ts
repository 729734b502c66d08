import { policyOf, validateJob } from '@paceline/jobspec';
import { shapeOf } from '@paceline/scheduler/recording-shape';
import { fileWith } from '@paceline/testkit/temporary';
import { readAll } from '@paceline/trace/testing';
import { expect, test } from 'vitest';
import { jobFileOf } from '../src/replay/job-file.js';

test.each([
  [{}, { killDelayMs: 0, replaceUnreachableAfterMs: 3000, backoff: { initialMs: 100, factor: 2, maxMs: 30_000 } }],
  [{}, { update: { maxSurge: 1, inPlaceWhenFull: true, minReadyMs: 100 } }],
  [{ ports: [{ name: 'http' }] }, { killDelayMs: 200 }],
  [{ ports: [{ name: 'http' }], killDelay: '0s' }, { killDelayMs: 0 }],
  [
    { killDelay: '7s', replaceUnreachableAfter: '5m' },
    { killDelayMs: 700, replaceUnreachableAfterMs: 30_000 },
  ],
  [{ kind: 'batch', replaceUnreachableAfter: 'never' }, { replaceUnreachableAfterMs: Infinity }],
])('a job with %j is recorded, and replayed at ten times the speed with %j', async (fields, policy) => {
  const spec = validateJob({ name: 'web', command: 'true', resources: { cpus: 1, mem: 32 }, ...fields });
  const lines = [
    { format: 'paceline-trace', version: 2 },
    { ms: 0, type: 'submit', job: 0, shape: shapeOf(spec, 1, 0) },
  ];
  const { events } = await readAll(fileWith(lines.map((line) => `${JSON.stringify(line)}\n`).join('')));
  const file = jobFileOf(events[0].shape, 'copy', 1, 10);
  expect(policyOf(validateJob(JSON.parse(JSON.stringify(file))))).toMatchObject(policy);
});
