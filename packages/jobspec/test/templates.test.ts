// Job files as templates write them, and as people do who know other tools.
import { expect, it } from 'vitest';
import { z } from 'zod';
import { readDocuments } from '../src/documents.js';
import { jobJsonSchema, parseJob, validateJob } from '../src/index.js';
import { BASE, BASE_YAML, job, messagesOf, problemsOf } from './support.js';

const task = {
  resources: { cpus: 0.5, mem: 1024, disk: 10, gpus: 1, fpga: 2 },
  revocable: true,
  uris: ['a', { uri: 'b', executable: true, extract: false, cache: true }],
  ports: [{ name: 'a', port: 80, containerPort: 81, servicePort: 82 }],
  container: { image: 'app', network: 'bridge', forcePull: true, privileged: false, useImageUser: true },
  healthCheck: { http: { port: 81 }, delay: 0, maxFailures: 2 },
};
const FULL = {
  ...BASE,
  ...task,
  instances: 3,
  priority: -5,
  retries: 0,
  constraints: [['rack', 'MAX_PER', 2]],
  backoff: { factor: 1.5 },
  update: { maxSurge: 2, maxUnavailable: 0, maxFailures: 4, autoRollback: false },
  overrides: { 0: task, 1: { healthCheck: false }, 2: { healthCheck: { command: 'a', shareEnv: false } } },
};
const withValues = (change) => JSON.stringify(FULL, (_, value) => (typeof value === 'object' ? value : change(value)));
const BLANKS = {
  description: null,
  env: null,
  container: { image: 'a', volumes: null },
  ports: [{ name: 'a', labels: null }],
};

it('reads every number and boolean in quotes to the spec that it has without them', () => {
  for (const source of [withValues(String), `# YAML\n${withValues(String)}`]) {
    expect(JSON.stringify(parseJob(source))).toBe(JSON.stringify(validateJob(FULL)));
  }
});

it('takes a quoted number in a health check for the name of a port, if a port has that name', () => {
  const healthCheck = { tcp: { port: '80' } };
  expect(job({ healthCheck, ports: [{ name: '80' }] }).healthCheck).toEqual(healthCheck);
});

it('takes a blank description, list or map as absent', () => {
  expect(job(BLANKS)).toStrictEqual(job({ container: { image: 'a' }, ports: [{ name: 'a' }] }));
});

it('has a JSON Schema that admits the same, and variables', () => {
  const schema = z.fromJSONSchema(jobJsonSchema());
  for (const source of [withValues(String), withValues(() => '${{ V }}'), JSON.stringify({ ...BASE, ...BLANKS })]) {
    expect(schema.safeParse(JSON.parse(source)).error).toBeUndefined();
  }
  for (const fields of [{ instances: 'many' }, { instances: null }, { instances: -1 }, { revocable: 'yes' }]) {
    expect(schema.safeParse({ ...BASE, ...fields }).success).toBe(false);
  }
});

it.each([
  ['resources: { cpus: 250m }', 'as in Kubernetes. Did you mean "0.25"?'],
  ['resources: { mem: 107374182400m }', 'not thousandths of a byte'],
  ['resources: { mem: 536870912 }', 'not bytes as in Kubernetes. Did you mean "512MiB"?'],
  ['resources: { disk: "1000000000" }', 'Did you mean "954MiB"?'],
  ['resources: { requests: { cpu: 1 } }', 'directly under resources'],
  ['resources: { cpus: 0,5 }', 'a number with a comma'],
  ['resources: { mem: "1,024" }', 'a number with a comma'],
  ['instances: ""', 'instances must be a whole number'],
  ['instances: "1.5"', 'instances must be a whole number'],
  ['revocable: "yes"', 'revocable must be true or false'],
  ['user: ""', 'user must not be empty'],
  ['env: { A: }', 'for an empty text, write ""'],
  ['overrides: { 0: { healthCheck: } }', 'healthCheck has no value'],
])('explains %s', (fields, words) => {
  expect(messagesOf(fields)).toContain(words);
});

it('reads 500m of memory as Docker does', () => {
  expect(job({ resources: { mem: '500m' } }).resources.mem).toBe(500);
});

const env = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`URL${at}`, 'https://a.test/*']));
const json = JSON.stringify({ ...BASE, env }, undefined, 2);

it.each([
  [1, `// Ours\n${json}`],
  [1, `/* Ours:\n * "web" */\n${json}`],
  [1, json.replace('{', '{// Ours')],
  [1, `// Ours\n${BASE_YAML}`],
  [2, json.replace('"web",', '"web", // Ours')],
  [8, json.replace('"env": {', '"env": { // Ours')],
  [1, JSON.stringify({ ...BASE, command: ['a', 'b'] }).replace('"b"]', '/* or c */ "b",]')],
])('blames a comment on line %i, and nothing else (%#)', (line, source) => {
  expect(problemsOf(() => parseJob(source))).toMatchObject([{ line, message: expect.stringContaining('no comments') }]);
});

it.each([
  'user:~a',
  'user: ~a',
  'user: a~',
  'user: a~# Ours',
  'env:\n  A:~b',
  'env:\n~~A: b',
  'env: { A:~b }',
  'args:\n  -~a',
])('names the no-break space in %j, in any file', (fields) => {
  expect(() => readDocuments(fields.replaceAll('~', '\u00a0'), 1024)).toThrow('This is a no-break space');
});

it('keeps a no-break space in quotes, or between words', () => {
  const [{ value }] = readDocuments('a: "\u00a0"\nb: Note:\u00a01\u00a0km', 1024);
  expect(value).toEqual({ a: '\u00a0', b: 'Note:\u00a01\u00a0km' });
});
