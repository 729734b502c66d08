export type RefusalCode =
  | 'job-not-found'
  | 'host-not-found'
  | 'version-not-found'
  | 'precondition-failed'
  | 'job-deleting'
  | 'wrong-kind'
  | 'unknown-role'
  | 'ambiguous-change'
  | 'service-port-taken'
  | 'not-subscribed'
  | 'too-many-jobs'
  | 'not-restored'
  | 'not-reconciled';

/** A request that was turned down and changed nothing. Its message gives the cause and the remedy. */
export class Refusal extends Error {
  override readonly name = 'Refusal';
  readonly code: RefusalCode;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
  }
}
