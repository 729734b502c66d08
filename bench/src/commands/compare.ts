import type { Command } from 'commander';
import { EXIT } from '../exit-status.js';
import { compareReports, renderComparison } from '../report/compare.js';
import { readReport } from '../report/read.js';
import { wholeNumber } from './options.js';

export function addCompareCommand(program: Command): void {
  program
    .command('compare')
    .description('tell a regression from noise; exits with 1 if there is one, and with 3 if it cannot tell')
    .argument('<before>', 'a report saved with --json')
    .argument('<after>', 'another, of the same workload')
    .option('--tolerance <percent>', 'a change of at most this counts as noise', wholeNumber(0, 1000), 5)
    .option('--json', 'print JSON in place of the table')
    .action(async (before: string, after: string, { tolerance, json }: { tolerance: number; json?: true }) => {
      const comparison = compareReports(await readReport(before), await readReport(after), tolerance);
      process.stdout.write(json ? `${JSON.stringify(comparison, undefined, 2)}\n` : renderComparison(comparison));
      process.exitCode = EXIT[comparison.conclusion];
    });
}
