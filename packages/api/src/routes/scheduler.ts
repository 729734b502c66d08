import type { Routes } from './route.js';

export const SCHEDULER_ROUTES = {
  getStatus: {
    method: 'GET',
    path: '/v1/status',
    needs: 'read',
    summary: 'Gives the leader, the subscription and totals.',
    response: ({ status }) => status,
  },
  getOpenApi: {
    method: 'GET',
    path: '/v1/openapi.json',
    needs: 'read',
    summary: 'Gives the OpenAPI document.',
    response: ({ z }) => z.custom<object>().meta({ type: 'object' }),
  },
} as const satisfies Routes;

/** These lie outside `/v1`, since they speak of one process and not of the cluster. */
export const PROCESS_ROUTES = {
  checkHealth: {
    method: 'GET',
    path: '/healthz',
    needs: 'probe',
    summary: 'Answers 200 while the process runs.',
    response: ({ z }) => z.object({ alive: z.boolean() }),
    isLocal: true,
  },
  checkReadiness: {
    method: 'GET',
    path: '/readyz',
    needs: 'probe',
    summary: 'Answers 200 if the process leads, is subscribed and can store, and otherwise 503 with the `problem`.',
    response: ({ z, status }) =>
      status.pick({ role: true, subscribed: true, problem: true }).extend({ ready: z.boolean() }),
    statuses: [200, 503],
    isLocal: true,
  },
  getMetrics: {
    method: 'GET',
    path: '/metrics',
    needs: 'read',
    summary: 'Gives the Prometheus metrics.',
    response: ({ z }) => z.string(),
    contentType: 'text/plain',
    isLocal: true,
    isOpenWithoutTokens: true,
  },
} as const satisfies Routes;
