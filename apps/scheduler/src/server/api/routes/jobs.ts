import { withEtag } from '../conditions.js';
import type { Api, ApiContext } from '../context.js';
import { sendPage } from '../pages.js';
import { shownTo } from '../redact.js';
import { page, PROBLEMS } from '../schemas/common.js';
import { explanation, job, jobSummary, version } from '../schemas/jobs.js';
import { integerParameter, jobParams, pageQuery, searchQuery } from '../schemas/requests.js';
import type { Turns } from '../turns.js';

export function addJobRoutes(api: Api, { engine }: ApiContext, turns: Turns): void {
  api.get(
    '/v1/jobs',
    {
      schema: {
        summary: 'List jobs by name',
        querystring: searchQuery('name'),
        response: { 200: page(jobSummary), ...PROBLEMS },
      },
    },
    async ({ query }, reply) => sendPage(reply, turns, await engine.read((views) => views.jobs(query))),
  );

  api.get(
    '/v1/jobs/:name',
    { schema: { summary: 'Read a job', params: jobParams, response: { 200: job, ...PROBLEMS } } },
    async (request, reply) => {
      const view = await engine.read((views) => views.job(request.params.name));
      return turns.run(request, () => withEtag(reply, shownTo(request, view)));
    },
  );

  api.get(
    '/v1/jobs/:name/versions',
    {
      schema: {
        summary: "List a job's versions, newest first",
        params: jobParams,
        querystring: pageQuery.extend({ after: integerParameter(0).optional() }),
        response: { 200: page(version), ...PROBLEMS },
      },
    },
    async (request, reply) => {
      const { limit, after = Infinity } = request.query;
      const all = await engine.read((views) => views.versions(request.params.name));
      const older = all.filter((view) => view.version < after);
      const items = older.slice(0, limit);
      const next = older.length > limit ? String(items.at(-1)?.version) : undefined;
      return sendPage(reply, turns, { items, total: all.length, next }, (view) => shownTo(request, view));
    },
  );

  api.get(
    '/v1/jobs/:name/why',
    { schema: { summary: 'Explain why a job waits', params: jobParams, response: { 200: explanation, ...PROBLEMS } } },
    async (request) => {
      await engine.refreshAgents();
      return turns.run(request, () => engine.read((views) => views.why(request.params.name)));
    },
  );
}
