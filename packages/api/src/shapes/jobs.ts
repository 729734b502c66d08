// What the API says of jobs and their tasks.
import type { JobChange, JobFile } from '@paceline/jobspec';
import { z } from 'zod';
import { JOB_CONDITIONS, TASK_STATES } from '../vocabulary.js';
import { count, list, named, time } from './common.js';
import { awaiting } from './dependencies.js';
import { schedule } from './schedules.js';

const ACTIONS = ['create', 'none', 'scale', 'roll-out', 'update', 'resume', 'run-again', 'run-unfinished'] as const;

const spec = z.custom<JobFile>().meta({
  id: 'JobSpec',
  type: 'object',
  description: 'A job file with its defaults filled in. Environment values are hidden from read-only callers.',
});

export const failure = named('Failure', {
  job: z.string(),
  taskId: z.string(),
  hostname: z.string(),
  reason: z.string().optional(),
  message: z.string().optional(),
  at: time,
});
export type FailureView = z.infer<typeof failure>;

export const jobSummary = named('JobSummary', {
  name: z.string(),
  kind: z.enum(['service', 'batch', 'daemon']),
  pool: z.string(),
  parent: z.string().optional().describe('The template whose firing created it.'),
  nextFiringAt: time.optional().describe('Of a template, with the offset of its zone.'),
  status: z.enum([
    'scheduled',
    'pending',
    'running',
    'updating',
    'canary',
    'rolling-back',
    'succeeded',
    'failed',
    'stopping',
    'stopped',
    'deleting',
  ]),
  condition: z.enum(JOB_CONDITIONS).describe('Whether it needs attention.'),
  instances: count,
  counts: z
    .object({
      pending: count,
      backingOff: count.describe('The part of `pending` that waits after a failure.'),
      starting: count,
      running: count,
      ready: count.describe('Running, and passing whichever of the health and readiness checks it has.'),
      healthy: count.describe('Passing a health check.'),
      stopping: count,
      unreachable: count,
      succeeded: count,
      failed: count,
    })
    .describe('Of instances. Apart from `backingOff`, `ready` and `healthy`, they add up to `instances`.'),
  restarts: count.describe('How often an instance was tried again after a failure.'),
  version: count,
  execution: count,
  etag: z.string().describe('It changes with every version, and no earlier job of this name had it.'),
  createdAt: time,
  updatedAt: time,
  finishedAt: time.optional(),
});
export type JobSummary = z.infer<typeof jobSummary>;
export type InstanceCounts = JobSummary['counts'];

export const job = named('Job', {
  ...jobSummary.shape,
  spec,
  schedule: schedule.optional(),
  rollout: z
    .object({
      kind: z.enum(['update', 'rollback']),
      state: z.enum(['rolling', 'done', 'failed']),
      fromVersion: count,
      failures: count,
      reason: z.string().optional(),
      startedAt: time,
      outdated: count.describe('Instances that still have another version.'),
    })
    .optional(),
  canary: z
    .object({
      instances: list(list(count)).describe('The canaries, as ranges of a first and a last number.'),
      count,
      available: count.describe('With the new version.'),
      promotable: z.boolean(),
      autoPromoteAt: time.optional().describe('If all canaries stay available.'),
      restarting: count.describe('Instances that a restart of the job has yet to give a new task.'),
    })
    .optional()
    .describe('Present until an update with canaries is promoted.'),
  startup: z
    .object({ state: z.enum(['waiting', 'failed']), failures: count, reason: z.string().optional() })
    .optional()
    .describe('Present from a request to a service until every instance is available.'),
  awaiting: awaiting.optional().describe('Present while it waits for the jobs in `after`.'),
  rollbackVersion: count.optional().describe('The version that a rollback without a number returns to.'),
  servicePorts: z.record(z.string(), count).describe('By the name of the port, with those that were assigned.'),
  standIns: count.describe('Ready tasks that were scaled away, and serve until the instances that stay are available.'),
  lastFailure: failure.optional().describe('Of this execution.'),
  stoppingTasks: count.describe('On their way out, with those of instances that were scaled away.'),
  sweeping: z.boolean().describe('The last change has yet to reach some instances, so the counts may be behind.'),
  gang: z
    .object({
      attempt: count.describe('The latest of this execution, or 0 before the first.'),
      state: z.enum(['waiting', 'parked', 'starting', 'running', 'ending', 'idle']),
    })
    .optional(),
  taskVersion: count.describe('The version that last changed what a task runs.'),
  tasksWithOlderSecrets: count.describe('Launched before one of their secrets got its value. A restart replaces them.'),
  tasksOfUnknownVersion: count.describe('Adopted after a restore. The next submission replaces them.'),
});
export type JobView = z.infer<typeof job>;
export type RolloutView = NonNullable<JobView['rollout']>;

