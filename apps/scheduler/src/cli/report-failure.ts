import { messageOf } from '@paceline/mesos/errors';
import { CommandError, UserError } from '../common/errors.js';
import { EXIT } from '../common/exit-codes.js';
import { printError } from '../common/output.js';

/** The packages' errors and the system's carry a code, and say what is wrong. Node's own `ERR_` codes mean a bug. */
function isExpected(error: Error): boolean {
  if (error instanceof UserError) return true;
  return 'code' in error && typeof error.code === 'string' && !error.code.startsWith('ERR_');
}

/** Shows why a command failed, and returns its exit code. */
export function reportFailure(error: unknown): number {
  const text = error instanceof Error && !isExpected(error) ? (error.stack ?? error.message) : messageOf(error);
  printError(`error: ${text}`.split('\n'));
  return error instanceof CommandError ? error.exitCode : EXIT.refused;
}
