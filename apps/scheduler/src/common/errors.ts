import { EXIT } from './exit-codes.js';

/** A mistake that the user can put right. It is shown as its message, without a stack. */
export class UserError extends Error {
  override readonly name: string = 'UserError';
}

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
