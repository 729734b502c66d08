import type { PROCESS_ROUTES, SCHEDULER_ROUTES } from '@paceline/api';
import manifest from '../../../../../package.json' with { type: 'json' };
import type { ApiContext } from '../../context.js';
import { Problem } from '../../problems.js';
import type { Handlers } from '../rights.js';

/** These speak of the process, and every caller may see all of that. */
export const schedulerHandlers = (
  context: Pick<ApiContext, 'roster'> & { readonly store: Pick<ApiContext['store'], 'place'> },
): Handlers<typeof SCHEDULER_ROUTES & typeof PROCESS_ROUTES> => ({
  getStatus(_request, { peek, processStatus, caller }) {
    // Not `read`, which waits for the store: this is where an operator learns that the store is down.
    const [overview, status] = [peek()?.overview(), processStatus()];
    if (!overview) throw new Problem('not-leader', status.problem ?? 'No scheduler leads yet. Try again.');
    return {
      ...overview,
      ...status,
      store: context.store.place,
      version: manifest.version,
      access: caller.access,
      pools: caller.pools,
    };
  },

  async listSchedulers() {
    await context.roster.refresh();
    return context.roster.view();
  },

  getOpenApi: (_request, _rights, reply) => reply.server.swagger(),

  checkHealth: () => ({ alive: true }),

  checkReadiness(_request, { processStatus }, reply) {
    const { role, subscribed, problem } = processStatus();
    reply.code(problem === undefined ? 200 : 503);
    return { ready: problem === undefined, role, subscribed, problem };
  },

  getMetrics(_request, { metrics }, reply) {
    reply.type(metrics.contentType);
    return metrics.metrics();
  },
});
