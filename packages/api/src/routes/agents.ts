import type { Routes } from './route.js';

export const AGENT_ROUTES = {
  listAgents: {
    method: 'GET',
    path: '/v1/agents',
    needs: 'read',
    summary:
      'Lists the agents by id, with their capacity, offers, attributes and mode. `search` is part of a hostname.',
    request: ({ searchQuery }) => ({ query: searchQuery }),
    response: ({ page, agent }) => page(agent),
  },
  getHost: {
    method: 'GET',
    path: '/v1/hosts/:hostname',
    needs: 'read',
    summary: "Gives a host's mode, and how many tasks it still has.",
    response: ({ host }) => host,
  },
  drainHost: {
    method: 'POST',
    path: '/v1/hosts/:hostname/drain',
    needs: 'admin',
    summary: 'Places no more tasks on a host, and moves its services away.',
    request: ({ forceQuery }) => ({ query: forceQuery }),
    response: ({ host }) => host,
  },
  undrainHost: {
    method: 'POST',
    path: '/v1/hosts/:hostname/undrain',
    needs: 'admin',
    summary: 'Places tasks on a host again.',
    response: ({ host }) => host,
  },
} as const satisfies Routes;
