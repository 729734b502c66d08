// Routes about this process rather than the cluster.
import type { Api, ApiContext } from '../context.js';

const PROBE = { needs: 'probe', isLocal: true } as const;
const SCRAPE = { isLocal: true, isOpenWithoutTokens: true } as const;

export function addProcessRoutes(api: Api, { engine, metrics }: ApiContext): void {
  api.get('/healthz', { config: PROBE, schema: { summary: '200 while the process runs', security: [] } }, () => ({
    alive: true,
  }));

  api.get(
    '/readyz',
    { config: PROBE, schema: { summary: '200 when leading, subscribed and storing; otherwise 503', security: [] } },
    (_request, reply) => {
      const { role, subscribed, problem } = engine.status;
      reply.code(problem === undefined ? 200 : 503);
      return { ready: problem === undefined, role, subscribed, problem };
    },
  );

  api.get('/metrics', { config: SCRAPE, schema: { summary: 'Prometheus metrics' } }, (_request, reply) => {
    reply.type(metrics.contentType);
    return metrics.metrics();
  });

  api.get('/v1/openapi.json', { schema: { summary: 'This document' } }, () => api.swagger());
}
