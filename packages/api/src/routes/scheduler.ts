import { route } from './route.js';

export const SCHEDULER_ROUTES = {
  getStatus: route('GET', '/v1/status', 'read', {
    summary: 'Gives the leader, the subscription and totals.',
    response: ({ status }) => status,
  }),
  getOpenApi: route('GET', '/v1/openapi.json', 'read', {
    summary: 'Gives the OpenAPI document.',
    response: ({ z }) => z.custom<object>().meta({ type: 'object' }),
  }),
};

/** These lie outside `/v1`, since they speak of one process and not of the cluster. */
export const PROCESS_ROUTES = {
  checkHealth: route('GET', '/healthz', 'probe', {
    summary: 'Answers 200 while the process runs.',
    response: ({ z }) => z.object({ alive: z.boolean() }),
    isLocal: true,
  }),
  checkReadiness: route('GET', '/readyz', 'probe', {
    summary: 'Answers 200 if the process leads, is subscribed and can store, and otherwise 503 with the `problem`.',
    response: ({ z, status }) =>
      status.pick({ role: true, subscribed: true, problem: true }).extend({ ready: z.boolean() }),
    statuses: [200, 503],
    isLocal: true,
  }),
  getMetrics: route('GET', '/metrics', 'read', {
    summary: 'Gives the Prometheus metrics.',
    response: ({ z }) => z.string(),
    contentType: 'text/plain',
    isLocal: true,
    isOpenWithoutTokens: true,
  }),
};
