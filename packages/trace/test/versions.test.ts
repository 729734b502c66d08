import { expect, test, vi } from 'vitest';
import { checkVersion } from '../src/reader.js';

vi.mock('../src/format.js', async (original) => ({ ...(await original()), TRACE_VERSION: 3 }));

test.each([1, 2, 3])('a reader of version 3 takes version %i', (version) => {
  expect(() => checkVersion('trace', version)).not.toThrow();
});

test.each([
  [4, 'Upgrade Paceline'],
  [0, 'no version'],
  [1.5, 'no version'],
  ['1', 'no version'],
  [undefined, 'no version'],
])('a reader of version 3 refuses version %j', (version, cause) => {
  expect(() => checkVersion('trace', version)).toThrow(cause);
});
