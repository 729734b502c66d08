import { validateTaskSpec } from '@paceline/taskbuilder';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { formatJob, overriddenInstances, parseJob, policyOf, taskSpecOf, type JobSpec } from '../src/index.js';
import { checkJob } from '../src/validate.js';
import { job } from './support.js';

const SEEDED = { seed: 20_260_101, numRuns: 400 };
const pick = fc.constantFrom;
const some = (shape) => fc.record(shape, { requiredKeys: [] });
const few = (item) => fc.array(item, { maxLength: 2 });

const text = fc.string({
  unit: pick(
    ...'ab1 \t\n\r:#-?*&!|>\'"%@`,[]{}\\~é\u0085\u2028\ufeff\u001b',
    '${{',
    '${{ A }}',
    '$',
    '\u00a0',
    '1.10',
    'null',
    '<<',
    '---',
    '...',
    '😀',
  ),
  maxLength: 6,
});
const duration = pick('0s', '1ms', '1h30m', '3650d', 0);
const portName = pick('a', 'b', 80);

const taskFields = {
  resources: some({
    cpus: pick(0.001, 1, 1e12, 0),
    mem: pick(0, 64, '2KiB', '1TiB'),
    gpus: pick(0, 1),
    fpga: pick(0, 0.5),
  }),
  command: fc.oneof(pick('x'), few(pick('x', 'y', ''))),
  args: few(pick('x')),
  uris: few(pick('a', { uri: 'b' })),
  ports: few(
    fc.record({
      name: pick('a', 'b'),
      port: pick(0, 80, 65_535),
      env: pick('A', ['B'], []),
      protocol: pick('tcp', 'udp,tcp'),
    }),
  ),
  container: fc.record(
    {
      image: pick('app'),
      type: pick('docker', 'mesos'),
      network: pick('host', 'bridge', 'none', 'user'),
      networkName: pick('net'),
      privileged: fc.boolean(),
      parameters: few(fc.record({ key: pick('name', 'env'), value: pick('') })),
    },
    { requiredKeys: ['type'] },
  ),
  executor: some({ data: text, dataBase64: pick('', 'YQ==') }),
  healthCheck: fc
    .tuple(
      fc.oneof(
        fc.record({ http: fc.record({ port: portName }) }),
        fc.record({ tcp: fc.record({ port: portName }) }),
        pick({ command: 'x' }),
      ),
      some({ delay: duration, maxFailures: pick(1, 2 ** 32 - 1, 'never') }),
    )
    .map(([probe, timing]) => ({ ...probe, ...timing })),
  killGracePeriod: duration,
};

/** A few fields at a time, as most mixtures of them all are refused. */
const task = fc
  .subarray(Object.keys(taskFields), { maxLength: 3 })
  .chain((keys) => fc.record(Object.fromEntries(keys.map((key) => [key, taskFields[key]]))));

const validJobs = fc
  .sample(fc.tuple(task, task, pick({ command: 'x' }, { container: { image: 'app' } })), { ...SEEDED, numRuns: 4000 })
  .map(([fields, override, start]) =>
    checkJob({ name: 'a', resources: { cpus: 1 }, ...start, ...fields, overrides: { 1: override } }),
  )
  .flatMap((checked) => (checked.faults ? [] : [checked.spec]));

it('accepts only jobs whose every task can be built', () => {
  expect(validJobs.length).toBeGreaterThan(500);
  for (const spec of validJobs) {
    policyOf(spec);
    for (const instance of [0, ...overriddenInstances(spec)]) {
      expect(() => validateTaskSpec(taskSpecOf(spec, instance)), JSON.stringify(spec)).not.toThrow();
    }
  }
});

function expectRoundTrip(spec: JobSpec) {
  const json = formatJob(spec, 'json');
  // The comment keeps the last from being JSON, so the fast way is compared with the plain one.
  for (const source of [formatJob(spec), json, `# comment\n${json}`]) {
    for (const options of [{}, { variables: new Map() }]) {
      expect(JSON.stringify(parseJob(source, options))).toBe(JSON.stringify(spec));
    }
  }
}

it('parses a formatted job to the same job', () => {
  for (const spec of validJobs.slice(0, 200)) expectRoundTrip(spec);
});

it('keeps any text through formatting and parsing', () => {
  const property = fc.property(text, text, (key, value) => {
    expectRoundTrip(job({ description: value, command: ['x', key, value], labels: { [key || 'k']: value } }));
  });
  fc.assert(property, SEEDED);
});

it('formats no character that would drive a terminal', () => {
  const formatted = formatJob(job({ description: 'a\u001b[2J\u009b\u202eb' }));
  expect(formatted).toContain(String.raw`"a\u001b[2J\u009b\u202eb"`);
});
