// The `paceline-bench` program.
import { constants } from 'node:os';
import { TraceError } from '@paceline/trace';
import { Command, CommanderError } from 'commander';
import manifest from '../package.json' with { type: 'json' };
import { addCompareCommand } from './commands/compare.js';
import { addReplayCommand } from './commands/replay.js';
import { addStormCommand } from './commands/storm.js';
import { addTargetCommand } from './commands/target.js';
import { BenchError } from './errors.js';
import { EXIT } from './exit-status.js';
import { closeAllScopes } from './harness/scope.js';

function createProgram(): Command {
  const program = new Command('paceline-bench')
    .description('Measures the real scheduler against a fake master, each in a process of its own on loopback.')
    .version(manifest.version)
    .showHelpAfterError('Add --help to see the usage.')
    .addHelpText('afterAll', '\nExit status: 0 passed, 1 failed, missed or regressed, 2 wrong usage, 3 cannot judge.')
    .exitOverride();
  addStormCommand(program);
  addTargetCommand(program);
  addReplayCommand(program);
  addCompareCommand(program);
  return program;
}

let isInterrupted = false;
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
  process.on(signal, () => {
    isInterrupted = true;
    void closeAllScopes().finally(() => process.exit(128 + constants.signals[signal]));
  });
}

function reportFailure(error: unknown): void {
  // Commander has already said what was wrong.
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else if (!isInterrupted) {
    console.error(error instanceof BenchError || error instanceof TraceError ? `error: ${error.message}` : error);
    process.exitCode = EXIT[error instanceof BenchError ? error.conclusion : 'failed'];
  }
}

await createProgram().parseAsync().catch(reportFailure);
