import { messageOf, UserError } from '../errors.js';
import { EXIT } from './exit-codes.js';
import { printError } from './output.js';

/** A failure with an exit code of its own. `code` is stable, and is the API's where the API gave one. */
export class CommandError extends UserError {
  override readonly name = 'CommandError';
  readonly code: string;
  readonly exitCode: number;

  constructor(code: string, message: string, exitCode: number = EXIT.refused) {
    super(message);
    this.code = code;
    this.exitCode = exitCode;
  }
}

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
