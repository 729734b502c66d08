import { route } from './route.js';

export const FLEET_ROUTES = {
  getFleet: route('GET', '/v1/fleet', 'read', {
    summary: "Gives the fleet's status.",
    response: ({ fleet }) => fleet,
  }),
  requestFleet: route('PATCH', '/v1/fleet', 'admin', {
    summary: 'Stops or starts all jobs together. The body is `{ "status": "STOP_REQUESTED" }`, or `START_REQUESTED`.',
    request: ({ z }) => ({ body: z.strictObject({ status: z.enum(['STOP_REQUESTED', 'START_REQUESTED']) }) }),
    response: ({ fleet }) => fleet,
  }),
};
