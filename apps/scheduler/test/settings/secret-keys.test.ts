import { expect, it } from 'vitest';
import { fileWith } from '@paceline/testkit/temporary';
import { parseSecretKeys } from '../../src/server/settings/secret-keys.js';
import { withoutSecrets } from '../../src/server/settings/without-secrets.js';
import { runInProcess } from '../cli/support.js';

const [A, B] = ['ab'.repeat(32), 'CD'.repeat(32)];
const check = (args: string[], env = {}) => runInProcess(['serve', '--check', '--master', '127.0.0.1:1', ...args], env);

it.each([`new:${A}\nold:${B}`, `\ufeff# Keys\r\n\r\n new : ${A} # seals\r\n"old:${B}"\r\n`, `"new:${A}, old:${B},"`])(
  'reads keys as people save them (%#)',
  (text) => {
    const keys = parseSecretKeys(text, 'keys').map(({ id, bytes }) => [id, Buffer.from(bytes).toString('hex')]);
    expect(keys).toEqual([
      ['new', A],
      ['old', B.toLowerCase()],
    ]);
  },
);

it.each([
  [A, 'line 1: the id or its colon is missing'],
  [`${A}:k1`, 'line 1: an id has'],
  [`\nk1:${A.slice(2)}`, 'line 2: a key is exactly 64'],
  [`k1:${A}k2:${B}`, 'more than one colon'],
  [`k1:${A}\nk1:${B}`, 'line 2: an earlier key has the same id'],
  ['# none yet\n', 'holds no key'],
])('names the fault in a file of keys, and quotes none (%#)', async (text, fault) => {
  const { code, stderr } = await check(['--secret-keys-file', fileWith(text)]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(fault)]);
  expect(stderr).not.toMatch(/abab|cdcd/i);
});

it('shows the ids of the keys alone, takes them from one place, and hands them to no child', async () => {
  const env = { PACELINE_SECRET_KEYS: `new:${A},old:${B}` };
  const { stdout } = await check(['--json'], env);
  expect(JSON.parse(stdout)).toMatchObject({ ok: true, secretKeyIds: ['new', 'old'] });
  expect(stdout).not.toContain(A);
  expect((await check(['--secret-keys-file', fileWith(`k1:${A}`)], env)).stderr).toContain('Keep one');
  expect((await check(['--secret-keys-file', `k1:${A}`])).stderr).not.toContain(A);
  expect(withoutSecrets(env)).toEqual({});
});
