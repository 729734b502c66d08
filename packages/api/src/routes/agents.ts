import { route } from './route.js';

export const AGENT_ROUTES = {
  listAgents: route('GET', '/v1/agents', 'read', {
    summary:
      'Lists the agents, with their capacity, offers, attributes and mode. `search`, `mode` and `attribute` narrow the list.',
    request: ({ agentsQuery }) => ({ query: agentsQuery }),
    response: ({ page, agent }) => page(agent),
  }),
  getHost: route('GET', '/v1/hosts/:hostname', 'read', {
    summary: "Gives a host's mode, how many tasks it still has, and what its drain waits for.",
    response: ({ host }) => host,
  }),
  drainHost: route('POST', '/v1/hosts/:hostname/drain', 'admin', {
    summary:
      'Places no more tasks on a host, and moves its services away. The body may give a `deadline` and a `reason`.',
    request: ({ forceQuery, drainTerms }) => ({ query: forceQuery, body: drainTerms.nullish() }),
    response: ({ host }) => host,
  }),
  undrainHost: route('POST', '/v1/hosts/:hostname/undrain', 'admin', {
    summary: 'Places tasks on a host again.',
    response: ({ host }) => host,
  }),
  listDrains: route('GET', '/v1/drains', 'read', {
    summary: 'Lists the hosts that are drained or due for maintenance, by name, with what each waits for.',
    request: ({ searchQuery }) => ({ query: searchQuery }),
    response: ({ page, host }) => page(host),
  }),
  drainHosts: route('POST', '/v1/drains', 'admin', {
    summary: 'Drains several hosts together. The body is like `{ "hosts": ["a", "b"], "deadline": "1h" }`.',
    request: ({ forceQuery, drainTerms, hostnames }) => ({
      query: forceQuery,
      body: drainTerms.extend({ hosts: hostnames }),
    }),
    response: ({ hosts }) => hosts,
  }),
  planDrain: route('POST', '/v1/drains/plan', 'read', {
    summary: 'Says what such a drain would wait for, and changes nothing.',
    request: ({ drainTerms, hostnames }) => ({ body: drainTerms.extend({ hosts: hostnames }) }),
    response: ({ hosts }) => hosts,
  }),
  undrainHosts: route('POST', '/v1/drains/cancel', 'admin', {
    summary: 'Places tasks on several hosts again. The body is like `{ "hosts": ["a", "b"] }`.',
    request: ({ z, hostnames }) => ({ body: z.strictObject({ hosts: hostnames }) }),
    response: ({ hosts }) => hosts,
  }),
};
