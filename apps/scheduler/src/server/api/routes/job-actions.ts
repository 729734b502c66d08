import { MAX_INSTANCES } from '@paceline/jobspec';
import { z } from 'zod';
import { jobRequest, withEtag } from '../conditions.js';
import type { Api, ApiContext } from '../context.js';
import { PROBLEMS } from '../schemas/common.js';
import { job } from '../schemas/jobs.js';
import { changeHeaders, forceQuery, jobParams, rerunQuery } from '../schemas/requests.js';

const COMMON = { params: jobParams, headers: changeHeaders, response: { 200: job, ...PROBLEMS } };

const STOPS = [
  ['DELETE', '/v1/jobs/:name', 'delete', "Kill a job's tasks, then forget it"],
  ['POST', '/v1/jobs/:name/stop', 'stop', "Kill a job's tasks and keep the job"],
] as const;

const STARTS = [
  ['POST', '/v1/jobs/:name/start', 'start', 'Resume a stopped job, or run a finished batch job again'],
  ['POST', '/v1/jobs/:name/restart', 'restart', 'Roll a service onto fresh tasks'],
] as const;

export function addJobActionRoutes(api: Api, { engine }: ApiContext): void {
  for (const [method, url, command, summary] of STOPS) {
    api.route({
      method,
      url,
      schema: { summary, querystring: forceQuery, ...COMMON },
      handler: async (request, reply) => {
        const asked = { ...jobRequest(request), ...request.query };
        return withEtag(reply, await engine.change((commands) => commands[command](request.params.name, asked)));
      },
    });
  }

  for (const [method, url, command, summary] of STARTS) {
    api.route({
      method,
      url,
      schema: { summary, ...COMMON },
      handler: async (request, reply) =>
        withEtag(reply, await engine.change((commands) => commands[command](request.params.name, jobRequest(request)))),
    });
  }

  api.post(
    '/v1/jobs/:name/scale',
    {
      schema: {
        summary: "Set a job's number of instances",
        body: z.strictObject({ instances: z.int().min(0).max(MAX_INSTANCES) }),
        ...COMMON,
      },
    },
    async (request, reply) => {
      const { params, body } = request;
      const view = await engine.change((commands) => commands.scale(params.name, body.instances, jobRequest(request)));
      return withEtag(reply, view);
    },
  );

  api.post(
    '/v1/jobs/:name/rollback',
    {
      schema: {
        summary: 'Return to an earlier version: by default the last that differs in more than its instance count',
        body: z.strictObject({ version: z.int().min(1).optional() }).nullish(),
        querystring: rerunQuery,
        ...COMMON,
      },
    },
    async (request, reply) => {
      const { params, body } = request;
      const view = await engine.change((commands) =>
        commands.rollBack(params.name, body?.version, { ...jobRequest(request), ...request.query }),
      );
      return withEtag(reply, view);
    },
  );
}
