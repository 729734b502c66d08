// What the commands for jobs record. Nothing is taken from a job's file but its name and pool.
import { counted } from '@paceline/text';
import type { Owners } from '../../events/owners.js';
import type { Job } from '../../jobs/job.js';
import type { Change } from '../../records/log.js';
import { tasksMeant } from '../instances.js';
import type { JobRequest, StopRequest } from '../types.js';
import { countInDoubt, givenUpText } from './doubts.js';
import type { Recorders } from './trail.js';

type JobCommand =
  'submit' | 'scale' | 'stop' | 'start' | 'delete' | 'restart' | 'kill' | 'rollBack' | 'promote' | 'trigger';

export const JOB_RECORDERS: Recorders<JobCommand> = {
  submit(owners, { name }) {
    const before = owners.jobs.byName.get(name);
    const [poolBefore, versionBefore] = [before?.pool.name, before?.record.version];
    return ({ action }) => {
      const job = owners.jobs.byName.get(name);
      if (!job || action === 'none') return [];
      // An unchanged file can start a job that is stopped or finished.
      const ofExisting = job.record.version === versionBefore ? 'job.start' : 'job.update';
      const change = changeOf(job, poolBefore, before ? ofExisting : 'job.create');
      return [{ ...change, version: versionAskedFor(job, versionBefore ?? 0) }];
    };
  },
  scale(owners, name, instances, request) {
    const before = owners.jobs.byName.get(name)?.spec.instances ?? 0;
    return watch(owners, name, request, 'job.scale', `from ${before} to ${counted(instances, 'instance')}`);
  },
  stop: (owners, name, request) => watchStop(owners, name, request, 'job.stop'),
  delete: (owners, name, request) => watchStop(owners, name, request, 'job.delete'),
  start: (owners, name, request) =>
    watch(owners, name, request, 'job.start', request.failed ? 'the failed instances' : undefined),
  restart: (owners, name, { instance, ...request }) =>
    instance === undefined
      ? watch(owners, name, request, 'job.restart')
      : watch(owners, name, request, 'job.restart', `instance ${instance}`, true),
  kill(owners, name, request) {
    const job = owners.jobs.byName.get(name);
    const live = job ? tasksMeant(owners, job, request).filter(({ status }) => !status.stop) : [];
    return watch(owners, name, request, 'job.kill', live.map(({ taskId }) => taskId).join(', '), live.length > 0);
  },
  promote: (owners, name, request) => watch(owners, name, request, 'job.promote', undefined, true),
  trigger({ jobs }, name) {
    const job = jobs.byName.get(name);
    const before = job?.record.schedule?.lastNumber;
    return ({ child }) =>
      job && job.record.schedule?.lastNumber !== before ? [changeOf(job, undefined, 'job.trigger', child)] : [];
  },
  rollBack: (owners, name, to, request) =>
    watch(owners, name, request, 'job.rollback', to === undefined ? undefined : `to version ${to}`),
};

/** What a request can change in a job's record. The rest of it moves on by itself. */
const ASKED_KEYS = ['version', 'goal', 'execution', 'executionFirstRun'] as const;

/** `touchesTasks` says that the request acts even if the job's record stays as it is. */
function watch(
  { jobs }: Owners,
  name: string,
  { idempotencyKey }: JobRequest,
  action: string,
  detail?: string,
  touchesTasks = false,
): () => Change[] {
  const job = jobs.byName.get(name);
  if (!job) return () => [];
  const { record: before, pool } = job;
  return () => {
    // Each request with a key is remembered, unless it is known already.
    const isRepeat = idempotencyKey !== undefined && job.record.requestKeys === before.requestKeys;
    const isChanged = touchesTasks || ASKED_KEYS.some((key) => job.record[key] !== before[key]);
    if (!isChanged || isRepeat) return [];
    return [{ ...changeOf(job, pool.name, action, detail), version: versionAskedFor(job, before.version) }];
  };
}

/** Forcing a stop that is under way changes only the tasks that it gives up. */
function watchStop(owners: Owners, name: string, request: StopRequest, action: string): () => Change[] {
  const givenUp = request.force ? countInDoubt(owners, (task) => task.assignment?.job.name === name) : 0;
  return watch(owners, name, request, action, givenUpText(givenUp), givenUp > 0);
}

/** A request adds one version at most. The scheduler may add its own rollback in the same step. */
function versionAskedFor({ record }: Job, versionBefore: number): number {
  return Math.min(record.version, versionBefore + 1);
}

function changeOf(job: Job, poolBefore: string | undefined, action: string, detail?: string): Change {
  const { name, pool, record } = job;
  const change = { action, object: name, job: name, version: record.version };
  if (poolBefore === undefined || poolBefore === pool.name) return { ...change, detail, pools: [pool.name] };
  const move = `from the pool ${poolBefore} to ${pool.name}`;
  return { ...change, detail: detail === undefined ? move : `${detail}, ${move}`, pools: [poolBefore, pool.name] };
}
