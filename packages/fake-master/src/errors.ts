export type FakeMasterErrorCode = 'bad-option' | 'bad-fault' | 'unknown-agent' | 'unknown-task' | 'cannot-listen';

export class FakeMasterError extends Error {
  override readonly name = 'FakeMasterError';
  readonly code: FakeMasterErrorCode;

  constructor(code: FakeMasterErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
