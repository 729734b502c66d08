// What the API takes and says of pools.
import type { PlacedPool, PoolSpec } from '@paceline/jobspec';
import { z } from 'zod';
import { count, list, named } from './common.js';

const amounts = z.record(z.string(), z.number());

export const pool = named('Pool', {
  name: z.string(),
  parent: z.string().optional(),
  children: count.describe('Only a pool without any takes jobs.'),
  reservation: amounts.describe('By resource, with mem and disk in MiB, as are the other amounts.'),
  limit: amounts.describe('Its own. Those of the pools above it bind it too.'),
  share: z.number(),
  effective: z
    .object({ users: list(z.string()), roles: list(z.string()), maxPriority: count, hostAccess: z.boolean() })
    .describe('Each is that of the nearest pool that has the key, from this one upwards.'),
  used: amounts.describe('By the tasks in it and below it, until they have ended or are given up.'),
  ceiling: amounts.describe('The least of its limit, the limits above it, and what the cluster has.'),
  dominantFraction: z.number().describe("The largest part that it uses of any of the cluster's resources."),
  tasks: count,
  jobs: count.describe('With the finished ones that are still kept.'),
  pendingInstances: count,
  limitedInstances: count.describe("Instances whose next task waits for a pool's limit."),
  spec: z.custom<PoolSpec>().meta({ type: 'object', description: 'The pool as its file gave it.' }),
});
export type PoolView = z.infer<typeof pool>;

export const setPool = pool.extend({ action: z.enum(['create', 'update', 'none']) }).meta({ id: 'SetPool' });
export type SetPool = z.infer<typeof setPool>;

/** As with a job file, a client gives objects or the text of a file, and the server parses the bytes. */
export const poolFile: z.ZodType<readonly PlacedPool[], object | string> = z
  .custom<readonly PlacedPool[]>((body) => body instanceof Uint8Array, 'Send the pool as the body, in YAML or JSON')
  .meta({ type: 'object', description: 'A pool file, in YAML or JSON.' });
