import { describe, expect, it } from 'vitest';
import { jobJsonSchema, MAX_JOB_BYTES, parseJob, parseJobFile, parseJobFiles, parseJobs } from '../src/index.js';
import { BASE, BASE_YAML, job, messagesOf, problemsOf } from './support.js';

const CLEAN = `name: web
description: Grüße, 世界
resources: { cpus: 1, mem: 2GiB }
command: |
  cd app
  ./serve
env: { A: x, B: y }
labels: { A: x, B: y }
`;

describe('files as people save them', () => {
  const expected = job({
    description: 'Grüße, 世界',
    resources: { cpus: 1, mem: 2048 },
    command: 'cd app\n./serve\n',
    env: { A: 'x', B: 'y' },
    labels: { A: 'x', B: 'y' },
  });
  const json = JSON.stringify(expected, undefined, '\t');

  it.each(
    Object.entries({
      'a clean file': CLEAN,
      CRLF: CLEAN.replaceAll('\n', '\r\n'),
      'bare CR': CLEAN.replaceAll('\n', '\r'),
      'a BOM in text': `\uFEFF${CLEAN}`,
      'a BOM in bytes': Buffer.from(`\uFEFF${CLEAN}`),
      'UTF-16': Buffer.from(`\uFEFF${CLEAN}`, 'utf16le'),
      'comments and empty documents': `# Title\n---\n${CLEAN.replace('name: web', 'name: web # ours')}\n---\n# end\n`,
      'anchors and merges': `x-shared: &shared { B: y, A: z }\n${CLEAN.replace(/env:[^]*/, 'env: &env { <<: *shared, A: x }\nlabels: *env')}`,
      'a key with nothing under it': `${CLEAN}ports:\n#  - name: http\n`,
      'JSON with tabs, CRLF and a BOM': Buffer.from(`\uFEFF${json.replaceAll('\n', '\r\n')}`),
      'JSON with a schema': JSON.stringify({ $schema: 'job.schema.json', ...expected }),
      'JSON with a null': JSON.stringify({ ...expected, ports: null }, undefined, '\t'),
    }),
  )('reads %s', (_, source) => {
    expect(JSON.stringify(parseJob(source))).toBe(JSON.stringify(expected));
  });

  it('keeps bare numbers and booleans as they are written, where text is meant', () => {
    const yaml = 'name: 007\nresources: {cpus: 1}\ncommand: [sleep, 1.0]\nenv: {V: 1.10, B: True, H: 0x1F}';
    expect(parseJob(yaml)).toMatchObject({ name: '007', command: ['sleep', '1.0'] });
    expect(parseJob(yaml).env).toEqual({ V: '1.10', B: 'True', H: '0x1F' });
    const withField = (field) => parseJob(JSON.stringify(BASE).replace(/}$/, `,${field}}`));
    expect(withField('"env":{"V":1.10,"N":12345678901234567890}').env).toEqual({
      V: '1.10',
      N: '12345678901234567890',
    });
    expect(withField('"constraints":[["os","IS",20.10]]').constraints).toEqual([['os', 'IS', '20.10']]);
  });

  it('names another encoding as the cause, with the place', () => {
    expect(messagesOf(Buffer.from(CLEAN, 'latin1'))).toMatch(/^line 2, column 16: .*UTF-8/);
    expect(messagesOf(Buffer.from(BASE_YAML, 'utf16le'))).toMatch(/UTF-8/);
  });
});

