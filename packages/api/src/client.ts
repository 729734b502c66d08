// The one client of the API. It turns a row of the table into a request, and a transport carries that.
import type { ProblemCode } from './problems.js';
import { ROUTES, type Answer, type ApiRequest, type RouteName } from './routes/index.js';
import type { Route } from './routes/route.js';
import type { ProblemBody } from './shapes/common.js';

export interface HttpRequest {
  readonly method: string;
  /** With its query. */
  readonly path: string;
  readonly headers?: Readonly<Record<string, string | undefined>>;
  readonly body?: string | Uint8Array<ArrayBuffer> | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** A `Response` of `fetch` is one. */
export interface HttpReply {
  readonly url: string;
  readonly status: number;
  text(): Promise<string>;
}

/** Rejects with an `ApiError` if there is no reply. */
export type Transport<Reply extends HttpReply = HttpReply> = (request: HttpRequest) => Promise<Reply>;

/** The routes that can be asked without giving anything. */
export type BareRouteName = { [Name in RouteName]: object extends ApiRequest<Name> ? Name : never }[RouteName];

export type Query = Readonly<Record<string, string | number | boolean | readonly string[] | undefined>>;

/** A rate limit, a change of leader, or a proxy with nothing behind it. */
const PASSING_STATUSES = [429, 502, 503, 504];

export class ApiError extends Error {
  override readonly name = 'ApiError';
  /** The scheduler's code, or the client's own if the scheduler gave none. */
  readonly code:
    ProblemCode | 'unreachable' | 'untrusted-certificate' | 'insecure-redirect' | 'bad-answer' | 'bad-name';
  /** The same request may succeed later. */
  readonly mayPass: boolean;
  /** The faults of a job file, with their lines. The message has them too. */
  problems: ProblemBody['problems'];

  constructor(code: ApiError['code'], message: string, mayPass = false) {
    super(message);
    this.code = code;
    this.mayPass = mayPass;
  }
}

export class Client<Reply extends HttpReply = HttpReply> {
  readonly transport: Transport<Reply>;

  constructor(transport: Transport<Reply>) {
    this.transport = transport;
  }

  /** Resolves with the route's answer, or rejects with an `ApiError`. */
  call<Name extends BareRouteName>(name: Name): Promise<Answer<Name>>;
  call<Name extends RouteName>(name: Name, request: ApiRequest<Name>): Promise<Answer<Name>>;
  async call(name: RouteName, request = {}): Promise<unknown> {
    const reply = await this.open(name, request as ApiRequest<RouteName>);
    const text = await reply.text().catch((error: unknown) => {
      throw unreachable(reply.url, error);
    });
    if ('contentType' in ROUTES[name]) return text;
    try {
      return JSON.parse(text) as unknown;
    } catch {
      throw badAnswer(reply, 'something that is not JSON');
    }
  }

  /** As `call`, but the body of the reply is left unread. */
  async open<Name extends RouteName>(name: Name, request: ApiRequest<Name>): Promise<Reply> {
    const { method, statuses }: Route = ROUTES[name];
    const { headers, body, signal } = request as Pick<HttpRequest, 'headers' | 'signal'> & { body?: unknown };
    const reply = await this.transport({
      method,
      path: pathOf(name, request),
      headers: { ...headers, 'content-type': body === undefined ? undefined : 'application/json' },
      // Text is a job file as somebody wrote it.
      body: body === undefined || typeof body === 'string' ? body : JSON.stringify(body),
      signal,
    });
    if (reply.status < 300 || statuses?.includes(reply.status)) return reply;
    throw await refusal(reply);
  }
}

export function pathOf<Name extends RouteName>(name: Name, request: ApiRequest<Name>): string {
  const path = ROUTES[name].path.replace(/:(\w+)/g, (_match, parameter: string) =>
    encodeURIComponent(checkName(Reflect.get(request, parameter))),
  );
  return withQuery(path, (request as { query?: Query }).query ?? {});
}

/** URLs give some names a meaning of their own, even when escaped, so they would reach another route. */
export function checkName(name: string): string {
  if (/^\.{0,2}$/.test(name)) throw new ApiError('bad-name', `"${name}" is not a name.`);
  return name;
}

/** Leaves out what is undefined or empty, and repeats the key for each item of a list. */
export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const pairs = given.flatMap(([key, value]) => [value].flat().map((item): [string, string] => [key, String(item)]));
  const search = new URLSearchParams(pairs).toString();
  return search === '' ? path : `${path}?${search}`;
}

export function unreachable(url: string | URL, cause: unknown): ApiError {
  const reason = (cause instanceof Error ? cause.message : String(cause)).trim();
  return new ApiError('unreachable', `Cannot reach the scheduler at ${new URL(url).origin}: ${reason}.`, true);
}

function badAnswer({ url, status }: HttpReply, answer: string): ApiError {
  return new ApiError(
    'bad-answer',
    `${new URL(url).origin} answered with ${answer}.`,
    PASSING_STATUSES.includes(status),
  );
}

async function refusal(reply: HttpReply): Promise<ApiError> {
  const problem = await reply
    .text()
    .then((text) => JSON.parse(text) as Partial<ProblemBody> | null)
    .catch(() => undefined);
  if (typeof problem?.code !== 'string') return badAnswer(reply, `status ${reply.status}`);
  const lines = [problem.detail ?? problem.code, ...(problem.problems ?? []).map(({ message }) => `  ${message}`)];
  const error = new ApiError(problem.code as ProblemCode, lines.join('\n'), PASSING_STATUSES.includes(reply.status));
  error.problems = problem.problems;
  return error;
}
