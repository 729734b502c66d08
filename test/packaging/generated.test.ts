import { join } from 'node:path';
import { listPublicPackages } from '@paceline/scripts/workspaces';
import { expect, it } from 'vitest';
import { apiReport } from './api-report.js';

// This reads each package's dist, which `npm test` and `npm run generate` build first.
it.each(listPublicPackages())('$name has the API that its report describes', async (workspace) => {
  const advice = 'If the change is meant, run "npm run generate"';
  await expect(apiReport(workspace), advice).toMatchFileSnapshot(join(workspace.folder, 'api-report.md'));
});
