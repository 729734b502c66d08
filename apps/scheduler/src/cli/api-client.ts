// The scheduler's HTTP API. It is on node:http because loading a fuller client would double a command's run time.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { CommandError } from '../common/errors.js';
import { findOwnerToken } from '../common/owner-token.js';
import { notPaceline, refusal, unreachable } from './api-failures.js';
import { EXIT } from '../common/exit-codes.js';

export interface Connection {
  readonly url: URL;
  readonly token: string | undefined;
  readonly ca: string | undefined;
}

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

export interface ApiRequest {
  readonly query?: Query;
  readonly body?: unknown;
  readonly headers?: Readonly<Record<string, string | undefined>>;
}

type Method = 'GET' | 'PUT' | 'POST' | 'PATCH' | 'DELETE';

const MAX_REDIRECTS = 3;
/** Even a stream with no events sends a comment more often than this. */
const SILENCE_LIMIT_MS = 60_000;

export class ApiClient {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get<Body>(path: string, query: Query = {}): Promise<Body> {
    return this.send('GET', path, { query });
  }

  async send<Body>(method: Method, path: string, request: ApiRequest = {}): Promise<Body> {
    const response = await this.open(method, path, request);
    const body = await text(response).catch((error: unknown) => {
      throw unreachable(this.#connection.url, error);
    });
    try {
      return JSON.parse(body) as Body;
    } catch {
      throw notPaceline(this.#connection.url, 'something that is not JSON');
    }
  }

  /** Opens a stream of server-sent events. It has no proper end, so reading it only ever ends by throwing. */
  async events<Data>(path: string, query: Query): Promise<AsyncIterable<Data>> {
    const response = await this.open('GET', path, { query });
    return eventData(this.#connection.url, response);
  }

  /** A successful response, with its body unread. A standby's redirect is followed to the leader. */
  async open(method: Method, path: string, request: ApiRequest = {}): Promise<IncomingMessage> {
    let url = new URL(this.#connection.url);
    url.pathname = url.pathname.replace(/\/+$/, '') + path;
    for (const [key, value] of Object.entries(request.query ?? {})) {
      if (value !== undefined) url.searchParams.set(key, String(value));
    }
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      const response = await this.#exchange(method, url, request);
      const { statusCode = 0, headers } = response;
      if (statusCode < 300) return response;
      if (statusCode !== 307 || headers.location === undefined) throw await refusal(url, response);
      response.resume();
      url = leaderUrl(url, headers.location);
    }
    throw new CommandError('not-leader', 'The schedulers do not agree on a leader yet. Try again.', EXIT.unreachable);
  }

  async #exchange(method: Method, url: URL, { body, headers: extra }: ApiRequest): Promise<IncomingMessage> {
    const { ca } = this.#connection;
    // For each request, since a redirect or a restart leads to a scheduler with another token.
    const owner = this.#connection.token === undefined ? await findOwnerToken(url) : undefined;
    const token = this.#connection.token ?? owner?.secret;
    const headers = Object.fromEntries(
      Object.entries({
        ...extra,
        authorization: token === undefined ? undefined : `Bearer ${token}`,
        'content-type': body === undefined ? undefined : 'application/json',
      }).filter(([, value]) => value !== undefined),
    );
    const request = url.protocol === 'https:' ? (await import('node:https')).request : httpRequest;
    return new Promise((resolve, reject) => {
      const outgoing = request(url, { method, headers, ca, family: owner?.family, timeout: SILENCE_LIMIT_MS }, resolve);
      outgoing.on('timeout', () => outgoing.destroy(new Error(`no answer in ${SILENCE_LIMIT_MS / 1000} s`)));
      outgoing.on('error', (error) => reject(unreachable(url, error)));
      outgoing.end(body === undefined ? undefined : JSON.stringify(body));
    });
  }
}

async function* eventData<Data>(url: URL, response: IncomingMessage): AsyncGenerator<Data> {
  try {
    for await (const line of createInterface({ input: response })) {
      if (line.startsWith('data:')) yield JSON.parse(line.slice('data:'.length)) as Data;
    }
  } catch (error) {
    throw unreachable(url, error);
  } finally {
    response.destroy();
  }
  throw unreachable(url, 'it ended the stream');
}

export function jobPath(name: string, rest = ''): string {
  return `/v1/jobs/${pathSegment(name)}${rest}`;
}

export function pathSegment(name: string): string {
  // URLs give these a meaning of their own, even when escaped, so they would reach another route.
  if (/^\.{0,2}$/.test(name)) throw new CommandError('bad-name', `"${name}" is not a name.`, EXIT.usage);
  return encodeURIComponent(name);
}

function leaderUrl(standby: URL, location: string): URL {
  const leader = new URL(location, standby);
  if (leader.protocol === 'https:' || leader.protocol === standby.protocol) return leader;
  throw new CommandError(
    'insecure-redirect',
    `${standby.origin} names ${leader.origin} as the leader, where the request would travel without TLS. Have the leader advertise an https URL.`,
  );
}
