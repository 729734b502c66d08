// What happens when the output cannot be written, as when a reader such as `head` leaves before it ends.
import type { Command } from 'commander';
import { EXIT } from '../common/errors.js';
import { reportFailure } from './report-failure.js';

/** These change nothing and may never end, so they stop with their reader. Every other command finishes its work. */
const STREAMING_COMMANDS = new Set(['logs', 'files', 'events', 'endpoints']);
const READER_LEFT_CODES = new Set(['EPIPE', 'ECONNRESET']);

export function surviveClosedOutput(program: Command): void {
  let isStreaming = false;
  let isOutputLost = false;
  program.hook('preSubcommand', (_program, command) => {
    isStreaming = STREAMING_COMMANDS.has(command.name());
  });

  process.stderr.on('error', () => undefined);
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    // Any other fault, such as a full disk, loses output that somebody wants.
    if (!READER_LEFT_CODES.has(error.code ?? '') && !isOutputLost) {
      isOutputLost = true;
      reportFailure(error);
    }
    if (isStreaming) process.exit();
  });
  process.on('exit', (code) => {
    if (isOutputLost && code === 0) process.exitCode = EXIT.refused;
  });
}
