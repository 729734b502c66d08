import { route } from './route.js';

export const LOG_ROUTES = {
  listAudit: route('GET', '/v1/audit', 'team', {
    summary: "Lists who changed what, newest first. A team gets its pools' records, and a read token is refused.",
    request: ({ auditQuery }) => ({ query: auditQuery }),
    response: ({ page, auditRecord }) => page(auditRecord),
  }),
  listPreemptions: route('GET', '/v1/preemptions', 'read', {
    summary: 'Lists the preemptions, newest first, with their victims.',
    request: ({ preemptionsQuery }) => ({ query: preemptionsQuery }),
    response: ({ page, preemption }) => page(preemption),
  }),
};
