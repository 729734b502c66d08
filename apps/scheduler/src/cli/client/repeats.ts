// A change whose answer was lost is sent again. Most routes then answer as they would have, and these do not.
import { ApiError, type ApiRequest, type Client, type JobView, type RouteName, type SubmittedJob } from '@paceline/api';
import { isSameJob, taskDefinition } from './outcome.js';

/** Stands in for every attempt after the first. */
export type Repeat = (client: Client) => Promise<unknown>;

/** Looks at the job before the change is first sent. */
export async function prepareRepeat(client: Client, route: RouteName, request: object): Promise<Repeat | undefined> {
  if (route === 'deleteJob') return repeatOfDelete(client, request as ApiRequest<typeof route>);
  if (route === 'submitJob') return repeatOfSubmit(client, request as ApiRequest<typeof route>);
  if (route === 'deletePool') return repeatOfDeletePool(client, request as ApiRequest<typeof route>);
  if (route === 'deleteSecret') return repeatOfDeleteSecret(client, request as ApiRequest<typeof route>);
  return undefined;
}

/** A job's keys go with it. So a plain repeat would be refused, or would delete the next job of that name. */
async function repeatOfDelete(first: Client, request: ApiRequest<'deleteJob'>): Promise<Repeat> {
  const before = await first.call('getJob', { name: request.name });
  return async (client): Promise<JobView> => {
    const now = await unlessGone(client.call('getJob', { name: request.name }));
    const answer = now && isSameJob(before, now) ? await unlessGone(client.call('deleteJob', request)) : undefined;
    return answer ?? { ...before, status: 'deleting' };
  };
}

async function repeatOfDeletePool(first: Client, request: ApiRequest<'deletePool'>): Promise<Repeat> {
  const before = await first.call('getPool', request);
  return async (client) => (await unlessGone(client.call('deletePool', request))) ?? before;
}

async function repeatOfDeleteSecret(first: Client, request: ApiRequest<'deleteSecret'>): Promise<Repeat | undefined> {
  const { pool, name } = request;
  const { items } = await first.call('listSecrets', { query: { pool, search: name, limit: 1000 } });
  const before = items.find((secret) => secret.pool === pool && secret.name === name);
  return before && (async (client) => (await unlessGone(client.call('deleteSecret', request))) ?? before);
}

/** The answer to a repeat says that it changed nothing, and not what the first attempt did. */
async function repeatOfSubmit(first: Client, request: ApiRequest<'submitJob'>): Promise<Repeat> {
  const before = await unlessGone(first.call('getJob', { name: request.name }));
  return async (client): Promise<SubmittedJob> => {
    const job = await client.call('submitJob', request);
    return job.action === 'none' ? { ...job, action: actionBetween(before, job, request) } : job;
  };
}

function actionBetween(
  before: JobView | undefined,
  job: JobView,
  { query }: ApiRequest<'submitJob'>,
): SubmittedJob['action'] {
  if (!before || !isSameJob(before, job)) return 'create';
  if (job.execution !== before.execution) return 'run-again';
  if (job.kind === 'batch' && query?.rerun === 'unfinished') return 'run-unfinished';
  if (job.kind !== 'batch' && job.taskVersion !== before.taskVersion) return 'roll-out';
  if (job.version !== before.version) return taskDefinition(job) === taskDefinition(before) ? 'scale' : 'update';
  return before.status === 'stopped' || before.status === 'stopping' ? 'resume' : 'none';
}

function unlessGone<View>(answer: Promise<View>): Promise<View | undefined> {
  return answer.catch((error: unknown) => {
    if (error instanceof ApiError && ['job-not-found', 'pool-not-found', 'secret-not-found'].includes(error.code))
      return undefined;
    throw error;
  });
}
