// The API's client on the browser's `fetch`, and the token that opens it.
import { ApiError, Client } from '@paceline/api';

const TOKEN_KEY = 'paceline-token';
const ANSWER_LIMIT_MS = 20_000;

/** The token lasts as long as the tab. */
export const token = {
  get: (): string | undefined => sessionStorage.getItem(TOKEN_KEY) ?? undefined,
  set: (value: string): void => sessionStorage.setItem(TOKEN_KEY, value),
  forget: (): void => sessionStorage.removeItem(TOKEN_KEY),
};

export const api = new Client(async ({ method, path, headers, body, signal }) => {
  const secret = token.get();
  const given = Object.entries({ ...headers, authorization: secret && `Bearer ${secret}` });
  const limit = AbortSignal.timeout(ANSWER_LIMIT_MS);
  // The URL is relative, so that the console also works under a proxy's prefix.
  const response = await fetch(`.${path}`, {
    method,
    headers: given.filter((header): header is [string, string] => header[1] !== undefined),
    body,
    signal: signal ? AbortSignal.any([signal, limit]) : limit,
    redirect: 'manual',
  }).catch(() => {
    throw new ApiError('unreachable', 'The scheduler does not answer.', true);
  });
  if (response.type !== 'opaqueredirect') return response;
  throw new ApiError('not-leader', 'Another scheduler leads now. Reload the page to go to it.', true);
});
