// What the API says of schedules. Their times carry the offset of the job's zone.
import { z } from 'zod';
import { count, list, named, time } from './common.js';

export const schedule = named('Schedule', {
  timeZone: z.string(),
  overlap: z.enum(['skip', 'queue', 'replace', 'allow']),
  next: list(time).describe('Up to five. There are none while nothing can fire.'),
  waiting: z.object({ at: time, child: z.string() }).optional().describe('A firing that waits for earlier children.'),
  past: list(
    z.object({
      at: time,
      outcome: z.enum(['fired', 'skipped', 'missed']),
      count: count.describe('How many times in a row, from this one on, had this outcome.'),
      child: z.string().optional(),
      status: z.string().optional().describe("The child's, while it is kept."),
      reason: z.string().optional(),
    }),
  ).describe('The last ten, newest first.'),
  fired: count,
  skipped: count,
  missed: count,
});
export type ScheduleView = z.infer<typeof schedule>;

export const triggered = named('Triggered', {
  job: z.string(),
  child: z.string().describe('The name of the batch job that the firing creates.'),
  queued: z.boolean().describe('The child is created only once the earlier ones have ended.'),
});
export type Triggered = z.infer<typeof triggered>;
