import { Readable } from 'node:stream';
import { z } from 'zod';
import type { Api, ApiContext } from '../context.js';
import { JSON_TYPE } from '../pages.js';
import { endpoints } from '../schemas/cluster.js';
import { document, PROBLEMS } from '../schemas/common.js';
import { flagParameter, listParameter } from '../schemas/requests.js';
import { EVENT_TYPES } from '../schemas/words.js';

export function addStreamRoutes(api: Api, { streams }: ApiContext): void {
  api.get(
    '/v1/endpoints',
    {
      exposeHeadRoute: false,
      schema: {
        summary: "List every service's ready addresses",
        querystring: z.strictObject({
          watch: flagParameter.optional().describe('Send the document as a server-sent event, now and on each change.'),
        }),
        response: { 200: endpoints, ...PROBLEMS },
      },
    },
    async ({ query }, reply) => {
      const current = await streams.readEndpoints();
      if (query.watch) streams.watchEndpoints(reply, current);
      else
        reply
          .type(JSON_TYPE)
          .header('content-length', current.bytes)
          .send(Readable.from(current.parts) as never);
      return reply;
    },
  );

  api.get(
    '/v1/events',
    {
      exposeHeadRoute: false,
      schema: {
        summary: 'Follow what happens, as server-sent events',
        querystring: z.strictObject({
          type: listParameter(EVENT_TYPES).optional(),
          job: z.string().min(1).optional().describe("Only this job's task and job events."),
        }),
        response: { 200: document('text/event-stream', 'Events, each named for its type.'), ...PROBLEMS },
      },
    },
    ({ query }, reply) => streams.followEvents(reply, { types: query.type ?? EVENT_TYPES, job: query.job }),
  );
}
