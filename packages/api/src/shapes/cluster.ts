// What the API says of the cluster and the scheduler.
import type { TaskEvent } from '@paceline/core';
import { FLEET_STATUSES } from '@paceline/fleet';
import { z } from 'zod';
import { JOB_CONDITIONS, type JobCondition } from '../vocabulary.js';
import { count, list, named, time } from './common.js';
import { failure, type JobSummary, type TaskView } from './jobs.js';
import { searchQuery, someEntries, someOf } from './requests.js';

const texts = z.record(z.string(), z.string());
const usage = z.object({ cpus: z.number(), mem: z.number(), gpus: z.number() });
const resources = z.object({
  scalars: z.record(z.string(), z.number()),
  revocableCpus: z.number(),
  ports: list(z.tuple([count, count]).readonly()),
});
export type ResourcesView = z.infer<typeof resources>;
const pausable = z.object({ count, paused: z.boolean(), sample: list(z.string()).describe('The first hundred ids.') });

const drain = z
  .object({
    since: time,
    deadline: time.optional().describe('When the tasks that are left get stopped.'),
    reason: z.string().optional(),
    actor: z.string().optional().describe('Who last asked for it.'),
  })
  .optional()
  .describe("An operator's drain of the host.");
const maintenance = z.object({ start: time, end: time.optional() }).optional();

export const agent = named('Agent', {
  agentId: z.string(),
  hostname: z.string(),
  mode: z
    .enum(['up', 'draining', 'maintenance', 'resting', 'inactive', 'gone', 'unknown'])
    .describe(
      '`maintenance`: a window is near or open. `resting`: see `rest`. `inactive`: Mesos makes no offers. `gone`: it left. `unknown`: Mesos has not been asked yet.',
    ),
  attributes: texts,
  capacity: resources,
  available: resources.describe('In the offers that the scheduler holds now.'),
  used: usage.describe("By this scheduler's tasks."),
  tasks: count,
  drain,
  maintenance,
  rest: z
    .object({ until: time, jobs: list(z.string()), lastFailure: failure })
    .optional()
    .describe('It takes no tasks for now, because it failed to launch those of these jobs.'),
  earmarks: list(
    z.object({
      job: z.string(),
      cause: z.enum(['priority', 'replacement', 'share', 'starved', 'daemon', 'gang', 'volume', 'preemption']),
      since: time,
      backingOff: z.boolean().describe('The instance launches only after its back-off.'),
      offerIds: list(z.string()).describe('The offers that are kept for it so far.'),
    }),
  ).describe('Room that is kept there, each for one waiting instance.'),
});
export type AgentView = z.infer<typeof agent>;

export const agentsQuery = searchQuery.extend({
  host: z.string().min(1).max(256).optional().describe('Only the agents of the host with this very name.'),
  mode: someOf(agent.shape.mode.options),
  attribute: someEntries.describe(
    'Only agents that have the attribute `KEY`, or `KEY=VALUE`. Repeat it to ask for several.',
  ),
  order: z.enum(['id', 'hostname']).optional().describe('By default `id`. By `hostname`, node9 comes before node10.'),
});
export type AgentsQuery = z.infer<typeof agentsQuery>;

const holdup = named('Holdup', {
  job: z.string(),
  cause: z.enum([
    'out-of-reach',
    'halted',
    'nowhere-to-go',
    'stand-in',
    'daemon',
    'updating',
    'finishing',
    'replacing',
    'moving',
    'stopping',
  ]),
  tasks: count,
  taskIds: list(z.string()).describe('The first ten.'),
  detail: z.string().describe('The cause in whole sentences, with any remedy.'),
});
export type Holdup = z.infer<typeof holdup>;

export const host = named('Host', {
  hostname: z.string(),
  mode: z.enum(['up', 'draining']),
  drain,
  maintenance: maintenance.describe('A window in Mesos that is near or open. It drains the host whatever the mode.'),
  serviceTasks: count.describe('Still there, or out of reach and not given up.'),
  batchTasks: count,
  unreachableTasks: list(z.string()).describe('The first hundred of those that are out of reach.'),
  holdups: list(holdup).describe('What a drain still waits for, with the most urgent first.'),
});
export type HostView = z.infer<typeof host>;

