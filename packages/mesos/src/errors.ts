export type MesosErrorCode =
  | 'bad-address'
  | 'bad-option'
  | 'unreachable'
  | 'tls'
  | 'timeout'
  | 'connection-lost'
  | 'unauthorized'
  | 'forbidden'
  | 'not-found'
  | 'outside-sandbox'
  | 'bad-request'
  | 'server-error'
  | 'unavailable'
  | 'protocol'
  | 'no-leader'
  | 'redirected'
  | 'redirect-loop'
  | 'insecure-redirect'
  | 'leader-changed'
  | 'not-subscribed'
  | 'subscribe-vetoed'
  | 'queue-full'
  | 'closed';

export class MesosError extends Error {
  override readonly name = 'MesosError';
  readonly code: MesosErrorCode;
  /** The request may have taken effect all the same. When false, it certainly did not. */
  readonly mayHaveLanded: boolean;

  constructor(
    code: MesosErrorCode,
    message: string,
    { mayHaveLanded = false, ...options }: ErrorOptions & { mayHaveLanded?: boolean } = {},
  ) {
    super(message, options);
    this.code = code;
    this.mayHaveLanded = mayHaveLanded;
  }
}

export function messageOf(error: unknown): string {
  // A name with several addresses fails with one error for each, and no message of its own.
  if (error instanceof AggregateError) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message.trim() : String(error);
}

/** Hands a caller's exception to the process, past HTTP code that would take it for a network fault. */
export function throwUncaught(error: unknown): void {
  queueMicrotask(() => {
    throw error;
  });
}
