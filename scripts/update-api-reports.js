import { writeFileSync } from 'node:fs';
import { apiReport, reportPathOf } from './api-report.js';
import { listPublicPackages } from './workspaces.js';

for (const workspace of listPublicPackages()) writeFileSync(reportPathOf(workspace), apiReport(workspace));
