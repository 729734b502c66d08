// What the API takes and says of the audit trail and of preemptions.
import { z } from 'zod';
import { count, list, named, time } from './common.js';
import { newestFirstQuery } from './requests.js';

const name = z.string().min(1).max(256);

export const auditQuery = newestFirstQuery.extend({
  job: name.optional().describe('Only those of the job with this name, even if it has been deleted.'),
  pool: name.optional().describe('Only those of this pool, or of one below it.'),
  actor: name.optional().describe('Only those of the caller with this name.'),
});

export const auditRecord = named('AuditRecord', {
  id: count.describe('A later record has a higher one.'),
  at: time,
  actor: z.string().describe("The name of the caller's token, or of the local user."),
  address: z.string().describe('Where the connection came from.'),
  action: z.string().describe('The kind of object and what was done to it, such as `job.scale`.'),
  object: z.string().describe('The name of what was changed, such as a job, a pool or a host.'),
  version: count.optional().describe("The object's version after the change, if it has versions."),
  detail: z.string().optional().describe('A few words for people, such as `from 2 to 5 instances`.'),
  job: z.string().optional(),
  pools: list(z.string()).describe('Moving a job concerns two, and a change to the whole cluster concerns none.'),
});
export type AuditRecord = z.infer<typeof auditRecord>;

export const preemptionsQuery = newestFirstQuery.extend({
  job: name.optional().describe('Only those in which this job asked for room or was a victim.'),
  pool: name.optional().describe('Only those that touch this pool, or one below it.'),
});

export const preemption = named('Preemption', {
  id: count.describe('A later preemption has a higher one.'),
  at: time,
  job: z.string().describe('The job that asked for room.'),
  instance: count,
  pool: z.string(),
  agentId: z.string(),
  hostname: z.string(),
  reason: z.enum(['priority', 'reclaim']),
  victims: list(z.object({ taskId: z.string(), job: z.string(), pool: z.string() })),
  outcome: z
    .enum(['placed', 'placed-elsewhere', 'withdrawn', 'lost'])
    .optional()
    .describe('Absent while the instance waits for the room.'),
});
export type PreemptionView = z.infer<typeof preemption>;