export const submittedJob = job.extend({ action: z.enum(ACTIONS) }).meta({ id: 'SubmittedJob' });
export type SubmittedJob = z.infer<typeof submittedJob>;

export const version = named('Version', {
  version: count,
  spec,
  cause: z.enum(['create', 'update', 'scale', 'restart', 'rollback']),
  actor: z.string(),
  createdAt: time,
  result: z
    .enum(['available', 'failed'])
    .optional()
    .describe("Whether a service was seen available in full with this version's tasks, or failed with them."),
});
export type VersionView = z.infer<typeof version>;

export const explanation = named('Explanation', {
  waiting: z.boolean(),
  reasons: list(z.string()).describe('At least one whole sentence, with the most important first.'),
  obstacles: list(z.object({ obstacle: z.string(), agents: count })),
  nearestMiss: z.object({ hostname: z.string(), agentId: z.string(), lacks: z.string() }).optional(),
});
export type Explanation = z.infer<typeof explanation>;

const changes = list(z.custom<JobChange>().meta({ type: 'object', description: 'A field that differs.' }));

export const versionDiff = named('VersionDiff', { from: count, to: count, changes });
export type VersionDiff = z.infer<typeof versionDiff>;

export const jobText = named('JobText', {
  text: z.string().describe('In YAML.'),
  version: count,
  etag: z.string().describe("The job's, at the time of reading."),
});
export type JobText = z.infer<typeof jobText>;

export const validJob = z
  .custom<JobFile>()
  .meta({ type: 'object', description: 'The job, with `instances` only if its file has that key.' });

export const plan = named('Plan', {
  action: z.enum(ACTIONS),
  changes,
  instances: z.object({ start: count, replace: count, stop: count, keep: count }),
  summary: z.string(),
  etag: z.string().optional().describe('For a conditional submission, if the job exists.'),
});
export type Plan = z.infer<typeof plan>;

export const task = named('Task', {
  taskId: z.string(),
  job: z.string(),
  instance: count,
  version: count.describe('0 if it is unknown.'),
  execution: count,
  state: z.enum(TASK_STATES),
  mesosState: z.string().optional(),
  health: z.enum(['healthy', 'unhealthy', 'unknown']),
  readiness: z.enum(['pending', 'passing', 'failing']).optional().describe('Of a running task with a readiness check.'),
  readinessFault: z.string().optional().describe('What a failing check last got, such as `status 503`.'),
  reason: z.string().optional(),
  message: z
    .string()
    .optional()
    .describe("Why it is ending, if Paceline knows more than Mesos, or else Mesos' message."),
  mesosMessage: z.string().optional(),
  stopCause: z.string().optional(),
  ended: z.boolean(),
  agentId: z.string(),
  hostname: z.string(),
  ports: list(count),
  sidecars: list(
    z.object({
      name: z.string(),
      taskId: z.string(),
      state: z.enum(TASK_STATES),
      health: z.enum(['healthy', 'unhealthy', 'unknown']),
      readiness: z.enum(['pending', 'passing', 'failing']).optional(),
      message: z.string().optional(),
    }),
  )
    .optional()
    .describe("From the task's first update on. Its own state, health and ports take in those of its sidecars."),
  launchedAt: time,
  since: time,
});
export type TaskView = z.infer<typeof task>;

export const failedInstances = named('FailedInstances', {
  execution: count,
  failed: count,
  executions: list(z.object({ execution: count, instances: count, failed: count })).describe(
    'The present one, and then the last ten in which some instances failed.',
  ),
  causes: list(
    z.object({
      id: z.string().describe('Pass it as `cause` to list only its instances.'),
      cause: z.string().describe('In the words of the latest task that ended so.'),
      instances: count,
    }),
  ).describe('The commonest first.'),
  items: list(
    z.object({
      instance: count,
      cause: z.string(),
      task: task.optional().describe('Its last attempt, unless the history has dropped that.'),
    }),
  ),
  total: count,
  next: z.string().optional(),
});
export type FailedInstancesView = z.infer<typeof failedInstances>;

export const logs = named('Logs', {
  taskId: z.string(),
  ended: z.boolean().describe('Whether the task had ended before the file was read.'),
  size: count.describe('Of the whole file.'),
  offset: count.describe('Where `data` starts.'),
  data: z.string().describe('Base64. It may start or end inside a character.'),
});
