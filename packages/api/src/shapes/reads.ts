// The queries and answers of the routes for tasks, their output and discovery.
import { z } from 'zod';
import { parseInstanceList, SOME_INSTANCES } from '../instances.js';
import { MAX_LOG_BYTES, TASK_STATES } from '../vocabulary.js';
import { count, list, named, problem } from './common.js';
import { logs } from './jobs.js';
import { flag, integer, newestFirstQuery, someOf } from './requests.js';

const name = z.string().min(1).max(256);

export const tasksQuery = newestFirstQuery.extend({
  instance: integer(0).optional(),
  state: someOf(TASK_STATES),
  ended: flag,
  host: name.optional().describe('Only those on the host with this name.'),
  agentId: name.optional().describe('Only those on this agent.'),
});

export const logPartQuery = z.strictObject({
  previous: flag.describe("Read the task before the instance's newest."),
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

/** As `someOf`, for any names. */
export const someNames = z
  .union([z.string(), z.array(z.string())])
  .transform((given) => [given].flat().flatMap((part) => part.split(',')))
  .pipe(z.array(name))
  .optional();

export const targetGroup = named('TargetGroup', {
  targets: list(z.string()),
  labels: z.record(z.string(), z.string()),
});
export type TargetGroup = z.infer<typeof targetGroup>;
