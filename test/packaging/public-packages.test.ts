import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { listPublicPackages } from '@paceline/scripts/workspaces';
import { firstExample } from './readme.js';

// These read each package's dist, which `npm test` builds first.
describe.each(listPublicPackages())('$name', ({ name, folder, exports, files }) => {
  it('ships code and types for each entry point', () => {
    const targets = Object.values(exports).flatMap((entry) => [entry.types, entry.default]);
    expect(targets.filter((path) => !existsSync(join(folder, path)))).toEqual([]);
    expect(targets.filter((path) => !files.includes(path.split('/')[1]))).toEqual([]);
  });

  it("runs its README's first example", async () => {
    const input = firstExample(folder);
    expect(input).toContain(`from '${name}`);
    const { stdout } = await execa(process.execPath, ['--input-type=module'], { cwd: folder, input, timeout: 50_000 });
    expect(stdout).not.toBe('');
  });
});
