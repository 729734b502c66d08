import type { FLEET_ROUTES } from '@paceline/api';
import type { Handlers } from '../rights.js';

export const fleetHandlers: Handlers<typeof FLEET_ROUTES> = {
  getFleet: (_request, { read }) => read((views) => views.fleet()),
  requestFleet: ({ body }, { change }) => change((commands) => commands.requestFleet(body.status)),
};
