import { fileWith, temporaryDir } from '@paceline/testkit/temporary';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { printNextSteps } from '../../src/cli/dev/example.js';

const DEFAULT_URL = 'http://127.0.0.1:8470';

afterEach(() => void vi.unstubAllEnvs());

it.each([
  [undefined, undefined, []],
  ['prod', undefined, [`export PACELINE_URL=${DEFAULT_URL}`]],
  [undefined, 'prod', ['unset PACELINE_CONTEXT', `export PACELINE_URL=${DEFAULT_URL}`]],
])("keeps dev's next steps off a cluster that is current (%s) or in a variable (%s)", async (current, named, steps) => {
  const home = temporaryDir();
  mkdirSync(join(home, '.paceline'));
  fileWith({ current, contexts: [{ name: 'prod', url: 'https://prod.invalid' }] }, '.paceline/contexts.json', home);
  const env = { HOME: home, PACELINE_CONTEXT: named, PACELINE_URL: undefined, PACELINE_CA: undefined };
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  await printNextSteps(DEFAULT_URL);
  const printed = write.mock.calls.join('');
  write.mockRestore();
  expect(printed.match(/(unset|export) .*/g) ?? []).toEqual(steps);
});