describe('problems', () => {
  it('are all given at once, each with its line, column and likely key', () => {
    const source = `name: web
kind: Batch
comand: ./serve
retrys: 1
resources:
  cpu: 1
  mem: 128
ports: [{ name: http }, { name: http }]
healthCheck:
  http: { port: http, pth: / }
  delay: 5
`;
    const problems = problemsOf(() => parseJob(source));
    expect(problems.map(({ line, column, path, suggestion }) => [line, column, path, suggestion])).toEqual([
      [2, 1, 'kind', 'batch'],
      [3, 1, 'comand', 'command'],
      [4, 1, 'retrys', 'retries'],
      [6, 3, 'resources.cpu', 'cpus'],
      [8, 27, 'ports[1].name', undefined],
      [10, 23, 'healthCheck.http.pth', 'path'],
      [11, 3, 'healthCheck.delay', undefined],
    ]);
    expect(problems[1]!.message).toBe('line 3, column 1: comand is not a known key. Did you mean "command"?');
  });

  it('have lines in JSON too', () => {
    const source = JSON.stringify({ ...BASE, replicas: 2 }, undefined, 2);
    expect(problemsOf(() => parseJob(source))).toMatchObject([{ line: 8, column: 3, suggestion: 'instances' }]);
  });

  it.each([
    ['a key that belongs a level down', `${BASE_YAML}image: x`, 'Did you mean "container.image"?'],
    ["another scheduler's resources", 'resources: { cpu: 500m, memory: 1Gi }', 'resource. Did you mean "mem"?'],
    ['two letters swapped', `${BASE_YAML}uesr: x`, 'Did you mean "user"?'],
    ['two such swaps in a long key', `${BASE_YAML}isntnaces: 2`, 'Did you mean "instances"?'],
    ['a key that belongs at the top', `${BASE_YAML}container: { image: x, env: {} }`, 'belongs at the top level'],
    ['a key like no other', `${BASE_YAML}backoff: { jitter: 1 }`, 'The keys here are initial, factor, max'],
    ['a repeated key', `${BASE_YAML}command: x`, 'line 4, column 1: The key "command" is given twice'],
    ['a repeated key in JSON', JSON.stringify(BASE).replace('{', '{"name":"a",'), 'given twice'],
    ['a prototype key', JSON.stringify(BASE).replace('{', '{"env":{"__proto__":"a"},'), 'not allowed'],
    ['tabs', `${BASE_YAML}env:\n\tA: b`, 'Indent with spaces'],
    ['a colon in a bare value', `${BASE_YAML}description: a: b`, 'in quotes'],
    ['an unquoted @', `${BASE_YAML}constraints: [[@zone, UNIQUE]]`, 'in quotes'],
    ['a leading !', 'command: ! grep -q x file', 'in quotes'],
    ['an unknown tag', `${BASE_YAML}user: !secret x`, 'in quotes'],
    ['a template left unfilled', `${BASE_YAML}user: {{ user }}`, 'in quotes'],
    ['an alias without an anchor', `${BASE_YAML}env: *env`, 'no anchor'],
    ['an alias inside its own anchor', `${BASE_YAML}env: &env { A: *env }`, 'no anchor'],
    ['a variable without a value', `${BASE_YAML}env:\n  A:`, 'env.A has no value'],
    ['JSON that is cut off', JSON.stringify(BASE).slice(0, -5), 'not valid YAML or JSON'],
    ['a code fence', `\`\`\`yaml\n${BASE_YAML}\`\`\``, 'line 1, column 1: This is a Markdown code fence'],
    ['a no-break space', BASE_YAML.replace(' ', '\u00a0'), 'no-break space'],
    ['a comment in JSON', `// Ours\n${JSON.stringify(BASE, undefined, 2)}`, 'JSON has no comments'],
    ['stray brackets', ']]', 'not valid YAML or JSON'],
    ['an empty file', '# nothing\n', 'has no job'],
    ['plain text', 'hello', 'must be a map'],
    ["Marathon's format", '{"id":"/a","cmd":"x"}', 'paceline convert'],
    ["Peloton's format", 'name: a\ndefaultconfig: {}', 'paceline convert'],
  ])('explain %s', (_, source, words) => {
    expect(messagesOf(source)).toContain(words);
  });

  it('never repeat the value of a variable', () => {
    for (const value of ['[hunter2]', '!hunter2 x', '*hunter2', '"hunter2" hunter2', '|hunter2']) {
      expect(messagesOf(`${BASE_YAML}env:\n  A: ${value}`)).not.toContain('hunter2');
    }
  });
});