export const hosts = z.object({ hosts: list(host) });

export const endpoints = named('Endpoints', {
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
          version: count.describe('The version that the task was launched as, or 0 if it is unknown.'),
          canary: z.boolean().describe('The task tries a version that has not been promoted.'),
          inDoubt: z.literal(true).optional().describe('The master has lost sight of the task, as of all the others.'),
        }),
      ),
    }),
  ),
});
export type EndpointsView = z.infer<typeof endpoints>;
export type ServiceEndpoints = EndpointsView['services'][number];

export const fleet = named('Fleet', {
  status: z.enum(FLEET_STATUSES),
  lastStatusUpdatedTime: z.string(),
  liveTasks: count.describe('Tasks that Mesos still holds. A stop is complete at 0.'),
  unreachableTasks: list(z.object({ taskId: z.string(), hostname: z.string() })).describe('The first hundred.'),
  protectedBy: list(failure),
  handlerFailure: z
    .object({ message: z.string(), attempts: count, at: time })
    .optional()
    .describe('Why the fleet is still STOPPING or STARTING. The leader keeps trying.'),
});
export type FleetView = z.infer<typeof fleet>;

export const recovery = named('Recovery', {
  restore: z.enum(['waiting', 'held']).optional(),
  launchesPaused: z.boolean(),
  unreconciled: count.describe('Tasks that Mesos has not yet answered for.'),
  adopted: count,
  unknownTasks: pausable,
  tasksInDoubt: pausable,
  wouldChange: list(z.object({ job: z.string(), launch: count, kill: count })).describe(
    'While a restore is held, the first hundred jobs that confirming would touch.',
  ),
});
export type RecoveryView = z.infer<typeof recovery>;

/** The planner's part of the status. */
const overview = z.object({
  frameworkId: z.string().optional(),
  fleet: z.enum(FLEET_STATUSES),
  launchesPaused: z.boolean(),
  needsConfirmation: z.boolean().describe('Recovery waits for an operator.'),
  jobs: count,
  conditions: z.record(z.enum(JOB_CONDITIONS), count).describe('How many jobs are in each.'),
  agents: count,
  restingAgents: count,
  earmarks: count,
  waitingGangs: count,
  heldOffers: count,
  pendingInstances: count.describe('Instances that wait for a task.'),
  backingOffInstances: count.describe('Those of them that wait after a failure.'),
  liveTasks: count,
  tasksInDoubt: count,
  capacity: usage,
  used: usage,
});
export type Overview = z.infer<typeof overview>;

export const status = named('Status', {
  ...overview.shape,
  role: z.enum(['standby', 'loading', 'leader', 'stopped']),
  subscribed: z.boolean(),
  problem: z.string().optional().describe('Why the scheduler is not ready.'),
  leaderUrl: z.string().optional(),
  masterUrl: z.string().optional(),
  store: z.string().optional().describe("The store's file or server, without a password."),
  version: z.string(),
  access: z.enum(['admin', 'team', 'read']).describe("What the caller's token allows."),
  pools: list(z.string()).optional().describe("The pools of a team's token. Each covers those below it."),
  tasksLaunched: count.describe('Since this process started.'),
});
export type Status = z.infer<typeof status>;
export type Access = Status['access'];

/** The `data` of a server-sent event, whose name is the `type`. */
export type ApiEvent =
  | ({ type: 'task'; job: string | undefined; mesosMessage: string | undefined } & TaskEvent &
      Pick<TaskView, 'readiness' | 'readinessFault'>)
  | { type: 'job'; job: string; status: JobSummary['status'] | 'deleted'; condition: JobCondition; version: number }
  | { type: 'host'; cause: string; agentId: string; hostname: string; available: ResourcesView }
  | { type: 'subscription'; state: 'subscribed' | 'resubscribed'; frameworkId: string }
  | { type: 'subscription'; state: 'disconnected'; cause: string }
  | { type: 'fleet'; status: FleetView['status'] };
