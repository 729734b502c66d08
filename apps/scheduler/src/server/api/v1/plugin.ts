// Serves the table of `@paceline/api`: `/v1`, and beside it the probes and the metrics.
import { StoreError, Unavailable } from '@paceline/engine';
import { JobSpecError } from '@paceline/jobspec';
import { Refusal } from '@paceline/planner';
import type { FastifyError, FastifyInstance, FastifyRequest } from 'fastify';
import { validatorCompiler } from 'fastify-type-provider-zod';
import type { ApiContext } from '../context.js';
import type { DoorPolicy } from '../door-policy.js';
import { passOn } from '../leader-routing.js';
import { Problem, sendProblem } from '../problems.js';
import type { Turns } from '../turns.js';
import { addBodyParsing } from './bodies.js';
import { describeRoutes } from './openapi.js';
import { addRoutes } from './routes.js';

export async function v1Plugin(
  scope: FastifyInstance,
  { context, turns }: { context: ApiContext; turns: Turns },
): Promise<void> {
  scope.decorate('authenticate', authenticate);
  scope.setErrorHandler((error, request, reply) => {
    const problem = asProblem(error, request);
    const refuse = (): void => sendProblem(reply, problem ?? error, context.log);
    // A change that met the end of the term may have been stored, so only its client can tell whether to repeat it.
    const { needs, isLocal } = request.routeOptions.config;
    const isRead = needs === 'read' || (needs === 'team' && request.method === 'GET');
    if (problem?.code === 'not-leader' && isRead && !isLocal) passOn(context, request, reply, refuse);
    else refuse();
  });
  scope.setValidatorCompiler(validatorCompiler);
  // Checking each answer would double the cost of a read. The compiler and the tests hold them to their schemas.
  scope.setSerializerCompiler(() => (body) => JSON.stringify(body));
  addBodyParsing(scope, context);
  await describeRoutes(scope);
  addRoutes(scope, context, turns);
}

async function authenticate(request: FastifyRequest, { gate, hasTokens }: DoorPolicy): Promise<Problem | undefined> {
  const { needs, isOpenWithoutTokens } = request.routeOptions.config;
  if (isOpenWithoutTokens && !hasTokens) return undefined;
  const caller = await gate(request.raw);
  if (caller instanceof Problem) return caller;
  request.caller = caller;
  if (needs === 'read' || caller.access === 'admin' || caller.access === needs) return undefined;
  const kind = caller.access === 'team' ? "a team's" : 'read-only';
  const needed = needs === 'team' ? "an admin token, or a team's" : 'an admin token';
  return new Problem('forbidden', `The token of ${caller.name} is ${kind}. This needs ${needed}.`);
}

function asProblem(error: unknown, { routeOptions }: FastifyRequest): Problem | undefined {
  if (error instanceof Problem) return error;
  if (error instanceof Refusal || error instanceof Unavailable) return new Problem(error.code, error.message);
  if (error instanceof JobSpecError) {
    const what = routeOptions.config.takesFileOf === 'pools' ? 'pool' : 'job';
    return new Problem(`invalid-${what}`, `The ${what} is not valid, so nothing was changed.`, error.problems);
  }
  if (error instanceof StoreError) return new Problem('store-unavailable', error.message);
  const { validation, validationContext = 'request' } = error as Partial<FastifyError>;
  const faults = validation?.map(({ instancePath, message = 'Invalid' }) => {
    return `${validationContext}${instancePath.replace(/\/$/, '').replaceAll('/', '.')}: ${message}`;
  });
  return faults && new Problem('bad-request', `${faults.join('; ')}. GET /v1/openapi.json describes the request.`);
}
