import Fastify from 'fastify';
import { validatorCompiler, type ZodTypeProvider } from 'fastify-type-provider-zod';
import { addAudit } from './audit.js';
import type { Api, ApiContext } from './context.js';
import { addFrontDoor } from './front-door.js';
import { addLeaderRouting, redirectToLeader } from './leader-routing.js';
import { LIMITS } from './limits.js';
import { describeRoutes } from './openapi.js';
import { asProblem, Problem, sendProblem } from './problems.js';
import { addClusterRoutes } from './routes/cluster.js';
import { addConsoleRoutes } from './routes/console.js';
import { addJobActionRoutes } from './routes/job-actions.js';
import { addJobFileRoutes } from './routes/job-files.js';
import { addJobRoutes } from './routes/jobs.js';
import { addProcessRoutes } from './routes/process.js';
import { addStreamRoutes } from './routes/streams.js';
import { addTaskRoutes } from './routes/tasks.js';
import { addTurns, Turns } from './turns.js';

/** The API, ready for `api.routing` to be given requests. It listens on nothing itself. */
export async function buildApi(context: ApiContext): Promise<Api> {
  const api = Fastify({
    bodyLimit: LIMITS.bodyBytes,
    // Longer than any name, so that the name's own rule is what refuses it.
    routerOptions: { maxParamLength: 2048 },
    frameworkErrors: (error, _request, reply) => sendProblem(reply, new Problem('bad-request', error.message)),
  }).withTypeProvider<ZodTypeProvider>();

  api.setValidatorCompiler(validatorCompiler);
  // Checking each answer would double the cost of a read. The compiler and the tests hold them to their schemas.
  api.setSerializerCompiler(() => (body) => JSON.stringify(body));
  readBodiesAsJson(api);
  forgiveContentTypes(api);
  const turns = new Turns();
  addTurns(api, turns);
  addFrontDoor(api, context);
  addAudit(api, context);
  addLeaderRouting(api, context);
  addErrorHandling(api, context);
  await describeRoutes(api);

  await api.register((scope, _options, done) => {
    addJobFileRoutes(scope, context);
    done();
  });
  addJobRoutes(api, context, turns);
  addJobActionRoutes(api, context);
  addTaskRoutes(api, context, turns);
  addClusterRoutes(api, context, turns);
  addStreamRoutes(api, context);
  addProcessRoutes(api, context);
  addConsoleRoutes(api);
  await api.ready();
  return api;
}

/** Whatever the content type, since `curl -d` calls everything a form. The Origin check keeps real forms out. */
function readBodiesAsJson(api: Api): void {
  const parseJson = api.getDefaultJsonParser('error', 'error');
  api.removeAllContentTypeParsers();
  api.addContentTypeParser<string>('*', { parseAs: 'string' }, (request, text, done) => {
    if (text === '') done(null, undefined);
    else {
      void parseJson(request, text, (error, body) => {
        done(error && new Problem('bad-request', 'The body is not valid JSON. Send a JSON object.'), body);
      });
    }
  });
}

/** No route goes by the content type, but Fastify refuses one that is not well formed, such as `yaml`. */
function forgiveContentTypes(api: Api): void {
  api.addHook('onRequest', ({ raw: { headers } }, _reply, done) => {
    if (headers['content-type'] !== undefined) headers['content-type'] = 'application/octet-stream';
    done();
  });
}

function addErrorHandling(api: Api, { engine, log }: ApiContext): void {
  api.setNotFoundHandler(({ method, url }) => {
    throw new Problem('route-not-found', `There is no ${method} ${url}. GET /v1/openapi.json lists the routes.`);
  });

  api.setErrorHandler((error, request, reply) => {
    const problem = asProblem(error, request);
    if (problem?.code === 'not-leader' && redirectToLeader(engine, request, reply)) return;
    if (!problem) log.error({ err: error, method: request.method, url: request.url }, 'request failed');
    sendProblem(reply, problem ?? new Problem('internal', "This is a bug. The scheduler's log has the cause."));
  });
}
