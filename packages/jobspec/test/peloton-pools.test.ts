import { expect, it } from 'vitest';
import { convertFiles, formatPools, parsePools } from '../src/index.js';

const resource = (kind, reservation, limit, share = 1) => ({ kind, reservation, limit, share });
const RESOURCES = [resource('cpu', 2, 4), resource('memory', 0, 512), resource('disk', 0, 99), resource('gpu', 0, 0)];
const idOf = (n: number) => ({ value: `0b0e1580-0000-4000-8000-00000000000${n}` });
const pool = (name, fields = {}) => ({ name, resources: RESOURCES, ...fields });
const info = (n, path) => ({ id: idOf(n), path: { value: path }, config: pool(path.split('/').at(-1)), usage: [{}] });
const job = (fields = {}) => ({
  name: 'report',
  instanceCount: 1,
  defaultConfig: { resource: { cpuLimit: 1, memLimitMb: 64 }, command: { value: './work' } },
  ...fields,
});

function convert(values: unknown[], options = {}) {
  const texts = values.map((value) => (typeof value === 'string' ? value : JSON.stringify(value)));
  return convertFiles(new Map(texts.map((text, at) => [`file ${at}`, text])), options);
}
const namesOf = (...values: unknown[]) => convert(values).pools.map((one) => one.pool?.name);

it("reads the client's pool file into one that parses, and says what differs", () => {
  const [{ pool: spec, findings }] = convert([
    `name: Web 2.0
owningteam: web
description: The shop
resources:
- { kind: cpu, reservation: 8, limit: 16, share: 3, type: 2 }
- { kind: memory, reservation: 1024, limit: 4096, share: 1 }
- { kind: gpu, reservation: 0, limit: 0, share: 1 }
slacklimit: { maxpercent: 20 }
policy: 1
`,
  ]).pools;
  expect(spec).toEqual({
    name: 'Web-2-0',
    description: 'The shop',
    reservation: { cpus: 8, mem: 1024 },
    limit: { cpus: 16, mem: 4096, gpus: 0 },
    share: 3,
  });
  expect(findings.map(({ kind, path }) => `${kind} ${path}`)).toEqual(
    ['slacklimit', 'owningteam', 'resources[0].type', 'resources', 'resources', ''].map((path) => `note ${path}`),
  );
  for (const format of ['yaml', 'json'] as const) expect(parsePools(formatPools([spec], format))[0].spec).toEqual(spec);
});

it('rebuilds the tree from paths or from parents, without the root', () => {
  const dump = [{ id: { value: 'root' }, config: pool('root') }, info(1, '/eng'), info(2, '/eng/ml')];
  expect(namesOf(dump)).toEqual(['eng', 'eng.ml']);
  expect(namesOf({ resourcePools: dump })).toEqual(['eng', 'eng.ml']);
  expect(namesOf(pool('ml', { parent: idOf(1) }), { poolinfo: info(1, '/eng') })).toEqual(['eng.ml', 'eng']);
  expect(namesOf([info(1, '/default'), info(2, '/default/a')])).toEqual(['default-pool', 'default-pool.a']);
});

it.each([
  ['unsupported', 'parent', [pool('ml', { parent: idOf(9) })]],
  ['unsupported', 'colour', [pool('ml', { colour: 'red' })]],
  ['invalid', 'parent', [pool('a', { parent: { value: 'a' } })]],
  ['invalid', 'name', [pool('a b'), pool('a.b')]],
  ['invalid', 'name', [pool('')]],
  ['invalid', 'resources[0].kind', [pool('a', { resources: [resource('ram', 1, 1)] })]],
  ['invalid', 'reservation.cpus', [pool('a', { resources: [resource('cpu', 2, 1)] })]],
])('refuses a pool as %s, at %s', (kind, path, values) => {
  const [refused] = convert(values).pools;
  expect(refused.pool).toBeUndefined();
  expect(refused.findings.filter((finding) => finding.kind !== 'note')).toMatchObject([{ kind, path }]);
  expect(convert(values, { lossy: true }).pools[0].pool === undefined).toBe(kind === 'invalid');
});

it.each([
  ['its id', [job({ respoolID: idOf(2) }), [info(1, '/a'), info(2, '/b')]], undefined, 'b', 0],
  ['its path', [job({ respoolID: { value: '/eng/ml' } })], undefined, 'eng.ml', 0],
  ['the option', [job({ respoolID: idOf(2) })], '/eng/web/', 'eng.web', 0],
  ['the only leaf', [job(), [info(1, '/a'), info(2, '/a/b')]], undefined, 'a.b', 1],
  ['nothing, among several', [job(), pool('a'), pool('b')], undefined, undefined, 1],
  ['an unknown id', [job({ respoolID: idOf(9) })], undefined, undefined, 1],
])("finds a job's pool by %s", (_, values, option, expected, notes) => {
  const [conversion] = convert(values, { pool: option }).jobs;
  expect(conversion.job.pool).toBe(expected);
  expect(conversion.findings).toHaveLength(notes);
});

it('converts the other files if one is of no use', () => {
  const { jobs, errors } = convert(['name: eng\nshare: 2', job()]);
  expect(jobs).toHaveLength(1);
  expect(errors.get('file 0').message).toContain('a Paceline pool already');
});
