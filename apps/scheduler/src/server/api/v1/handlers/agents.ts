import { deadlineMsOf, type AGENT_ROUTES, type CheckedRequest, type HostView } from '@paceline/api';
import type { DrainTerms } from '@paceline/planner';
import type { Handlers, ReadRights } from '../rights.js';

export const agentHandlers: Handlers<typeof AGENT_ROUTES> = {
  listAgents: ({ query }, { readWithFreshAgents }) => readWithFreshAgents((views) => views.agents(query)),
  getHost: ({ hostname }, { read }) => read((views) => views.host(hostname)),
  drainHost: ({ hostname, query, body }, { caller, change }) =>
    change((commands) => onlyOf(commands.setHostModes([hostname], 'draining', { ...termsOf(body, caller), ...query }))),
  undrainHost: ({ hostname }, { change }) => change((commands) => onlyOf(commands.setHostModes([hostname], 'up'))),

  listDrains: ({ query }, { read }) => read((views) => views.drains(query)),
  drainHosts: ({ query, body }, { caller, change }) =>
    change((commands) => ({
      hosts: commands.setHostModes(body.hosts, 'draining', { ...termsOf(body, caller), ...query }),
    })),
  planDrain: ({ body }, { caller, readWithFreshAgents }) =>
    readWithFreshAgents((views) => ({ hosts: views.planDrain(body.hosts, termsOf(body, caller)) })),
  undrainHosts: ({ body }, { change }) => change((commands) => ({ hosts: commands.setHostModes(body.hosts, 'up') })),
};

const onlyOf = (hosts: readonly HostView[]): HostView => hosts[0] as HostView;

function termsOf(body: CheckedRequest<'drainHost'>['body'], caller: ReadRights['caller']): DrainTerms {
  const { deadline, reason } = body ?? {};
  return { deadlineMs: deadline === undefined ? undefined : deadlineMsOf(deadline), reason, actor: caller.name };
}
