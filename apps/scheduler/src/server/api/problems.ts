import { StoreError, Unavailable } from '@paceline/engine';
import { JobSpecError } from '@paceline/jobspec';
import { Refusal, type RefusalCode } from '@paceline/planner';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { STATUS_CODES } from 'node:http';
import type { JobProblemBody, ProblemBody } from './schemas/index.js';

const OWN_STATUSES = {
  'bad-request': 400,
  'invalid-job': 400,
  unauthorized: 401,
  forbidden: 403,
  'foreign-origin': 403,
  'unknown-host': 403,
  'route-not-found': 404,
  'task-not-found': 404,
  'log-not-found': 404,
  'too-large': 413,
  'rate-limited': 429,
  internal: 500,
  'agent-unavailable': 502,
  'not-leader': 503,
  'store-unavailable': 503,
  'too-many-readers': 503,
} as const;

const REFUSAL_STATUSES: Record<RefusalCode, number> = {
  'job-not-found': 404,
  'host-not-found': 404,
  'version-not-found': 404,
  'precondition-failed': 412,
  'job-deleting': 409,
  'wrong-kind': 409,
  'unknown-role': 400,
  'ambiguous-change': 409,
  'service-port-taken': 409,
  'not-subscribed': 503,
  'too-many-jobs': 409,
  'not-restored': 409,
  'not-reconciled': 409,
};

export const PROBLEM_STATUSES = { ...OWN_STATUSES, ...REFUSAL_STATUSES };
const MAX_DETAIL_LENGTH = 4000;

/** An answer other than success. Its message gives the cause and the remedy. */
export class Problem extends Error {
  override readonly name = 'Problem';
  readonly code: keyof typeof PROBLEM_STATUSES;
  readonly problems: readonly JobProblemBody[] | undefined;

  constructor(code: Problem['code'], message: string, problems?: readonly JobProblemBody[]) {
    super(message);
    this.code = code;
    this.problems = problems;
  }
}

/** Undefined for an error that nobody expected, which is a bug. */
export function asProblem(error: unknown, request: FastifyRequest): Problem | undefined {
  if (error instanceof Problem) return error;
  if (error instanceof Refusal || error instanceof Unavailable) return new Problem(error.code, error.message);
  if (error instanceof JobSpecError) {
    return new Problem('invalid-job', 'The job is not valid, so nothing was changed.', error.problems);
  }
  if (error instanceof StoreError) return new Problem('store-unavailable', error.message);
  const { statusCode = 500, message = '', validation, validationContext = 'request' } = error as Partial<FastifyError>;
  if (validation) {
    const faults = validation.map(({ instancePath, message: fault = 'Invalid' }) => {
      return `${validationContext}${instancePath.replace(/\/$/, '').replaceAll('/', '.')}: ${fault}`;
    });
    return new Problem('bad-request', `${faults.join('; ')}. GET /v1/openapi.json describes the request.`);
  }
  if (statusCode === 413) {
    return new Problem('too-large', `The body is over ${request.routeOptions.bodyLimit} bytes, this route's limit.`);
  }
  return statusCode < 500 ? new Problem('bad-request', message) : undefined;
}

function problemBody({ code, message, problems }: Problem): ProblemBody {
  const status = PROBLEM_STATUSES[code];
  const detail = message.slice(0, MAX_DETAIL_LENGTH);
  return { type: 'about:blank', title: STATUS_CODES[status] ?? 'Error', status, code, detail, problems };
}

export function sendProblem(reply: FastifyReply, problem: Problem): void {
  const body = problemBody(problem);
  if (body.status === 401) reply.header('www-authenticate', 'Bearer realm="paceline"');
  if (body.status === 429 || body.status === 503) reply.header('retry-after', '1');
  reply.code(body.status).type('application/problem+json').send(JSON.stringify(body));
}
