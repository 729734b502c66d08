import { expect, test } from 'vitest';
import { count, duration, roles, size, text, toggle } from '../src/kinds.js';
import { defaultsOf, inGroup } from '../src/rows.js';

test('a default is read as a user would write it, into a field that carries its unit', () => {
  const rows = inGroup('Scheduling', {
    patience: { kind: duration('0'), default: '1h30m', help: '' },
    buffer: { kind: size, default: '2KiB', help: '' },
    role: { kind: roles, field: 'roles', default: 'a,b', help: '' },
    retries: { kind: count(0), default: '0', help: '' },
    verbose: { kind: toggle, default: 'false', help: '' },
    owner: { kind: text('name'), help: '' },
  });
  expect(defaultsOf(rows)).toStrictEqual({
    patienceMs: 5_400_000,
    bufferBytes: 2048,
    roles: ['a', 'b'],
    retries: 0,
    verbose: false,
    owner: undefined,
  });
});

test.each([
  ['5', duration('0'), 'Give a duration with a unit'],
  ['1h1s', duration('0', '1h'), 'from 0 to 1h.'],
  ['0.5KiB', size, 'The least is 1KiB.'],
  ['big', size, 'such as 512MiB'],
  ['1e3', count(0), 'Give a whole number'],
  ['65', count(0, 64), 'from 0 to 64.'],
])('%s is refused with a remedy', (given, kind, remedy) => {
  expect(() => kind.parse(given)).toThrow(remedy);
});
