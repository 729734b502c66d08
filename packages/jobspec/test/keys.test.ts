// What follows from a declaration, tried on keys that no job has.
import { expect, it } from 'vitest';
import { z } from 'zod';
import { formatJob, parseJob, policyOf, redactJob, restartKeyOf, type JobSpec } from '../src/index.js';
import { redact } from '../src/redact.js';
import { resolve } from '../src/resolve.js';
import { secret, section, shown } from '../src/schema/key.js';
import { shapeOf } from '../src/schema/shape.js';
import { taskKeys } from '../src/schema/task.js';
import { duration, word } from '../src/schema/values.js';
import { BASE_YAML, job } from './support.js';

const helper = section({
  env: taskKeys.env,
  uris: taskKeys.uris,
  login: secret(section({ user: shown(word, 'Who.') }), 'A login.'),
  warmUp: shown(duration, 'A wait.', { default: '2s' }),
  note: shown(word, 'For people.', { restarts: false }),
});
const shape = shapeOf(section({ helpers: shown(z.array(helper), 'Further tasks.') }));

it('hides a secret key at any depth, with all that is inside it', () => {
  const helpers = [{ env: { A: 'pw' }, uris: ['http://me:pw@host/a'], login: { user: 'pw' }, note: 'hello' }];
  expect(redact({ helpers }, shape)).toEqual({
    helpers: [{ env: { A: '[hidden]' }, uris: ['http://[hidden]@host/a'], login: { user: '[hidden]' }, note: 'hello' }],
  });
});

it('hides every key that is not declared', () => {
  const unknown = { later: [{ env: { A: 'hunter2' } }] };
  const spec = { ...job(), ...unknown, container: unknown, labels: { a: unknown }, overrides: { 0: unknown } };
  const redacted = redactJob(spec as unknown as JobSpec);
  expect(redacted).toMatchObject({ later: '[hidden]', command: './serve' });
  expect(JSON.stringify(redacted)).not.toContain('hunter2');
});

it('refuses a map whose keys are not declared', () => {
  const plain = shown(z.strictObject({ token: word }), 'A plain object.');
  expect(() => shapeOf(section({ plain }))).toThrow('The key "token" is not declared');
});

it('refuses a declaration that names a key which is not beside it', () => {
  const file = shown(word, 'A file.', { displaces: ['txet'] });
  expect(() => shapeOf(section({ file, text: shown(word, 'A text.') }))).toThrow('names "txet"');
});

it('resolves defaults and durations at any depth, and can leave out what restarts nothing', () => {
  const helpers = [{ note: 'a' }, { warmUp: '1m' }];
  expect(resolve({ helpers }, shape, {})).toEqual({ helpers: [{ warmUpMs: 2000, note: 'a' }, { warmUpMs: 60_000 }] });
  expect(resolve({ helpers }, shape, { restartingOnly: true })).toEqual({
    helpers: [{ warmUpMs: 2000 }, { warmUpMs: 60_000 }],
  });
});

it.each([
  [{ role: 'prod' }, true],
  [{ constraints: [['rack', 'UNIQUE']] }, false],
  [{ scaleDown: 'least-ready' }, false],
  [{ priority: 1, instances: 2, description: 'a', killDelay: '1s', update: { maxSurge: 2 } }, false],
])('says whether the change %j restarts tasks: %s', (fields, restarts) => {
  expect(restartKeyOf(job(fields)) !== restartKeyOf(job())).toBe(restarts);
});

it.each([
  [{ initial: '10m' }, 600_000, 600_000],
  [{ initial: '10m', max: '1m' }, 60_000, 60_000],
])('keeps the first wait of the back-off %j within the longest', (backoff, initialMs, maxMs) => {
  expect(policyOf(job({ backoff })).backoff).toMatchObject({ initialMs, maxMs });
});

it('refuses a key of another kind of job, unless it only writes out the default', () => {
  expect(() => job({ retries: 1 })).toThrow('retries is only for "kind: batch": a service is always restarted.');
  expect(() => job({ kind: 'batch', killDelay: '1s' })).toThrow(
    'killDelay is only for "kind: service" or "kind: daemon".',
  );
  expect(job({ retries: 0 }).retries).toBe(0);
});

it('reads a bare number as text by where it stands, and not by its name', () => {
  const spec = parseJob(`${BASE_YAML}overrides: { 0: { resources: { data: 2 }, executor: { data: 1.10 } } }`);
  expect(spec.overrides![0]).toMatchObject({ resources: { data: 2 }, executor: { data: '1.10' } });
});

it('prints keys in the order of their declarations', () => {
  const spec = job({ ports: [{ name: 'a', port: 80 }] });
  const { name, instances, ...rest } = spec;
  expect(formatJob({ ...rest, ports: [{ port: 80, name: 'a' }], instances, name })).toBe(formatJob(spec));
});
