import { describe, expect, it } from 'vitest';
import { parseJob, parsePools, policyOf, restartKeyOf } from '../src/index.js';

const specsIn = (source, options?) => parsePools(source, options).map(({ spec }) => spec);

describe('a pool file', () => {
  const POOLS = [
    { name: '2024.ml', limit: { cpus: 1.5, mem: 2048 }, users: ['1000'] },
    { name: '2024', share: 3 },
  ];
  const YAML =
    'name: 2024.ml\nlimit:\n  mem: 2GiB\n  cpus: "1.5"\nusers: [1000]\nroles:\n---\nname: 2024\nshare: "3"\n';

  it.each([
    ['YAML documents', YAML],
    ['a JSON list', JSON.stringify(POOLS)],
    ['UTF-16 with CRLF', Buffer.from(`\uFEFF${YAML.replaceAll('\n', '\r\n')}`, 'utf16le')],
  ])('can be %s', (_what, source) => expect(specsIn(source)).toEqual(POOLS));

  it('may leave out the name that it is sent under, and must have no other', () => {
    expect(specsIn('{}', { name: 'eng' })).toEqual([{ name: 'eng' }]);
    expect(() => specsIn('name: ops', { name: 'eng' })).toThrow('name must be "eng"');
    expect(() => specsIn('[{}, {}]', { name: 'eng' })).toThrow('The file has 2 pools');
  });

  it.each([
    ['# nothing', 'The file has no pool'],
    ['share: 2', 'line 1, column 1: name is missing'],
    ['name: eng..ml', 'name must be names with dots between, such as eng.ml'],
    ['name: /eng/ml', 'name must be names with dots between'],
    ['name: a.b.c.d.e.f.g.h.i', 'name must be at most 8 levels deep'],
    ['name: a\n---\nname: a', 'line 3, column 1: name is that of the pool in line 1'],
    ['name: a\nshare: 0', 'line 2, column 1: share must be a number from 0.001'],
    ['name: a\nweight: 2', 'weight is not a known key. Did you mean "share"?'],
    [
      'name: a\nshare: x\nlimit:\n  cpu: 2',
      'line 4, column 3: limit.cpu is not a known resource. Did you mean "cpus"?',
    ],
    ['name: a\nlimit: { memory: 1GiB }', 'limit.memory is not a known resource. Did you mean "mem"?'],
    ['name: a\nlimit: { cpus: -1 }', 'limit.cpus must be a number from 0'],
    ['name: a\nlimit: { ports: 9 }', 'a pool counts no ports'],
    ['name: a\nlimit:\n  share: 2', 'limit.share is not a resource'],
    [
      'name: a\nlimit: { mem: 1GiB }\nreservation: { mem: 1025 }',
      'line 3, column 16: reservation.mem is above the limit',
    ],
    ['pools:\n  - name: a', 'make the list the whole file'],
    ['name: web\ncommand: run', 'The pool is a job: "paceline run" submits it'],
  ])('%j is refused', (source, words) => expect(() => parsePools(source)).toThrow(words));

  it('is known for one when it is given as a job', () =>
    expect(() => parseJob('name: a\nlimit: { cpus: 1 }')).toThrow('is a pool: "paceline pool set" applies it'));
});

describe("a job's pool and maxRunning", () => {
  const JOB = 'name: a\nkind: batch\nresources: { cpus: 1 }\ncommand: run\n';

  it('stay out of a spec that lacks them, and restart nothing', () => {
    const [plain, pooled] = [parseJob(JOB), parseJob(`${JOB}pool: eng.ml\nmaxRunning: 2`)];
    expect(Object.keys(plain)).not.toContain('pool');
    expect([policyOf(plain).pool, policyOf(pooled).pool, policyOf(pooled).maxRunning]).toEqual([
      'default',
      'eng.ml',
      2,
    ]);
    expect(restartKeyOf(pooled)).toBe(restartKeyOf(plain));
  });

  it.each([
    [`${JOB}maxRunning: 0`, 'maxRunning must be a whole number from 1'],
    [`${JOB}parallelism: 2`, 'Did you mean "maxRunning"?'],
    [`${JOB.replace('batch', 'service')}maxRunning: 2`, 'maxRunning is only for "kind: batch"'],
  ])('are refused in %j', (source, words) => expect(() => parseJob(source)).toThrow(words));
});
