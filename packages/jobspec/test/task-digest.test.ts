import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { mergeFields } from '../src/merge.js';
import { diffJobs, redactJob, taskDigests, taskOutlineOf, taskSpecOf, validateJob } from '../src/index.js';
import { brokenRules } from '../src/schema/rules.js';
import { checkJob } from '../src/validate.js';
import { BASE, job } from './support.js';

const pick = fc.constantFrom;
const some = (shape) => fc.record(shape, { requiredKeys: [] });

// Few values, so that many tasks are equal although they are written in other ways.
const FIELDS = {
  resources: some({ cpus: pick(1, 2), mem: pick(0, 128, '1GiB'), disk: pick(0, 1) }),
  revocable: fc.boolean(),
  command: pick('x', ['x'], 'y'),
  args: pick([], ['x']),
  user: pick('a', 'b'),
  uris: pick([], ['a'], [{ uri: 'a' }], [{ uri: 'a', cache: true }]),
  env: some({ A: pick('', 'taskId'), B: pick('') }),
  launchEnv: some({ A: pick('taskId'), C: pick('taskId', 'ports') }),
  labels: some({ A: pick('', 'taskId') }),
  ports: pick([], [{ name: 'a', env: 'B' }], [{ name: 'a', env: ['B'], servicePort: 1 }], [{ name: 'a', env: 'C' }]),
  container: some({
    image: pick('app'),
    type: pick('docker', 'mesos'),
    useImageUser: fc.boolean(),
    parameters: pick([], [{ key: 'user', value: '1' }]),
  }),
  executor: pick({}, { data: 'a' }, { dataBase64: 'YQ==' }, { name: 'e' }),
  healthCheck: pick(false, { command: 'x' }, { http: { port: 1 } }, { http: { path: '/' } }, { delay: '1s' }),
  killGracePeriod: pick('0s', '60s', '1m'),
  timeLimit: pick('60s', '1m', '2m'),
};

const fewKeys = (maxLength) => fc.subarray(Object.keys(FIELDS), { maxLength });
const fields = (keys) => some(Object.fromEntries(keys.map((key) => [key, FIELDS[key]])));
const sampled = fc.sample(
  fewKeys(4).chain((keys) =>
    fc.tuple(pick({ command: 'x' }, { container: { image: 'app' } }), fields(keys), fields(keys), fc.subarray(keys)),
  ),
  { seed: 20_260_102, numRuns: 4000 },
);
const written = sampled.map(([start, common, own, replace]) => ({
  name: 'a',
  resources: { cpus: 1 },
  ...start,
  ...common,
  overrides: { 1: { ...own, replace } },
}));
const jobs = written.flatMap((value) => checkJob(value).spec ?? []);

const canonical = (task) =>
  JSON.stringify(task, (_, value) =>
    value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value,
  );

it('gives two tasks one digest exactly when they are equal', () => {
  const [taskByDigest, digestByTask] = [new Map(), new Map()];
  for (const spec of jobs) {
    const digestOf = taskDigests(spec);
    for (const instance of [undefined, 0, 1, 1]) {
      const [digest, task] = [digestOf(instance), canonical(taskSpecOf(spec, instance))];
      expect(taskByDigest.get(digest) ?? task).toBe(task);
      expect(digestByTask.get(task) ?? digest, JSON.stringify(spec)).toBe(digest);
      taskByDigest.set(digest, task);
      digestByTask.set(task, digest);
    }
  }
  expect(taskByDigest.size).toBeGreaterThan(500);
  expect(taskByDigest.size).toBeLessThan(jobs.length);
});

it('outlines a task as all of it but its text maps', () => {
  for (const spec of jobs) {
    for (const instance of [0, 1]) {
      const { env, launchEnv, labels, ...outline } = taskSpecOf(spec, instance);
      expect(isDeepStrictEqual(taskOutlineOf(spec, instance), outline), JSON.stringify(spec)).toBe(true);
    }
  }
});

it('finds the clashes of variables in an override that it finds in the same task written out', () => {
  const variables = fields(['env', 'launchEnv', 'ports']);
  const property = fc.property(
    variables,
    variables,
    fc.subarray(['env', 'launchEnv', 'ports']),
    (common, own, replace) => {
      fc.pre(!checkJob({ ...BASE, ...common }).faults);
      const merged = checkJob(mergeFields({ ...BASE, ...common }, { ...own, replace })).faults;
      const overridden = checkJob({ ...BASE, ...common, overrides: { 0: { ...own, replace } } }).faults;
      expect(overridden?.map((fault) => ({ ...fault, path: fault.path.slice(2) }))).toEqual(merged);
    },
  );
  fc.assert(property, { seed: 20_260_102, numRuns: 500 });
});

it("reads a job's variables no more often for having many overrides", () => {
  const readsWith = (count) => {
    const overrides = Object.fromEntries(Array.from({ length: count }, (_, at) => [at, { env: { OWN: `${at}` } }]));
    const spec = validateJob({ ...BASE, env: { A: '1', B: '2' }, overrides });
    let reads = 0;
    const env = new Proxy(spec.env, { ownKeys: (target) => (reads++, Reflect.ownKeys(target)) });
    const watched = { ...spec, env };
    const digestOf = taskDigests(watched);
    for (let instance = 0; instance < count; instance++) {
      digestOf(instance);
      taskOutlineOf(watched, instance);
    }
    expect(brokenRules(watched)).toEqual([]);
    diffJobs(job(), redactJob(watched), { hideSecrets: true });
    return reads;
  };
  expect(readsWith(200)).toBe(readsWith(1));
});
