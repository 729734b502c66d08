// What the other routes answer, for the OpenAPI document.
import { FLEET_STATUSES } from '@paceline/fleet';
import { z } from 'zod';
import { count, list, time } from './common.js';
import { failure } from './jobs.js';

const texts = z.record(z.string(), z.string());
const usage = z.object({ cpus: z.number(), mem: z.number(), gpus: z.number() });
const resources = z.object({
  scalars: z.record(z.string(), z.number()),
  revocableCpus: z.number(),
  ports: list(z.tuple([count, count]).readonly()),
});
const pausable = z.object({ count, paused: z.boolean(), sample: list(z.string()) });

export const agent = z
  .object({
    agentId: z.string(),
    hostname: z.string(),
    mode: z.enum(['up', 'draining', 'maintenance', 'inactive', 'gone']),
    attributes: texts,
    capacity: resources,
    available: resources.describe('In the offers that the scheduler holds now.'),
    used: usage.describe("By this scheduler's tasks."),
    tasks: count,
    maintenance: z.object({ start: time, end: time.optional() }).optional(),
  })
  .meta({ id: 'Agent' });

export const host = z
  .object({
    hostname: z.string(),
    mode: z.enum(['up', 'draining']),
    serviceTasks: count,
    batchTasks: count,
    unreachableTasks: list(z.string()).describe('The first hundred of those that are out of reach.'),
  })
  .meta({ id: 'Host' });

export const endpoints = z
  .object({
    services: list(
      z.object({
        job: z.string(),
        labels: texts,
        ports: list(z.object({ name: z.string(), protocol: z.string(), servicePort: count.optional(), labels: texts })),
        endpoints: list(
          z.object({
            taskId: z.string(),
            instance: count,
            host: z.string(),
            ports: z.record(z.string(), count),
            inDoubt: z
              .literal(true)
              .optional()
              .describe('The master has lost sight of the task, as of all the others.'),
          }),
        ),
      }),
    ),
  })
  .meta({ id: 'Endpoints' });

export const fleet = z
  .object({
    status: z.enum(FLEET_STATUSES),
    lastStatusUpdatedTime: z.string(),
    liveTasks: count,
    unreachableTasks: list(z.object({ taskId: z.string(), hostname: z.string() })),
    protectedBy: list(failure),
  })
  .meta({ id: 'Fleet' });

export const recovery = z
  .object({
    restore: z.enum(['waiting', 'held']).optional(),
    launchesPaused: z.boolean(),
    unreconciled: count,
    adopted: count,
    unknownTasks: pausable,
    tasksInDoubt: pausable,
    wouldChange: list(z.object({ job: z.string(), launch: count, kill: count })),
  })
  .meta({ id: 'Recovery' });

export const status = z
  .object({
    role: z.enum(['standby', 'loading', 'leader', 'stopped']),
    subscribed: z.boolean(),
    problem: z.string().optional().describe('Why the scheduler is not ready.'),
    leaderUrl: z.string().optional(),
    masterUrl: z.string().optional(),
    version: z.string(),
    access: z.enum(['admin', 'read']).describe("What the caller's token allows."),
    tasksLaunched: count.describe('Since this process started.'),
    frameworkId: z.string().optional(),
    fleet: z.enum(FLEET_STATUSES),
    launchesPaused: z.boolean(),
    needsConfirmation: z.boolean(),
    jobs: count,
    agents: count,
    heldOffers: count,
    pendingInstances: count,
    liveTasks: count,
    tasksInDoubt: count,
    capacity: usage,
    used: usage,
  })
  .meta({ id: 'Status' });
