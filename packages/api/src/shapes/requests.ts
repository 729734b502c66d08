// The parts that several requests share.
import type { JobFile } from '@paceline/jobspec';
import { z } from 'zod';
import { A_DEADLINE, deadlineMsOf, MAX_REASON_LENGTH } from '../drains.js';
import { JOB_CONDITIONS, MAX_PAGE_ITEMS } from '../vocabulary.js';

const MAX_ENTRIES_ASKED = 16;

/** A whole number in a query. Digits only: coercion alone would read "" as 0. */
export function integer(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  return z.preprocess(
    (text) => (typeof text === 'string' && /^-?\d+$/.test(text) ? Number(text) : text),
    z.int('Give a whole number').min(min).max(max),
  );
}

/** True or false in a query. A bare `?watch` means true. */
export const flag = z
  .preprocess(
    (text) => (typeof text === 'string' && /^(true|1|false|0|)$/.test(text) ? !/false|0/.test(text) : text),
    z.boolean('Give true or false'),
  )
  .optional();

/** A parameter of a query that may be given several times. */
const repeated = z.union([z.string(), z.array(z.string())]).transform((given) => [given].flat());

/** A list in a query, given once with commas between, or several times. */
export function commaList<Item extends string>(item: z.ZodType<Item, string>): z.ZodType<Item[]> {
  return repeated.transform((parts) => parts.flatMap((part) => part.split(','))).pipe(z.array(item));
}

export function someOf<const Choice extends string>(choices: readonly Choice[]): z.ZodOptional<z.ZodType<Choice[]>> {
  return commaList(z.enum(choices))
    .describe(`Some of ${choices.join(', ')}, with commas between.`)
    .optional();
}

/** Labels or attributes to ask for. A value may hold a comma, so each is a parameter of its own. */
export const someEntries = repeated
  .pipe(z.array(z.string().min(1, 'Give KEY or KEY=VALUE')).max(MAX_ENTRIES_ASKED))
  .optional();

export const rerunQuery = z.strictObject({
  rerun: z
    .enum(['all', 'unfinished'])
    .optional()
    .describe("Run all of a batch job's instances again, or those that have not succeeded."),
});

export const showValues = flag.describe("Show secret values. It needs an admin token, or that of the job's team.");

export const submitQuery = rerunQuery.extend({ start: flag.describe('If the spec is unchanged, start the job.') });

export const restartQuery = z.strictObject({ instance: integer(0).optional().describe('Restart only this instance.') });

export const forceQuery = z.strictObject({
  force: flag.describe('Give up the tasks that are out of reach, instead of waiting for them.'),
});

export const drainTerms = z.strictObject({
  deadline: z
    .string(`Give ${A_DEADLINE}`)
    .refine((text) => !Number.isNaN(deadlineMsOf(text)), `Give ${A_DEADLINE}`)
    .optional()
    .describe(`Stop the tasks that are left after this long: ${A_DEADLINE}. By default an earlier one stays.`),
  reason: z.string().max(MAX_REASON_LENGTH).optional().describe('By default an earlier one stays.'),
});

export const hostnames = z.array(z.string().min(1).max(256)).min(1);

const cursor = z.string().max(1024).describe('The `next` of the page before.');
const pageQuery = z.strictObject({ limit: integer(1, MAX_PAGE_ITEMS).default(100), after: cursor.optional() });

export const searchQuery = pageQuery.extend({ search: z.string().max(256).optional().describe('Part of a name.') });

export const jobsQuery = searchQuery.extend({
  label: someEntries.describe('Only jobs that have the label `KEY`, or `KEY=VALUE`. Repeat it to ask for several.'),
  condition: someOf(JOB_CONDITIONS),
  parent: z.string().min(1).max(256).optional().describe('Only the children of this template.'),
  pool: z.string().min(1).max(256).optional().describe('Only jobs in this pool, or in one below it.'),
});

/** For a list whose cursor is a falling number. Clients pass the cursor on as the text that they were given. */
export const newestFirstQuery = pageQuery.extend({
  after: cursor.regex(/^\d{1,16}$/, 'Give a whole number').optional(),
});

export const changeHeaders = z.object({
  'if-match': z.string().max(256).optional().describe("Refuse unless this is the job's ETag."),
  'idempotency-key': z.string().min(1).max(256).optional().describe('The same request and key act only once.'),
});

/** A client gives an object, or the text of a file. The server checks only that bytes came, and parses them just before the handler runs. */
export const jobFile: z.ZodType<JobFile, object | string> = z
  .custom<JobFile>((body) => body instanceof Uint8Array, 'Send the job as the body, in YAML or JSON')
  .meta({ type: 'object', description: 'A job file, in YAML or JSON. Its name may be left out.' });
