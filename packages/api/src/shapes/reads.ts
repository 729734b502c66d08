// The queries and answers of the routes for tasks, their output, discovery and events.
import { z } from 'zod';
import { A_START, EVENT_ID, startMsOf } from '../events.js';
import { parseInstanceList, SOME_INSTANCES } from '../instances.js';
import { MAX_LOG_BYTES, TASK_STATES } from '../vocabulary.js';
import type { ApiEvent } from './cluster.js';
import { count, list, named, problem } from './common.js';
import { logs } from './jobs.js';
import { commaList, flag, integer, newestFirstQuery, someOf } from './requests.js';

const name = z.string().min(1).max(256);

export const tasksQuery = newestFirstQuery.extend({
  instance: integer(0).optional(),
  state: someOf(TASK_STATES),
  ended: flag,
  host: name.optional().describe('Only those on the host with this name.'),
  agentId: name.optional().describe('Only those on this agent.'),
});

export const logPartQuery = z.strictObject({
  previous: flag.describe('Read the task that its instance ran last before that one.'),
  sidecar: z
    .string()
    .min(1)
    .max(256)
    .optional()
    .describe('Read the sidecar with this name, in place of the main task.'),
  stream: z.enum(['stdout', 'stderr']).default('stdout'),
  offset: integer(Number.MIN_SAFE_INTEGER).default(0).describe('Below 0, it counts from the end.'),
  length: integer(0, MAX_LOG_BYTES).default(MAX_LOG_BYTES),
});

export const instanceList = z
  .string()
  .refine((text) => parseInstanceList(text) !== undefined, `Give ${SOME_INSTANCES}`)
  .describe(`Some ${SOME_INSTANCES}. By default, all.`);

export const instanceLog = z
  .union([
    logs.extend({ instance: count }),
    z.object({
      instance: count,
      ended: z.boolean().optional().describe('Whether its task has ended, if it has one.'),
      problem: problem.pick({ code: true, detail: true }),
    }),
  ])
  .meta({ id: 'InstanceLog' });
export type InstanceLog = z.infer<typeof instanceLog>;

export const someNames = commaList(name).optional();

export const targetGroup = named('TargetGroup', {
  targets: list(z.string()),
  labels: z.record(z.string(), z.string()),
});
export type TargetGroup = z.infer<typeof targetGroup>;

export const since = z
  .string()
  .refine((text) => !Number.isNaN(startMsOf(text, 0)), `Give ${A_START}`)
  .describe(`First send the kept events from this moment on: ${A_START}.`);

export const resumeHeaders = z.object({
  'last-event-id': z
    .string()
    .refine((text) => text === '' || EVENT_ID.test(text), 'Give the id of an event')
    .optional()
    .describe('First send the kept events after this one. It outranks `since`.'),
});

/** Sent to a reader, whatever its filter, in place of events that it asked for and that are not kept. */
export interface MissedEvents {
  type: 'missed';
  cause: 'leader-changed' | 'buffer-passed';
  message: string;
  /** Nothing is missing after this time. */
  at: string;
}

/** What the stream of events carries. `at` is when the change was stored. */
export type StreamedEvent = (ApiEvent & { eventId: string; at: string }) | MissedEvents;
export const streamedEvent = z
  .custom<StreamedEvent>()
  .meta({ type: 'string', description: 'Events, each named for its type.' });
