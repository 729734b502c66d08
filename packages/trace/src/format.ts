// A trace is gzipped JSON Lines: a header, then events in order of time. docs/traces.md describes each.
import { z } from 'zod';

export const TRACE_FORMAT = 'paceline-trace';
/** Version 1 lacks only `rerun`, so it is read as it is. */
export const TRACE_VERSION = 2;
export const MAX_INSTANCES = 1_000_000;

const amount = z.number().min(0);
const whole = z.int().min(0);
const instances = z.array(whole.max(MAX_INSTANCES));
const scalars = z.record(z.string(), amount);
const port = whole.max(65_535);

/** What scheduling depends on. It has no place for a command, an image, a label or an environment. */
const jobShape = z.object({
  name: z.string(),
  kind: z.enum(['batch', 'service']),
  instances: whole.max(MAX_INSTANCES),
  resources: scalars,
  /** One for each port: its number, or 0 for any. */
  ports: z.array(port).optional(),
  constraints: z.array(z.array(z.union([z.string(), z.number()]))).optional(),
  priority: z.number().optional(),
  placement: z.enum(['pack', 'spread']).optional(),
  retries: whole.optional(),
  backoff: z.object({ initialMs: amount, factor: amount, maxMs: amount }).optional(),
  update: z.object({ maxSurge: whole, maxUnavailable: whole.optional(), minReadyMs: amount }).optional(),
  killDelayMs: amount.optional(),
  replaceUnreachableAfterMs: z.union([amount, z.literal('never')]).optional(),
  /** Changes when the job's tasks do, in whatever way. */
  revision: whole.optional(),
});

const agentEvent = z.object({
  ms: amount,
  type: z.literal('agent'),
  agent: whole,
  hostname: z.string(),
  resources: scalars,
  ports: z.array(z.tuple([port, port]).readonly()).readonly(),
  attributes: z.record(z.string(), z.string()),
});

const outcome = z.enum(['finished', 'failed', 'killed', 'lost', 'dropped']);
const endReason = z.enum(['closed', 'size-cap', 'slow-disk']);

export const traceEvent = z.discriminatedUnion('type', [
  agentEvent,
  z.object({ ms: amount, type: z.literal('agent-left'), agent: whole }),
  z.object({
    ms: amount,
    type: z.literal('offers'),
    agents: z.array(whole),
    cpus: z.array(amount),
    mem: z.array(amount),
  }),
  z.object({ ms: amount, type: z.literal('rescinds'), agents: z.array(whole) }),
  z.object({
    ms: amount,
    type: z.literal('submit'),
    job: whole,
    shape: jobShape,
    rerun: z.literal('unfinished').optional(),
  }),
  z.object({ ms: amount, type: z.literal('scale'), job: whole, instances: whole.max(MAX_INSTANCES) }),
  z.object({ ms: amount, type: z.enum(['stop', 'start', 'delete']), job: whole }),
  z.object({ ms: amount, type: z.literal('launched'), job: whole, instances }),
  z
    .object({ ms: amount, type: z.literal('ended'), job: whole, outcome, instances, ranMs: z.array(amount) })
    .refine((event) => event.instances.length === event.ranMs.length, 'instances and ranMs differ in length'),
  z.object({ ms: amount, type: z.literal('end'), reason: endReason }),
]);

export type TraceEvent = z.infer<typeof traceEvent>;
export type AgentEvent = z.infer<typeof agentEvent>;
export type JobShape = z.infer<typeof jobShape>;
export type Outcome = z.infer<typeof outcome>;
export type EndReason = z.infer<typeof endReason>;
