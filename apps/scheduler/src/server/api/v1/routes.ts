// Joins each row of the table to its handler.
import { ROUTES, type Page, type Route, type RouteName } from '@paceline/api';
import * as shapes from '@paceline/api/shapes';
import { MAX_JOB_BYTES, MAX_POOL_FILE_BYTES } from '@paceline/jobspec';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { z } from 'zod';
import type { ApiContext } from '../context.js';
import { LIMITS } from '../limits.js';
import type { Turns } from '../turns.js';
import { bodyOf } from './bodies.js';
import { agentHandlers } from './handlers/agents.js';
import { fleetHandlers } from './handlers/fleet.js';
import { jobHandlers } from './handlers/jobs.js';
import { logHandlers } from './handlers/log.js';
import { poolHandlers } from './handlers/pools.js';
import { recoveryHandlers } from './handlers/recovery.js';
import { schedulerHandlers } from './handlers/scheduler.js';
import { secretHandlers } from './handlers/secrets.js';
import { settingsHandlers } from './handlers/settings.js';
import { streamHandlers } from './handlers/streams.js';
import { taskHandlers } from './handlers/tasks.js';
import { volumeHandlers } from './handlers/volumes.js';
import { responsesOf } from './openapi.js';
import { sendPage } from './pages.js';
import { adminRights, readRights, teamRights, type Handlers, type ReadRights } from './rights.js';

/** The bodies that stay bytes until a parser that knows their lines reads them. */
const FILES = [
  { shape: shapes.jobFile, of: 'job', bodyLimit: MAX_JOB_BYTES },
  { shape: shapes.poolFile, of: 'pools', bodyLimit: MAX_POOL_FILE_BYTES },
] as const;

const RIGHTS = { probe: readRights, read: readRights, team: teamRights, admin: adminRights };

const handlersOf = (context: ApiContext): Handlers<typeof ROUTES> => ({
  ...jobHandlers,
  ...taskHandlers,
  ...poolHandlers,
  ...secretHandlers(context),
  ...volumeHandlers,
  ...agentHandlers,
  ...streamHandlers,
  ...fleetHandlers,
  ...recoveryHandlers(context),
  ...logHandlers(context),
  ...settingsHandlers,
  ...schedulerHandlers(context),
});

export function addRoutes(scope: FastifyInstance, context: ApiContext, turns: Turns): void {
  const handlers = handlersOf(context);
  for (const [name, route] of Object.entries(ROUTES) as [RouteName, Route][]) {
    const { method, path, needs, summary, isLocal, isOpenWithoutTokens } = route;
    const { query, ...parts } = route.request?.(shapes) ?? {};
    const parameters = path.match(/(?<=:)\w+/g)?.map((parameter) => [parameter, z.string().min(1)] as const);
    const file = FILES.find(({ shape }) => 'body' in parts && parts.body === shape);
    const handle = handlers[name] as (request: object, rights: ReadRights, reply: FastifyReply) => unknown;
    const rightsOf = RIGHTS[needs];

    scope.route({
      method,
      url: path,
      exposeHeadRoute: !route.isStream,
      config: { needs, isLocal, isOpenWithoutTokens, takesFileOf: file?.of },
      ...(file && { bodyLimit: file.bodyLimit }),
      ...(name === 'setSecret' && { bodyLimit: LIMITS.secretBodyBytes }),
      schema: {
        operationId: name,
        summary,
        ...parts,
        ...(query && { querystring: query }),
        ...(parameters && { params: z.object(Object.fromEntries(parameters)) }),
        ...(file && { consumes: ['application/json', 'application/yaml'] }),
        ...(needs === 'probe' && { security: [] }),
        response: responsesOf(route),
      },
      async handler(request, reply) {
        const { params, query, headers } = request;
        const checked = { ...(params as object), query, headers, body: bodyOf(request) };
        const answer = await handle(checked, rightsOf(context, turns, request), reply);
        return isPage(answer) ? sendPage(reply, turns, answer) : answer;
      },
    });
  }
}

function isPage(answer: unknown): answer is Page<unknown> {
  return Array.isArray((answer as Partial<Page<unknown>> | undefined)?.items);
}
