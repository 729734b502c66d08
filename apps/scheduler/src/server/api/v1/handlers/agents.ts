import type { AGENT_ROUTES } from '@paceline/api';
import type { Handlers } from '../rights.js';

export const agentHandlers: Handlers<typeof AGENT_ROUTES> = {
  listAgents: ({ query }, { readWithFreshAgents }) => readWithFreshAgents((views) => views.agents(query)),
  getHost: ({ hostname }, { read }) => read((views) => views.host(hostname)),
  drainHost: ({ hostname, query }, { change }) =>
    change((commands) => commands.setHostMode(hostname, 'draining', query)),
  undrainHost: ({ hostname }, { change }) => change((commands) => commands.setHostMode(hostname, 'up')),
};
