import { EVENT_TYPES, type STREAM_ROUTES } from '@paceline/api';
import { Readable } from 'node:stream';
import { JSON_TYPE } from '../pages.js';
import { prometheusTargets } from '../prometheus-targets.js';
import type { Handlers } from '../rights.js';

export const streamHandlers: Handlers<typeof STREAM_ROUTES> = {
  async listEndpoints({ query }, { streams }, reply) {
    const current = await streams.readEndpoints();
    if (query.watch) streams.watchEndpoints(reply, current);
    else reply.type(JSON_TYPE).header('content-length', current.bytes).send(Readable.from(current.parts));
    return reply;
  },

  listPrometheusTargets: async ({ query }, { read, sendArray }, reply) =>
    sendArray(reply, prometheusTargets(await read((views) => views.endpoints()), query)),

  followEvents({ query: { type, job, since }, headers }, { followEvents }, reply) {
    followEvents(reply, { types: type ?? EVENT_TYPES, job, since, lastEventId: headers['last-event-id'] });
    return reply;
  },
};
