import { route } from './route.js';

export const AGENT_ROUTES = {
  listAgents: route('GET', '/v1/agents', 'read', {
    summary:
      'Lists the agents by id, with their capacity, offers, attributes and mode. `search` is part of a hostname.',
    request: ({ searchQuery }) => ({ query: searchQuery }),
    response: ({ page, agent }) => page(agent),
  }),
  getHost: route('GET', '/v1/hosts/:hostname', 'read', {
    summary: "Gives a host's mode, and how many tasks it still has.",
    response: ({ host }) => host,
  }),
  drainHost: route('POST', '/v1/hosts/:hostname/drain', 'admin', {
    summary: 'Places no more tasks on a host, and moves its services away.',
    request: ({ forceQuery }) => ({ query: forceQuery }),
    response: ({ host }) => host,
  }),
  undrainHost: route('POST', '/v1/hosts/:hostname/undrain', 'admin', {
    summary: 'Places tasks on a host again.',
    response: ({ host }) => host,
  }),
};
