import { z } from 'zod';
import manifest from '../../../../package.json' with { type: 'json' };
import type { Api, ApiContext } from '../context.js';
import { sendPage } from '../pages.js';
import { Problem } from '../problems.js';
import { agent, fleet, host, recovery, status } from '../schemas/cluster.js';
import { page, PROBLEMS } from '../schemas/common.js';
import { forceQuery, searchQuery } from '../schemas/requests.js';
import type { Turns } from '../turns.js';
import { addBackupRoute } from './backup.js';

export function addClusterRoutes(api: Api, context: ApiContext, turns: Turns): void {
  addStatusRoute(api, context);
  addAgentRoutes(api, context, turns);
  addFleetRoutes(api, context);
  addRecoveryRoutes(api, context);
  addBackupRoute(api, context);
}

function addStatusRoute(api: Api, { engine, masterUrl }: ApiContext): void {
  api.get(
    '/v1/status',
    { schema: { summary: 'Read the state of the scheduler and its totals', response: { 200: status, ...PROBLEMS } } },
    ({ caller }) => {
      // Not `read`, which waits for the store: this is where an operator learns that the store is down.
      const overview = engine.views?.overview();
      if (!overview) throw new Problem('not-leader', engine.status.problem ?? 'No scheduler leads yet. Try again.');
      return {
        ...overview,
        ...engine.status,
        masterUrl: masterUrl(),
        version: manifest.version,
        tasksLaunched: engine.counters.tasksLaunched,
        access: caller?.access ?? 'read',
      };
    },
  );
}

function addAgentRoutes(api: Api, { engine }: ApiContext, turns: Turns): void {
  api.get(
    '/v1/agents',
    {
      schema: {
        summary: 'List agents by id',
        querystring: searchQuery('hostname'),
        response: { 200: page(agent), ...PROBLEMS },
      },
    },
    async (request, reply) => {
      await engine.refreshAgents();
      return sendPage(
        reply,
        turns,
        await turns.run(request, () => engine.read((views) => views.agents(request.query))),
      );
    },
  );

  const hostRoute = { params: z.object({ hostname: z.string().min(1) }), response: { 200: host, ...PROBLEMS } };
  api.get(
    '/v1/hosts/:hostname',
    { schema: { summary: "Read a host's mode and count its tasks", ...hostRoute } },
    ({ params }) => engine.read((views) => views.host(params.hostname)),
  );

  api.post(
    '/v1/hosts/:hostname/drain',
    {
      schema: {
        summary: 'Place no tasks on a host, and move its services away',
        querystring: forceQuery,
        ...hostRoute,
      },
    },
    ({ params, query }) => engine.change((commands) => commands.setHostMode(params.hostname, 'draining', query)),
  );
  api.post(
    '/v1/hosts/:hostname/undrain',
    { schema: { summary: 'Place tasks on a host again', ...hostRoute } },
    ({ params }) => engine.change((commands) => commands.setHostMode(params.hostname, 'up')),
  );
}

function addFleetRoutes(api: Api, { engine }: ApiContext): void {
  const response = { 200: fleet, ...PROBLEMS };
  api.get('/v1/fleet', { schema: { summary: "Read the fleet's status", response } }, () =>
    engine.read((views) => views.fleet()),
  );
  api.patch(
    '/v1/fleet',
    {
      schema: {
        summary: 'Ask the whole fleet to stop or start',
        body: z.strictObject({ status: z.enum(['STOP_REQUESTED', 'START_REQUESTED']) }),
        response,
      },
    },
    ({ body }) => engine.change((commands) => commands.requestFleet(body.status)),
  );
}

function addRecoveryRoutes(api: Api, { engine }: ApiContext): void {
  const described = (summary: string): { schema: { summary: string; response: { 200: typeof recovery } } } => ({
    schema: { summary, response: { 200: recovery, ...PROBLEMS } },
  });
  api.get('/v1/recovery', described('Read what waits for an operator'), () => engine.read((views) => views.recovery()));
  api.post('/v1/recovery/subscribe', described('Let a restored store subscribe, held'), () =>
    engine.change((commands) => commands.subscribeRestored()),
  );
  api.post('/v1/recovery/confirm', described('End the hold, and let paused kills and replacements go ahead'), () =>
    engine.change((commands) => commands.confirmRecovery()),
  );
  api.post('/v1/launches/pause', described('Launch nothing until resumed'), () =>
    engine.change((commands) => commands.setLaunchesPaused(true)),
  );
  api.post('/v1/launches/resume', described('Launch again'), () =>
    engine.change((commands) => commands.setLaunchesPaused(false)),
  );
}
