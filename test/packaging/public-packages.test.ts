import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { apiReport, reportPathOf } from '../../scripts/api-report.js';
import { listPublicPackages } from '../../scripts/workspaces.js';
import { firstExample } from './readme.js';

// These read each package's dist, which `npm test` builds first.
describe.each(listPublicPackages())('$name', (workspace) => {
  const { name, folder, exports, files } = workspace;

  it('ships code and types for each entry point', () => {
    const targets = Object.values(exports).flatMap((entry) => [entry.types, entry.default]);
    expect(targets.filter((path) => !existsSync(join(folder, path)))).toEqual([]);
    expect(targets.filter((path) => !files.includes(path.split('/')[1]))).toEqual([]);
  });

  it('has the API that its report describes', () => {
    const advice = 'If the change is meant, run "npm run api:update"';
    expect(apiReport(workspace), advice).toBe(readFileSync(reportPathOf(workspace), 'utf8'));
  });

  it("runs its README's first example", async () => {
    const input = firstExample(folder);
    expect(input).toContain(`from '${name}`);
    const { stdout } = await execa(process.execPath, ['--input-type=module'], { cwd: folder, input, timeout: 50_000 });
    expect(stdout).not.toBe('');
  });
});
