// A Chronos job, as it is submitted or as `GET /v1/scheduler/jobs` lists it.
import type { JobSpec } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { cappedRetries, convertTriples, NEEDS_NAME, templateNameOf } from '../batch.js';
import { seconds, type Draft } from '../common.js';
import { Fields } from '../fields.js';
import { convertEpsilon, convertInterval } from './schedule.js';
import { convertTask } from './task.js';

const STATUS_KEYS = ['successCount', 'errorCount', 'errorsSinceLastSuccess', 'lastSuccess', 'lastError'];

/** The name of a job whose failure still starts the jobs that depend on it. */
export function softNameOf(value: unknown): string[] {
  const job = new Fields(value);
  return job.flag('softError') ? [job.text('name') ?? ''] : [];
}

/** `soft` has the `softNameOf` of every job that is converted with this one. */
export function convertChronos(value: unknown, soft: ReadonlySet<string>): Draft {
  const fields = new Fields(value ?? 'nothing');
  const source = fields.text('name');
  const name = templateNameOf(source ?? '');
  if (name === '') fields.invalid('name', NEEDS_NAME);
  fields.skip(...STATUS_KEYS, 'softError');
  fields.refuse('async', 'a task is done when its command ends, and cannot report its result later');
  fields.leaveOut('dataProcessingJobType', 'tasks report no counts of what they processed');

  const [owner, ownerName] = [fields.text('owner'), fields.text('ownerName')];
  if (owner) fields.note('owner', 'became a label, and gets no mail when the job fails');
  const isDisabled = fields.flag('disabled');
  if (isDisabled) fields.note('disabled', 'became 0 instances, so nothing runs until the job is scaled to 1');
  const retries = cappedRetries(fields.number('retries') ?? 2, fields, 'retries');
  const limitSeconds = fields.number('maxCompletionTime');
  const job: JobSpec = {
    name,
    kind: 'batch',
    description: fields.text('description'),
    instances: isDisabled ? 0 : 1,
    ...convertTask(fields),
    labels: unlessEmpty({ ...(owner && { owner }), ...(ownerName && { ownerName }) }),
    timeLimit: limitSeconds ? seconds(limitSeconds) : undefined,
    priority: fields.flag('highPriority') ? 1 : undefined,
    constraints: convertTriples(fields, { EQUALS: 'IS', LIKE: 'LIKE', UNLIKE: 'UNLIKE' }),
    // Retries would make it preemptible by default, and Chronos preempts nothing.
    ...(retries && { retries, backoff: { initial: seconds(60), factor: 1 }, preemptible: false }),
    ...convertTiming(fields, soft),
  };
  return { source: source ?? 'a job without a name', job, findings: fields.finish() };
}

function convertTiming(job: Fields, soft: ReadonlySet<string>): Pick<JobSpec, 'schedule' | 'after'> {
  const parents = [...new Set(job.texts('parents'))];
  const overlap = job.flag('concurrent') ? 'allow' : undefined;
  const interval = parents.length > 0 ? undefined : job.text('schedule');
  if (interval !== undefined)
    return { schedule: { ...convertInterval(job, interval), overlap, deadline: convertEpsilon(job) } };
  job.skip('epsilon', 'scheduleTimeZone');
  if (parents.length === 0) {
    job.note([], 'has neither a schedule nor parents, so it runs once when it is submitted, as in Chronos');
    return {};
  }
  job.leaveOut('schedule', 'Chronos goes by "parents" when both are given');
  const after = parents.map((parent) =>
    soft.has(parent) ? { job: templateNameOf(parent), on: 'end' as const } : templateNameOf(parent),
  );
  return { after, schedule: { on: 'after', overlap } };
}
