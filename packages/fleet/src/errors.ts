export type FleetErrorCode =
  | 'record-missing'
  | 'status-unknown'
  | 'contended'
  | 'bad-option'
  | 'handler-failed'
  | 'handler-timeout'
  | 'handler-aborted';

export class FleetError extends Error {
  override readonly name = 'FleetError';
  readonly code: FleetErrorCode;

  constructor(code: FleetErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
