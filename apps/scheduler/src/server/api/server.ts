import Fastify, { type FastifyInstance } from 'fastify';
import { addAudit } from './audit.js';
import { consolePlugin } from './console.js';
import type { ApiContext } from './context.js';
import { addFrontDoor } from './front-door.js';
import { addLeaderRouting } from './leader-routing.js';
import { LIMITS } from './limits.js';
import { noSuchRoute, sendProblem } from './problems.js';
import { addTurns, Turns } from './turns.js';
import { v1Plugin } from './v1/plugin.js';

/**
 * The API, ready for `api.routing` to be given requests. It listens on nothing itself. The root has what every request
 * goes through, and each plugin has its own routes, rule of access and errors.
 */
export async function buildApi(context: ApiContext): Promise<FastifyInstance> {
  const api = Fastify({
    bodyLimit: LIMITS.bodyBytes,
    // Longer than any name, so that the name's own rule is what refuses it.
    routerOptions: { maxParamLength: 2048 },
    frameworkErrors: (error, _request, reply) => sendProblem(reply, error, context.log),
  });
  api.setErrorHandler((error, _request, reply) => sendProblem(reply, error, context.log));
  api.setNotFoundHandler((request, reply) => reply.send(noSuchRoute(request)));

  const turns = new Turns();
  addTurns(api, turns);
  await addFrontDoor(api, context);
  addAudit(api, context);
  addLeaderRouting(api, context);

  await api.register(v1Plugin, { context, turns }).register(consolePlugin).ready();
  return api;
}