describe('limits', () => {
  const levels = Array.from({ length: 12 }, (_, at) => `x-${at + 1}: &a${at + 1} [${`*a${at},`.repeat(10)}]`);
  it.each([
    ['size', `${BASE_YAML}#${'x'.repeat(MAX_JOB_BYTES)}`, '1 MiB'],
    ['nesting in YAML', '['.repeat(500_000), '32 levels'],
    ['nesting in JSON', `${'{"a":'.repeat(50_000)}1${'}'.repeat(50_000)}`, '32 levels'],
    ['empty documents', '---\n'.repeat(50_000), 'too many values'],
    ['faults in JSON', JSON.stringify({ ...BASE, uris: Array(300_000).fill({}) }), 'too many values'],
    ['aliases that multiply', `x-0: &a0 x\n${levels.join('\n')}`, 'aliases are expanded'],
    ['aliases of long text', `x-0: &a ${'x'.repeat(200_000)}\nargs: [${'*a,'.repeat(10)}]`, 'aliases are expanded'],
  ])('bound %s', (_, source, words) => {
    expect(messagesOf(source)).toContain(words);
  });

  it('admit JSON with more values than YAML may have', () => {
    const args = Array(200_000).fill('a');
    const source = JSON.stringify({ $schema: 'x', resources: { cpus: 1 }, container: { image: 'app' }, args });
    expect(parseJob(source, { name: 'web' }).args).toHaveLength(200_000);
  });

  it("leave other errors' stacks as they were", () => {
    const { stackTraceLimit } = Error;
    messagesOf('['.repeat(100));
    expect(Error.stackTraceLimit).toBe(stackTraceLimit);
  });

  it('bound the problems that are listed', () => {
    const source = BASE_YAML + Array.from({ length: 500 }, (_, at) => `key${at}: 1`).join('\n');
    expect(problemsOf(() => parseJob(source))).toHaveLength(100);
    expect(() => parseJob(source)).toThrow('There are more problems');
  });
});

describe('several jobs', () => {
  it('come from documents, which can share anchors, or from a list', () => {
    const documents =
      'name: web\nresources: &r { cpus: 1, mem: 128 }\ncommand: ./serve\n---\nname: b\nresources: *r\ncommand: ./serve';
    expect(parseJobs(documents)).toEqual([job(), job({ name: 'b' })]);
    expect(parseJobs(JSON.stringify([BASE, { ...BASE, name: 'b' }]))).toEqual([job(), job({ name: 'b' })]);
    expect(messagesOf(documents)).toContain('has 2 jobs');
  });

  it('must not share a name', () => {
    expect(problemsOf(() => parseJobs(`${BASE_YAML}---\n${BASE_YAML}`))).toMatchObject([{ line: 5, path: 'name' }]);
    expect(problemsOf(() => parseJobs(JSON.stringify([BASE, BASE])))).toMatchObject([{ path: 'name' }]);
  });
});

it('takes a name that is known already, and refuses another', () => {
  expect(parseJob('resources: {cpus: 1}\ncommand: x', { name: 'api' }).name).toBe('api');
  expect(problemsOf(() => parseJob(BASE_YAML, { name: 'api' }))).toMatchObject([{ line: 1, path: 'name' }]);
});

it.each(Object.entries(jobJsonSchema().properties))('drops a blank %s only if the schema says so', (key, schema) => {
  const source = JSON.stringify({ ...BASE, [key]: null });
  const types = [schema, ...(schema.anyOf ?? [])].flatMap(({ type }) => type);
  const holdsMore = types.includes('array') || types.includes('object');
  expect(types.includes('null')).toBe(key === 'description' || (holdsMore && !(key in BASE)));
  if (types.includes('null')) expect(parseJob(source)).toEqual(job());
  else expect(messagesOf(source)).toContain(`${key} has no value`);
});

it.each([
  ['YAML', BASE_YAML, `${BASE_YAML}instances: 1`],
  ['JSON', JSON.stringify(BASE), JSON.stringify({ ...BASE, instances: 1 })],
])('tells %s without instances from the same with 1', (_, without, written) => {
  expect(parseJob(without)).toEqual(parseJobFile(written));
  expect(parseJobFile(without)).not.toHaveProperty('instances');
  expect(parseJobFiles(without)).toEqual([parseJobFile(without)]);
});
