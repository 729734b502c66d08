import type { ProblemCode } from '@paceline/api';

/** A request that was turned down and changed nothing. Its message gives the cause and the remedy. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly code: ProblemCode;

  constructor(code: ProblemCode, message: string) {
    super(message);
    this.code = code;
  }
}
