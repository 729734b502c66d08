// The routes whose body is a job file.
import { MAX_JOB_BYTES, parseJobFile, type JobFile } from '@paceline/jobspec';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { jobRequest, withEtag } from '../conditions.js';
import type { Api, ApiContext } from '../context.js';
import { isQuickToParse } from '../job-file-parser.js';
import { seesSecrets } from '../redact.js';
import { PROBLEMS } from '../schemas/common.js';
import { plan, submittedJob } from '../schemas/jobs.js';
import { changeHeaders, flagParameter, jobFile, jobParams, rerunQuery } from '../schemas/requests.js';

const JOB_FILE = { params: jobParams, body: jobFile, consumes: ['application/json', 'application/yaml'] };

const SUBMIT_QUERY = rerunQuery.extend({
  start: flagParameter.optional().describe('If the spec is unchanged, start the job.'),
});

/** Needs a scope of its own, since it reads bodies as bytes: the job parser knows their encodings and their lines. */
export function addJobFileRoutes(api: Api, { engine, jobFiles }: ApiContext): void {
  api.removeAllContentTypeParsers();
  api.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));

  // In an early hook, so that the caller's token is checked again after the wait for a thread.
  const parsed = new WeakMap<object, JobFile>();
  api.addHook('preValidation', ({ body, params, caller }: FastifyRequest, _reply, done) => {
    if (!(body instanceof Uint8Array) || isQuickToParse(body)) {
      done();
      return;
    }
    const { name } = params as z.output<typeof jobParams>;
    jobFiles.parse({ body, name }, caller?.access ?? 'read').then((file) => {
      parsed.set(body, file);
      done();
    }, done);
  });
  const fileIn = (body: Uint8Array, name: string): JobFile => parsed.get(body) ?? parseJobFile(body, { name });

  api.put(
    '/v1/jobs/:name',
    {
      bodyLimit: MAX_JOB_BYTES,
      schema: {
        summary: 'Create or update a job. The same spec again changes nothing',
        ...JOB_FILE,
        querystring: SUBMIT_QUERY,
        headers: changeHeaders.extend({
          'if-none-match': z.literal('*').optional().describe('Refuse if the job exists.'),
        }),
        response: { 200: submittedJob, 201: submittedJob, ...PROBLEMS },
      },
    },
    async (request, reply) => {
      const { params, query, headers, body } = request;
      const file = fileIn(body, params.name);
      const conditions = { ...jobRequest(request), mustBeNew: headers['if-none-match'] === '*', ...query };
      const { action, job } = await engine.change((commands) => commands.submit(file, conditions));
      reply.code(action === 'create' ? 201 : 200);
      return withEtag(reply, { ...job, action });
    },
  );

  api.post(
    '/v1/jobs/:name/plan',
    {
      bodyLimit: MAX_JOB_BYTES,
      config: { needs: 'read' },
      schema: {
        summary: 'Say what submitting a job would do',
        ...JOB_FILE,
        querystring: SUBMIT_QUERY.extend({
          showValues: flagParameter.optional().describe('Show secret values in the changes. It needs an admin token.'),
        }),
        response: { 200: plan, ...PROBLEMS },
      },
    },
    (request) => {
      const file = fileIn(request.body, request.params.name);
      const { showValues, ...options } = request.query;
      const secrets = !seesSecrets(request) ? 'ignored' : showValues ? 'shown' : 'hidden';
      return engine.readInSlices((views) => views.plan(file, { ...options, secrets }));
    },
  );
}
