import { expect, it } from 'vitest';
import { convertJobs, parseJobs } from '../src/index.js';
import { aurora, chronos, cook, metronome } from './batch-sources.js';
import { BASE_YAML, converted, convertOne, messagesOf, pathsOf, problemsOf } from './support.js';

it('detects the format of each job, and takes the one that is named', () => {
  const all = [chronos(), metronome(), cook(), aurora(), { id: 'web', cmd: './web' }];
  expect(convertJobs(JSON.stringify(all)).map(({ job }) => job?.name)).toEqual([
    'nightly-report',
    'prod.report',
    'fit-0a1b2c3d',
    'shop-prod-cart',
    'web',
  ]);
  expect(converted(chronos({ id: 7 }), { from: 'chronos', lossy: true }).name).toBe('nightly-report');
  expect(convertOne(metronome(), { from: 'marathon' }).findings[0]?.message).toContain('--from metronome');
});

it.each([
  ['Chronos', chronos()],
  ['Metronome', metronome()],
  ['Cook', { jobs: [cook()] }],
  ['Aurora', aurora()],
])('names %s for a file that is given as a job file, and refuses a field that it does not know', (name, value) => {
  expect(messagesOf(JSON.stringify(value))).toMatch(new RegExp(`${name}.*paceline convert`));
  expect(pathsOf({ ...value, colour: 'red' }, 'unsupported')).toEqual(['colour']);
});

it.each([
  ['// web\n{"id": "web", "cmd": "a"}', 'line 1, column 1: JSON has no comments'],
  ['\uFEFF\r\n /* web */ {"id": "web", "cmd": "a"}', 'JSON has no comments'],
  ['# web\n// old\n{"id": "web", "cmd": "a"}', 'line 2, column 1: JSON has no comments'],
  ['HTTP/1.1 200 OK\r\nServer: x\r\n\r\n{"apps": []}', 'headers of an HTTP answer'],
  ['<html>Unauthorized</html>', 'HTML'],
  ['```json\n{"id": "web"}\n```', 'Markdown'],
  ['web = Process(name = "a")\njobs = [Job(task = web)]', 'inspect --write-json'],
  ['{"id": "nightly", "cron": "0 3 * * *"}', 'schedule without its job'],
  ['just words', 'must hold maps'],
  [BASE_YAML, 'Paceline job already'],
])('names the cause for %j', (text, cause) => {
  expect(problemsOf(() => convertJobs(text))[0]?.message).toContain(cause);
});

it('lists the known keys once', () => {
  expect(messagesOf(`${BASE_YAML}zzzz: 1\nqqqq: 2`).split('\n')).toEqual([
    expect.stringContaining('zzzz is not a known key. The keys here are name'),
    'line 5, column 1: qqqq is not a known key.',
  ]);
});

it('reads a file of jobs that is larger than one to convert, and counts its lines', () => {
  const env = `env: { A: ${'a'.repeat(900_000)} }\n`;
  const text = Array.from({ length: 20 }, (_, index) => BASE_YAML.replace('web', `web${index}`) + env).join('---\n');
  expect(parseJobs(text)).toHaveLength(20);
  expect(problemsOf(() => parseJobs(`${text}zzzz: 1`))).toMatchObject([{ line: 100 }]);
});

const peloton = (fields: object, task = {}) => ({
  name: 'probe',
  instanceCount: 4,
  defaultConfig: { resource: { cpuLimit: 1, memLimitMb: 64 }, command: { value: './probe' }, ...task },
  ...fields,
});

it("converts Peloton's daemon, but not at zero instances", () => {
  const daemon = peloton({ type: 'DAEMON', sla: { preemptible: true, maximumUnavailableInstances: 2 } });
  expect(converted(daemon)).toMatchObject({ kind: 'daemon', update: { maxUnavailable: 2 } });
  expect(convertOne(daemon, { zeroInstances: true, lossy: true }).job).toBeUndefined();
});

it.each(['BATCH', 'SERVICE'])("converts Peloton's %s gang if it has all instances", (type) => {
  const sla = { minimumRunningInstances: 4, maximumRunningInstances: 4, maximumUnavailableInstances: 1 };
  expect(converted(peloton({ type, sla })).gang).toBe(true);
  expect(converted(peloton({ type, sla }), { zeroInstances: true })).toMatchObject({ gang: true, instances: 0 });
  expect(pathsOf(peloton({ type, sla: { minimumRunningInstances: 3 } }), 'unsupported')).toEqual([
    'sla.minimumRunningInstances',
  ]);
});
