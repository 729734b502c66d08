// The routes whose body is a job file.
import { MAX_JOB_BYTES, parseJob } from '@paceline/jobspec';
import { z } from 'zod';
import { jobRequest, withEtag } from '../conditions.js';
import type { Api, ApiContext } from '../context.js';
import { redactedPlan, seesSecrets } from '../redact.js';
import { PROBLEMS } from '../schemas/common.js';
import { plan, submittedJob } from '../schemas/jobs.js';
import { changeHeaders, flagParameter, jobFile, jobParams } from '../schemas/requests.js';

const JOB_FILE = { params: jobParams, body: jobFile, consumes: ['application/json', 'application/yaml'] };

/** Needs a scope of its own, since it reads bodies as bytes: the job parser knows their encodings and their lines. */
export function addJobFileRoutes(api: Api, { engine }: ApiContext): void {
  api.removeAllContentTypeParsers();
  api.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));

  api.put(
    '/v1/jobs/:name',
    {
      bodyLimit: MAX_JOB_BYTES,
      schema: {
        summary: 'Create or update a job. The same spec again changes nothing',
        ...JOB_FILE,
        querystring: z.strictObject({
          start: flagParameter.optional().describe('If the spec is unchanged, start the job.'),
        }),
        headers: changeHeaders.extend({
          'if-none-match': z.literal('*').optional().describe('Refuse if the job exists.'),
        }),
        response: { 200: submittedJob, 201: submittedJob, ...PROBLEMS },
      },
    },
    async (request, reply) => {
      const { params, query, headers, body } = request;
      const spec = parseJob(body, { name: params.name });
      const conditions = { ...jobRequest(request), mustBeNew: headers['if-none-match'] === '*', start: query.start };
      const { action, job } = await engine.change((commands) => commands.submit(spec, conditions));
      reply.code(action === 'create' ? 201 : 200);
      return withEtag(reply, { ...job, action });
    },
  );

  api.post(
    '/v1/jobs/:name/plan',
    {
      bodyLimit: MAX_JOB_BYTES,
      config: { needs: 'read' },
      schema: { summary: 'Say what submitting a job would do', ...JOB_FILE, response: { 200: plan, ...PROBLEMS } },
    },
    (request) => {
      const spec = parseJob(request.body, { name: request.params.name });
      return engine.read((views) => (seesSecrets(request) ? views.plan(spec) : redactedPlan(views, spec)));
    },
  );
}
