import type { SearchRequest } from '@paceline/planner';
import { z } from 'zod';
import { LIMITS } from '../limits.js';

/** Digits only: coercion alone would read "" as 0. */
export function integerParameter(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  return z.preprocess(
    (text) => (typeof text === 'string' && /^-?\d+$/.test(text) ? Number(text) : text),
    z.int('Give a whole number').min(min).max(max),
  );
}

/** A bare `?watch` means true. */
export const flagParameter = z.preprocess(
  (text) => (typeof text === 'string' && /^(true|1|false|0|)$/.test(text) ? !/false|0/.test(text) : text),
  z.boolean('Give true or false'),
);

/** Given once with commas between, or several times. */
export function listParameter<const Choice extends string>(choices: readonly Choice[]): z.ZodType<Choice[]> {
  return z
    .union([z.string(), z.array(z.string())])
    .transform((given) => [given].flat().flatMap((part) => part.split(',')))
    .pipe(z.array(z.enum(choices)))
    .describe(`Some of ${choices.join(', ')}, with commas between.`);
}

export const jobParams = z.object({ name: z.string().min(1) });

export const rerunQuery = z.strictObject({
  rerun: z
    .enum(['all', 'unfinished'])
    .optional()
    .describe("Run all of a batch job's instances again, or those that have not succeeded."),
});

export const forceQuery = z.strictObject({
  force: flagParameter.optional().describe('Give up the tasks that are out of reach, instead of waiting for them.'),
});

export const pageQuery = z.strictObject({
  limit: integerParameter(1, LIMITS.pageItems).default(100),
  after: z.string().max(1024).optional().describe('The `next` of the page before.'),
});

export function searchQuery(field: string): z.ZodType<SearchRequest> {
  return pageQuery.extend({ search: z.string().max(256).optional().describe(`Part of a ${field}.`) });
}

export const logsQuery = z.strictObject({
  instance: integerParameter(0).optional().describe("Read this instance's newest task."),
  previous: flagParameter.optional().describe('Read the task before that one.'),
  taskId: z.string().max(256).optional().describe('Read this very task.'),
  stream: z.enum(['stdout', 'stderr']).default('stdout'),
  offset: integerParameter(Number.MIN_SAFE_INTEGER).default(0).describe('Below 0, it counts from the end.'),
  length: integerParameter(0, LIMITS.logBytes).default(LIMITS.logBytes),
});

export const changeHeaders = z.looseObject({
  'if-match': z.string().max(256).optional().describe("Refuse unless this is the job's ETag."),
  'idempotency-key': z.string().min(1).max(256).optional().describe('The same request and key act only once.'),
});

export const jobFile = z
  .custom<Uint8Array>((body) => body instanceof Uint8Array, 'Send the job as the body, in YAML or JSON')
  .meta({ type: 'object', description: 'A job file, in YAML or JSON. Its name may be left out.' });
