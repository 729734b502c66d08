import { z } from 'zod';
import { LIMITS } from '../limits.js';

/** Digits only: coercion alone would read "" as 0. */
export function integerParameter(min: number, max = Number.MAX_SAFE_INTEGER): z.ZodType<number> {
  return z.preprocess(
    (text) => (typeof text === 'string' && /^-?\d+$/.test(text) ? Number(text) : text),
    z.int('Give a whole number').min(min).max(max),
  );
}

export const flagParameter = z.stringbool({ truthy: ['true', '1', ''], falsy: ['false', '0'] });

export const jobParams = z.object({ name: z.string().min(1) });

export const pageQuery = z.strictObject({
  limit: integerParameter(1, LIMITS.pageItems).default(100),
  after: z.string().max(1024).optional().describe('The `next` of the page before.'),
});

export const changeHeaders = z.looseObject({
  'if-match': z.string().max(256).optional().describe("Refuse unless this is the job's ETag."),
  'idempotency-key': z.string().min(1).max(256).optional().describe('A repeat with the same key changes nothing.'),
});

export const jobFile = z
  .custom<Uint8Array>((body) => body instanceof Uint8Array, 'Send the job as the body, in YAML or JSON')
  .meta({ type: 'object', description: 'A job file, in YAML or JSON. Its name may be left out.' });
