import { z } from 'zod';
import type { ListBody } from './index.js';

export const count = z.number().meta({ type: 'integer' });
export const time = z.string().meta({ format: 'date-time' });

export function list<Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> {
  return z.array(item).readonly();
}

export function page<Item>(item: z.ZodType<Item>): z.ZodType<ListBody<Item>> {
  return z.object({ items: list(item), total: count.optional(), next: z.string().optional() });
}

const problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: count,
    code: z.string().describe('Stable, unlike the detail.'),
    detail: z.string(),
    problems: list(
      z.looseObject({
        message: z.string(),
        path: z.string().optional(),
        line: count.optional(),
        column: count.optional(),
      }),
    ).optional(),
  })
  .meta({ id: 'Problem' });

/** An answer that is not JSON. */
export function document(contentType: string, description: string): object {
  return { description, content: { [contentType]: { schema: z.string() } } };
}

/** Any route may answer with a problem document. */
export const PROBLEMS = {
  default: { description: 'A problem (RFC 9457).', content: { 'application/problem+json': { schema: problem } } },
};
