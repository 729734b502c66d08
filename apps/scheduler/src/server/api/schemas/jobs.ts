// What the job routes answer, for the OpenAPI document.
import type { JobSpec } from '@paceline/jobspec';
import type { Plan } from '@paceline/planner';
import { z } from 'zod';
import { count, list, time } from './common.js';
import { TASK_STATES } from './words.js';

const ACTIONS = ['create', 'none', 'scale', 'roll-out', 'update', 'resume', 'run-again', 'run-unfinished'] as const;

const spec = z.custom<JobSpec>().meta({
  id: 'JobSpec',
  type: 'object',
  description: 'A job file with its defaults filled in. Environment values are hidden from read-only callers.',
});

export const failure = z
  .object({
    job: z.string(),
    taskId: z.string(),
    hostname: z.string(),
    reason: z.string().optional(),
    message: z.string().optional(),
    at: time,
  })
  .meta({ id: 'Failure' });

export const jobSummary = z
  .object({
    name: z.string(),
    kind: z.enum(['service', 'batch']),
    status: z.enum([
      'pending',
      'running',
      'updating',
      'rolling-back',
      'succeeded',
      'failed',
      'stopping',
      'stopped',
      'deleting',
    ]),
    instances: count,
    counts: z
      .object({
        pending: count,
        starting: count,
        running: count,
        ready: count,
        healthy: count,
        stopping: count,
        unreachable: count,
        succeeded: count,
        failed: count,
      })
      .describe('Of instances. `ready` and `healthy` are parts of `running`; the others add up to `instances`.'),
    version: count,
    execution: count,
    etag: z.string(),
    createdAt: time,
    updatedAt: time,
    finishedAt: time.optional(),
  })
  .meta({ id: 'JobSummary' });

export const job = jobSummary
  .extend({
    spec,
    rollout: z
      .object({
        kind: z.enum(['update', 'rollback']),
        state: z.enum(['rolling', 'done', 'failed']),
        fromVersion: count,
        failures: count,
        reason: z.string().optional(),
        startedAt: time,
        outdated: count,
      })
      .optional(),
    lastFailure: failure.optional(),
    stoppingTasks: count.describe('On their way out, with those of instances that were scaled away.'),
    sweeping: z.boolean().describe('The last change has yet to reach some instances, so the counts may be behind.'),
    taskVersion: count.describe('The version that last changed what a task runs.'),
    tasksOfUnknownVersion: count.describe('Adopted after a restore. The next submission replaces them.'),
  })
  .meta({ id: 'Job' });

export const submittedJob = job.extend({ action: z.enum(ACTIONS) }).meta({ id: 'SubmittedJob' });

export const version = z
  .object({
    version: count,
    spec,
    cause: z.enum(['create', 'update', 'scale', 'restart', 'rollback']),
    actor: z.string(),
    createdAt: time,
  })
  .meta({ id: 'Version' });

export const explanation = z
  .object({
    waiting: z.boolean(),
    reasons: list(z.string()),
    obstacles: list(z.object({ obstacle: z.string(), agents: count })),
    nearestMiss: z.object({ hostname: z.string(), agentId: z.string(), lacks: z.string() }).optional(),
  })
  .meta({ id: 'Explanation' });

export const plan = z
  .object({
    action: z.enum(ACTIONS),
    changes: list(z.custom<Plan['changes'][number]>().meta({ type: 'object', description: 'A field that differs.' })),
    instances: z.object({ start: count, replace: count, stop: count, keep: count }),
    summary: z.string(),
    etag: z.string().optional(),
  })
  .meta({ id: 'Plan' });

export const task = z
  .object({
    taskId: z.string(),
    job: z.string(),
    instance: count,
    version: count.describe('0 if it is unknown.'),
    execution: count,
    state: z.enum(TASK_STATES),
    mesosState: z.string().optional(),
    health: z.enum(['healthy', 'unhealthy', 'unknown']),
    reason: z.string().optional(),
    message: z.string().optional(),
    stopCause: z.string().optional(),
    ended: z.boolean(),
    agentId: z.string(),
    hostname: z.string(),
    ports: list(count),
    launchedAt: time,
    since: time,
  })
  .meta({ id: 'Task' });

export const logs = z
  .object({
    taskId: z.string(),
    ended: z.boolean().describe('Whether the task had ended before the file was read.'),
    size: count.describe('Of the whole file.'),
    offset: count.describe('Where `data` starts.'),
    data: z.string().describe('Base64. It may start or end inside a character.'),
  })
  .meta({ id: 'Logs' });
