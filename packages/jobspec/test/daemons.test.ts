import { expect, it } from 'vitest';
import { formatJob, parseJob, policyOf, validateJob } from '../src/index.js';

const DAEMON = { name: 'logs', kind: 'daemon', resources: { cpus: 1 }, command: 'ship' };

it.each([
  [{ instances: 1 }, 'instances is not for "kind: daemon"'],
  [{ instances: 0 }, 'instances is not for "kind: daemon"'],
  [{ overrides: { 0: { command: 'other' } } }, 'overrides is only for'],
  [{ gang: true }, 'gang'],
  [{ preemptible: true }, 'preemptible is only for'],
  [{ replaceUnreachableAfter: '1m' }, 'replaceUnreachableAfter is only for'],
  [{ update: { maxSurge: '10%' } }, 'maxSurge must be 0'],
  [{ update: { maxUnavailable: 0 } }, 'maxUnavailable must be above 0'],
  [{ constraints: [['hostname', 'UNIQUE']] }, 'counts tasks'],
  [{ constraints: [['rack', 'GROUP_BY']] }, 'counts tasks'],
  [{ constraints: [['rack', 'CLUSTER']] }, 'counts tasks'],
])('refuses a daemon with %j', (fields, message) => {
  expect(() => validateJob({ ...DAEMON, ...fields })).toThrow(message);
});

it('updates a daemon in place, one agent at a time', () => {
  const policy = { update: { maxSurge: 0, maxUnavailable: 1 }, replaceUnreachableAfterMs: Infinity };
  expect(policyOf(validateJob(DAEMON))).toMatchObject(policy);
});

it('prints a daemon as a file that reads the same', () => {
  const spec = validateJob({ ...DAEMON, constraints: [['rack', 'CLUSTER', 'r1']] });
  expect(parseJob(formatJob(spec))).toEqual(spec);
});
