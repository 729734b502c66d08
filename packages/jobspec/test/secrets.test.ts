import { expect, it } from 'vitest';
import { validateTaskSpec } from '@paceline/taskbuilder';
import { taskSpecOf, validateJob } from '../src/index.js';

const jobWith = (fields: object) => validateJob({ name: 'web', resources: { cpus: 1 }, command: 'serve', ...fields });
const [STORED, REFERENCE] = [
  { name: 'db', env: 'DB' },
  { reference: 'vault/db', key: 'password', env: 'PW', file: 'pw' },
];
const IMAGE = { type: 'mesos', image: 'web' };

it('gives the builder stored secrets, references and a login for the registry', () => {
  const fields = { secrets: [STORED, REFERENCE], container: { ...IMAGE, pullConfig: { reference: 'registry' } } };
  const job = jobWith({ ...fields, overrides: { 1: { secrets: [] } } });
  expect(taskSpecOf(job)).toMatchObject(fields);
  expect(() => validateTaskSpec(taskSpecOf(job))).not.toThrow();
  expect(taskSpecOf(job, 1).secrets).toBeUndefined();
});

it.each([
  [{ secrets: [{ name: 'db' }] }, 'secrets[0].env is missing'],
  [{ secrets: [{ env: 'DB' }] }, 'must have the name of a stored secret, or a reference'],
  [{ secrets: [{ name: 'a/b', env: 'DB' }] }, 'secrets[0].name must be up to 128'],
  [{ secrets: [{ ...STORED, reference: 'db' }] }, 'only one of name and reference'],
  [{ secrets: [{ ...STORED, key: 'user' }] }, 'goes only with a reference'],
  [{ secrets: [{ ...STORED, file: 'db' }] }, "publishes a task's volumes"],
  [{ secrets: [STORED], executor: {} }, "publishes an executor's variables"],
  [{ secrets: [STORED], overrides: { 0: { executor: {} } } }, "publishes an executor's variables"],
  [{ secrets: [STORED, STORED] }, 'also set in secrets'],
  [{ secrets: [STORED], ports: [{ name: 'db', env: 'DB' }] }, 'also set in ports'],
  [{ secrets: [STORED], overrides: { 0: { env: { DB: 'x' } } } }, 'also set in env'],
  [{ env: { DB: 'x' }, overrides: { 0: { secrets: [STORED] } } }, 'also set in env'],
  [{ secrets: [{ reference: 'db' }] }, 'must have env or file'],
  [{ secrets: [{ reference: 'db', file: '../db' }] }, 'without ".."'],
  [{ secrets: [REFERENCE, { reference: 'db', file: './pw' }] }, 'already the path'],
  [{ secrets: [REFERENCE], container: { image: 'web' } }, 'not resolved for Docker'],
  [{ container: { image: 'web', pullConfig: { reference: 'registry' } } }, '--docker_config'],
  [{ container: { type: 'mesos', pullConfig: { reference: 'registry' } } }, 'needs container.image'],
  [{ container: { ...IMAGE, pullConfig: { name: 'registry' } } }, 'pullConfig.reference is missing'],
])('refuses %j', (fields, text) => {
  expect(() => jobWith(fields)).toThrow(text);
});
