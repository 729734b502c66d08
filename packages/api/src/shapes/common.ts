import { z } from 'zod';

export const count = z.number().meta({ type: 'integer' });
export const time = z.string().meta({ format: 'date-time' });

/** An object that the OpenAPI document describes once, under this name. */
export function named<Fields extends z.ZodRawShape>(id: string, fields: Fields): z.ZodObject<Fields> {
  return z.object(fields).meta({ id });
}

export function list<Item extends z.ZodType>(item: Item): z.ZodReadonly<z.ZodArray<Item>> {
  return z.array(item).readonly();
}

export interface Page<Item> {
  readonly items: readonly Item[];
  readonly total?: number | undefined;
  /** Pass it as `after` to get the next page. The last page has none. */
  readonly next?: string | undefined;
}

export function page<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: list(item), total: count.optional(), next: z.string().optional() });
}

/** An error of any route, as in RFC 9457. */
export const problem = named('Problem', {
  type: z.string(),
  title: z.string(),
  status: count,
  code: z.string().describe('Stable, unlike the detail.'),
  detail: z.string().describe('The cause and the remedy.'),
  problems: list(
    z.object({
      message: z.string(),
      path: z.string().optional(),
      line: count.optional(),
      column: count.optional(),
    }),
  )
    .optional()
    .describe('The faults in a job file or a pool file.'),
});
export type ProblemBody = z.infer<typeof problem>;
