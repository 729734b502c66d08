export type FleetErrorCode =
  | 'FLEET_RECORD_MISSING'
  | 'FLEET_STATUS_UNKNOWN'
  | 'FLEET_CONTENDED'
  | 'FLEET_BAD_OPTION'
  | 'FLEET_HANDLER_FAILED'
  | 'FLEET_HANDLER_TIMEOUT'
  | 'FLEET_HANDLER_ABORTED';

export class FleetError extends Error {
  override readonly name = 'FleetError';
  readonly code: FleetErrorCode;

  constructor(code: FleetErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
