// What the API says of a job's wait for its parents.
import { z } from 'zod';
import { list, time } from './common.js';

const state = z
  .enum(['met', 'waiting', 'unknown', 'failed', 'stopped', 'deleted'])
  .describe('An `unknown` parent has yet to be submitted.');
export type ParentState = z.infer<typeof state>;

const parent = z.object({ job: z.string(), on: z.enum(['success', 'end']), state });
export type ParentView = z.infer<typeof parent>;

const blocker = z.object({ job: z.string(), state });
export type Blocker = z.infer<typeof blocker>;

export const awaiting = z.object({
  what: z.enum(['start', 'update', 'firing']).describe('What waits: the whole job, its update, or its next child.'),
  since: time,
  parents: list(parent),
  blocker: blocker.optional().describe('A parent, or a job further up, that has failed, is stopped or was deleted.'),
});
