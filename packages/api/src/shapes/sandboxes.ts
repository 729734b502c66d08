// The queries and answers of the routes that ask a task's agent.
import { z } from 'zod';
import { A_SANDBOX_PATH, sandboxPathOf } from '../sandbox-paths.js';
import { TASK_STATES } from '../vocabulary.js';
import { count, list, named, time } from './common.js';
import { flag, integer } from './requests.js';

export const sandboxQuery = z.strictObject({
  path: z
    .string()
    .max(4096)
    .refine((text) => sandboxPathOf(text) !== undefined, `Give ${A_SANDBOX_PATH}`)
    .default('')
    .describe('Inside the sandbox, such as `out/report.csv`.'),
  instance: integer(0).optional().describe("Read this instance's live task, or else the one that ended last."),
  taskId: z.string().max(256).optional().describe('Read this very task.'),
  previous: flag.describe('Read the task that its instance ran last before that one.'),
  sidecar: z
    .string()
    .min(1)
    .max(256)
    .optional()
    .describe('Read the sidecar with this name, in place of the main task.'),
});

const type = z.enum(['file', 'folder', 'other']);

export const files = named('Files', {
  taskId: z.string(),
  hostname: z.string(),
  path: z.string(),
  type: type.describe('Of what the path names. Anything but a folder is the only item itself.'),
  items: list(z.object({ name: z.string(), type, size: count, modifiedAt: time })),
  total: count,
  next: z.string().optional(),
});
export type Files = z.infer<typeof files>;

export const taskUsage = named('TaskUsage', {
  taskId: z.string(),
  instance: count,
  hostname: z.string(),
  agentId: z.string(),
  state: z.enum(TASK_STATES),
  allocated: z.object({ cpus: z.number(), mem: z.number() }).describe('What the job asks for, with mem in MiB.'),
  used: z
    .object({ cpus: z.number().optional(), mem: z.number().optional() })
    .describe('The cpus over about a second, and the resident memory in MiB.'),
  executorId: z.string().optional().describe('Of its custom executor. The figures are those of all that it runs.'),
  problem: z.string().optional().describe('Why a figure is missing.'),
});
export type TaskUsage = z.infer<typeof taskUsage>;
