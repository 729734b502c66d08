// The API's client on the browser's `fetch`, and the token that opens it.
import { ApiError, Client, type HttpRequest } from '@paceline/api';

const TOKEN_KEY = 'paceline-token';
const ANSWER_LIMIT_MS = 20_000;
/** While no scheduler is ready, a load balancer takes turns between the leader and the standbys. */
const TRIES_FOR_LEADER = 4;

/** The token lasts as long as the tab. */
export const token = {
  get: (): string | undefined => sessionStorage.getItem(TOKEN_KEY) ?? undefined,
  set: (value: string): void => sessionStorage.setItem(TOKEN_KEY, value),
  forget: (): void => sessionStorage.removeItem(TOKEN_KEY),
};

export const api = new Client((request) => {
  const limit = AbortSignal.timeout(ANSWER_LIMIT_MS);
  return send({ ...request, signal: request.signal ? AbortSignal.any([request.signal, limit]) : limit });
});

/** The same without a time limit, for files. */
export const downloads = new Client(send);

async function send({ method, path, headers, body, signal }: HttpRequest): Promise<Response> {
  const secret = token.get();
  const given = Object.entries({ ...headers, authorization: secret && `Bearer ${secret}` });
  for (let tries = 0; tries < TRIES_FOR_LEADER; tries++) {
    // The URL is relative, so that the console also works under a proxy's prefix.
    const response = await fetch(`.${path}`, {
      method,
      headers: given.filter((header): header is [string, string] => header[1] !== undefined),
      body,
      signal,
      redirect: 'manual',
    }).catch(() => {
      throw new ApiError('unreachable', 'The scheduler does not answer.', true);
    });
    // A scheduler that redirects has done nothing, so even a change can be sent again.
    if (response.type !== 'opaqueredirect') return response;
  }
  throw new ApiError('not-leader', 'This scheduler does not lead.', true);
}
