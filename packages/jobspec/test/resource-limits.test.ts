import { expect, it } from 'vitest';
import { convertJobs, parseJobs, taskSpecOf } from '../src/index.js';
import { converted } from './support.js';

const JOB = { name: 'web', kind: 'service', instances: 2, command: 'true', resources: { cpus: 1 } };
const parse = (fields) => parseJobs(JSON.stringify({ ...JOB, ...fields }))[0]!;

it('gives each task its limits, which an override changes one by one', () => {
  const overrides = { 1: { resourceLimits: { cpus: 1 } } };
  const job = parse({ resourceLimits: { cpus: 'unlimited', mem: '1GiB' }, overrides });
  expect([0, 1].map((instance) => taskSpecOf(job, instance).resourceLimits)).toEqual([
    { cpus: 'unlimited', mem: 1024 },
    { cpus: 1, mem: 1024 },
  ]);
  expect(taskSpecOf(parse({ resourceLimits: {} }))).toEqual(taskSpecOf(parse({})));
});

it.each([
  [{ resourceLimits: { mem: 100 } }, 'at least resources.mem, which is 128 MiB'],
  [{ resourceLimits: { cpus: 0 } }, 'at least resources.cpus, which is 1'],
  [{ resources: { mem: 64 }, resourceLimits: { cpus: 'unlimited' } }, 'needs resources.cpus'],
  [{ resourceLimits: { cpus: 2 }, overrides: { 1: { resources: { cpus: 3 } } } }, 'which is 3'],
  [{ resourceLimits: { cpus: 'infinite' } }, '"unlimited"'],
  [{ resourceLimits: { cpus: '1500m' } }, '1.5'],
  [{ resourceLimits: { mem: 2 ** 30 } }, '1024MiB'],
  [{ sidecars: [{ name: 'log', command: 'true', resources: { cpus: 2 }, resourceLimits: { cpus: 1 } }] }, 'which is 2'],
  [{ limits: { cpus: 2 } }, 'resourceLimits'],
  [{ resources: { cpus: 1, limits: { cpus: 2 } } }, 'under resourceLimits'],
])('explains what is wrong with %j', (fields, message) => expect(() => parse(fields)).toThrow(message));

it("converts Marathon's limits", () => {
  const app = { id: '/web', cmd: './serve', resourceLimits: { cpus: 'unlimited', mem: 4096 } };
  expect(converted(app).resourceLimits).toEqual(app.resourceLimits);
  const [tooLow] = convertJobs(JSON.stringify({ ...app, resourceLimits: { mem: 1 } }));
  expect(JSON.stringify(tooLow)).toContain('at least 128');
});
