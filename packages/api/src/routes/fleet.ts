import type { Routes } from './route.js';

export const FLEET_ROUTES = {
  getFleet: {
    method: 'GET',
    path: '/v1/fleet',
    needs: 'read',
    summary: "Gives the fleet's status.",
    response: ({ fleet }) => fleet,
  },
  requestFleet: {
    method: 'PATCH',
    path: '/v1/fleet',
    needs: 'admin',
    summary: 'Stops or starts all jobs together. The body is `{ "status": "STOP_REQUESTED" }`, or `START_REQUESTED`.',
    request: ({ z }) => ({ body: z.strictObject({ status: z.enum(['STOP_REQUESTED', 'START_REQUESTED']) }) }),
    response: ({ fleet }) => fleet,
  },
} as const satisfies Routes;
