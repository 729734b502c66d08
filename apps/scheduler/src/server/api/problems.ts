import { PROBLEMS, type ProblemBody, type ProblemCode } from '@paceline/api';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { STATUS_CODES } from 'node:http';
import type { Logger } from 'pino';

const MAX_DETAIL_LENGTH = 4000;

/** An answer other than success. Its message gives the cause and the remedy, in the API's words and not the CLI's. */
export class Problem extends Error {
  override readonly name = 'Problem';
  readonly code: ProblemCode;
  readonly problems: ProblemBody['problems'];

  constructor(code: ProblemCode, message: string, problems?: ProblemBody['problems']) {
    super(message);
    this.code = code;
    this.problems = problems;
  }
}

export function noSuchRoute({ method, url }: FastifyRequest): Problem {
  return new Problem('route-not-found', `There is no ${method} ${url}. GET /v1/openapi.json lists the routes.`);
}

/** An error that is neither a `Problem` nor one of Fastify's refusals is a bug, and goes to the log. */
export function sendProblem(reply: FastifyReply, error: unknown, log: Logger): void {
  const { code, message, problems } = error instanceof Problem ? error : problemOf(error, reply.request, log);
  const [status] = PROBLEMS[code];
  const detail = message.slice(0, MAX_DETAIL_LENGTH);
  const body: ProblemBody = {
    type: 'about:blank',
    title: STATUS_CODES[status] ?? 'Error',
    status,
    code,
    detail,
    problems,
  };
  if (status === 401) reply.header('www-authenticate', 'Bearer realm="paceline"');
  if (status === 429 || status === 503) reply.header('retry-after', '1');
  reply.code(status).type('application/problem+json').send(JSON.stringify(body));
}

function problemOf(error: unknown, request: FastifyRequest, log: Logger): Problem {
  const { statusCode = 500, message = '' } = error as Partial<FastifyError>;
  if (statusCode === 413) {
    return new Problem('too-large', `The body is over ${request.routeOptions.bodyLimit} bytes, this route's limit.`);
  }
  if (statusCode < 500) return new Problem('bad-request', message);
  log.error({ err: error, method: request.method, url: request.url }, 'request failed');
  return new Problem('internal', "This is a bug. The scheduler's log has the cause.");
}
