// What the API takes and says of persistent volumes.
import { z } from 'zod';
import { count, named, time } from './common.js';
import { flag, searchQuery } from './requests.js';

export const volume = named('Volume', {
  id: z.string().describe("Mesos' persistence id. It is never used twice."),
  job: z.string().describe('The job that it was made for, which may have been deleted.'),
  instance: count,
  name: z.string().describe('As in the job file.'),
  state: z
    .enum(['creating', 'attached', 'detached', 'destroying', 'orphaned'])
    .describe('A `detached` volume waits for its instance to return. An `orphaned` one has no record in the store.'),
  pool: z.string().optional().describe('An orphaned volume has none.'),
  role: z.string(),
  type: z.enum(['root', 'path', 'mount']),
  sizeMiB: z.number().describe('A `mount` disk counts whole.'),
  agentId: z.string(),
  hostname: z.string(),
  taskId: z.string().optional().describe('The task that has it, or may still have it.'),
  createdAt: time.optional(),
  detail: z.string().optional().describe('What it waits for, if anything.'),
});
export type VolumeView = z.infer<typeof volume>;

export const volumesQuery = searchQuery.extend({
  job: z.string().min(1).max(256).optional().describe('Only the volumes of this job, even if it has been deleted.'),
});

export const destroyVolumeQuery = z.strictObject({
  forget: flag.describe('Erase nothing. Drop the record and any task in doubt, so that the instance starts afresh.'),
});
