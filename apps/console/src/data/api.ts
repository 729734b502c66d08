// The scheduler's HTTP API, and the token that opens it.
import type { ProblemBody } from '../../../scheduler/src/server/api/schemas/index.js';

export type * from '../../../scheduler/src/server/api/schemas/index.js';

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

interface ApiRequest {
  readonly body?: object | undefined;
  readonly etag?: string | undefined;
  readonly signal?: AbortSignal;
}

const TOKEN_KEY = 'paceline-token';
const ANSWER_LIMIT_MS = 20_000;

export class ApiError extends Error {
  override readonly name = 'ApiError';
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

/** The token lasts as long as the tab. */
export const token = {
  get: (): string | undefined => sessionStorage.getItem(TOKEN_KEY) ?? undefined,
  set: (value: string): void => sessionStorage.setItem(TOKEN_KEY, value),
  forget: (): void => sessionStorage.removeItem(TOKEN_KEY),
};

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
  return search === '' ? path : `${path}?${search}`;
}

export function jobPath(name: string, rest = ''): string {
  return `jobs/${encodeURIComponent(name)}${rest}`;
}

/** `path` lies below /v1. The URL is relative, so that the console also works under a proxy's prefix. */
export async function request<Body>(method: string, path: string, options: ApiRequest = {}): Promise<Body> {
  const { body, etag, signal } = options;
  const secret = token.get();
  const limit = AbortSignal.timeout(ANSWER_LIMIT_MS);
  const response = await fetch(`v1/${path}`, {
    method,
    headers: {
      ...(secret !== undefined && { authorization: `Bearer ${secret}` }),
      ...(etag !== undefined && { 'if-match': `"${etag}"` }),
      ...(body && { 'content-type': 'application/json' }),
    },
    body: body && JSON.stringify(body),
    signal: signal ? AbortSignal.any([signal, limit]) : limit,
    redirect: 'manual',
  }).catch(() => {
    throw new ApiError('unreachable', 'The scheduler does not answer.');
  });
  if (response.type === 'opaqueredirect') {
    throw new ApiError('not-leader', 'Another scheduler leads now. Reload the page to go to it.');
  }
  const answer: unknown = await response.json().catch(() => undefined);
  if (response.ok && answer !== undefined) return answer as Body;
  const problem = answer as Partial<ProblemBody> | undefined;
  throw new ApiError(
    problem?.code ?? 'bad-answer',
    problem?.detail ?? `An unexpected answer, status ${response.status}.`,
  );
}
