import type { CheckedRequest, JOB_ROUTES, JobView } from '@paceline/api';
import { redactJob } from '@paceline/jobspec';
import type { Commands, JobRequest, Secrets } from '@paceline/planner';
import type { FastifyReply } from 'fastify';
import { Problem } from '../../problems.js';
import type { Handlers, TeamRights } from '../rights.js';

type Change = Pick<CheckedRequest<'startJob'>, 'headers'>;

export const jobHandlers: Handlers<typeof JOB_ROUTES> = {
  async submitJob({ body, query, headers }, { caller, change }, reply) {
    const asked = { ...conditionsOf(headers, caller.name), mustBeNew: headers['if-none-match'] === '*', ...query };
    const { action, job } = await change((commands) => commands.submit(body, asked));
    return withEtag(reply.code(action === 'create' ? 201 : 200), { ...job, action });
  },

  planJob: ({ body, query: { showValues, ...options } }, { readInSlices }) =>
    readInSlices((views) => views.plan(body, { ...options, secrets: secretsFor(showValues) })),
  planScale: ({ name, query }, { readInSlices }) =>
    readInSlices((views) => views.planChange(name, { type: 'scale', ...query })),
  planRestart: ({ name, query }, { readInSlices }) =>
    readInSlices((views) => views.planChange(name, { type: 'restart', ...query })),
  planRollback: ({ name, query: { showValues, ...asked } }, { readInSlices }) =>
    readInSlices((views) => views.planChange(name, { type: 'rollback', ...asked }, secretsFor(showValues))),

  validateJob: ({ body }, { admitFile }) => admitFile(body),

  listJobs: ({ query }, { read }) => read((views) => views.jobs(query)),

  getJob: async ({ name }, { read }, reply) => withEtag(reply, await read((views) => views.job(name))),

  async listVersions({ name, query: { limit, after } }, { read }) {
    const all = await read((views) => views.versions(name));
    const older = all.filter(({ version }) => version < Number(after ?? Infinity));
    const items = older.slice(0, limit);
    return { items, total: all.length, next: older.length > limit ? String(items.at(-1)?.version) : undefined };
  },

  diffVersions: ({ name, query: { showValues, ...asked } }, { read }) =>
    read((views) => views.diff(name, { ...asked, secrets: secretsFor(showValues) })),

  async getJobText({ name, query }, { read, formatJob }) {
    const { spec, version, etag } = await read((views) => {
      const job = views.job(name);
      const { version = job.version } = query;
      return { spec: views.specAt(name, version), version, etag: job.etag };
    });
    if (!spec) throw new Problem('version-not-found', `Job ${name} has no version ${version}, or it is too old.`);
    return { text: await formatJob(query.showValues ? spec : redactJob(spec)), version, etag };
  },

  explainJob: ({ name }, { readWithFreshAgents }) => readWithFreshAgents((views) => views.why(name)),

  scaleJob: changingJob((commands, { name, body }, asked) => commands.scale(name, body.instances, asked)),
  stopJob: changingJob((commands, { name, query }, asked) => commands.stop(name, { ...asked, ...query })),
  startJob: changingJob((commands, { name, query }, asked) => commands.start(name, { ...asked, ...query })),
  triggerJob: ({ name, headers }, { caller, change }) =>
    change((commands) => commands.trigger(name, conditionsOf(headers, caller.name))),
  restartJob: changingJob((commands, { name, query }, asked) => commands.restart(name, { ...asked, ...query })),
  promoteJob: changingJob((commands, { name }, asked) => commands.promote(name, asked)),
  killTask: changingJob((commands, { name, query }, asked) => commands.kill(name, { ...asked, ...query })),
  rollBackJob: changingJob((commands, { name, body, query }, asked) =>
    commands.rollBack(name, body?.version, { ...asked, ...query }),
  ),
  deleteJob: changingJob((commands, { name, query }, asked) => commands.delete(name, { ...asked, ...query })),
};

/** Makes the handler of a change that honours the request's conditions, and answers with the job and its ETag. */
function changingJob<Request extends Change>(
  act: (commands: Commands, request: Request, asked: JobRequest) => JobView,
) {
  return async (request: Request, { caller, change }: TeamRights, reply: FastifyReply): Promise<JobView> =>
    withEtag(reply, await change((commands) => act(commands, request, conditionsOf(request.headers, caller.name))));
}

function secretsFor(showValues: boolean | undefined): Secrets {
  return showValues ? 'shown' : 'hidden';
}

function conditionsOf(headers: Change['headers'], actor: string): JobRequest {
  // Proxies that compress an answer mark its ETag as weak, and people leave the quotes out.
  const ifMatch = headers['if-match']?.replace(/^(?:W\/)?"(.*)"$/, '$1');
  return { actor, ifMatch, idempotencyKey: headers['idempotency-key'] };
}

function withEtag<View extends JobView>(reply: FastifyReply, view: View): View {
  reply.header('etag', `"${view.etag}"`);
  return view;
}
