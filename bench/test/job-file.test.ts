import { policyOf, validateJob } from '@paceline/jobspec';
import { expect, test } from 'vitest';
import { shapeOf } from '../../apps/scheduler/src/server/observers/recording/shape.js';
import { traceEvent } from '../../packages/trace/src/format.js';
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
])('a job with %j is recorded, and replayed at ten times the speed with %j', (fields, policy) => {
  const spec = validateJob({ name: 'web', command: 'true', resources: { cpus: 1, mem: 32 }, ...fields });
  const line = JSON.stringify({ ms: 0, type: 'submit', job: 0, shape: shapeOf(spec, 1, 0) });
  const file = jobFileOf(traceEvent.parse(JSON.parse(line)).shape, 'copy', 1, 10);
  expect(policyOf(validateJob(JSON.parse(JSON.stringify(file))))).toMatchObject(policy);
});
