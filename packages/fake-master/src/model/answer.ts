/** What a master says to a request, in HTTP's terms. */
export interface Answer {
  readonly status: number;
  /** The explanation of a refusal. */
  readonly text?: string | undefined;
  /** Of a 307. */
  readonly location?: string | undefined;
  /** An encoded `master.Response` or `scheduler.Response`. */
  readonly body?: Uint8Array | undefined;
  /** Set by a fault: the answer should be this late. */
  readonly delayMs?: number | undefined;
  /** Set by a fault: the connection should break instead. The call may or may not have had its effect. */
  readonly isLost?: boolean | undefined;
}

export const OK: Answer = { status: 200 };
export const ACCEPTED: Answer = { status: 202 };

export function badRequest(text: string): Answer {
  return { status: 400, text };
}
