// The `schedule` of a batch job.
import { z } from 'zod';
import { MAX_TEMPLATE_NAME_LENGTH } from '../limits.js';
import type { Path } from '../problems.js';
import { findPatternFault } from '../schedule/pattern.js';
import { isTimeZone } from '../schedule/zone.js';
import { durationMs } from '../units.js';
import { section, shown, type Resolved, type ValueOf } from './key.js';
import { positiveDuration, wholeNumber } from './values.js';

const MAX_PATTERN_LENGTH = 512;

const cron = z
  .string('must be a cron pattern in quotes, such as "30 2 * * *"')
  .max(MAX_PATTERN_LENGTH, { error: `must be at most ${MAX_PATTERN_LENGTH} characters`, abort: true })
  .superRefine((text, context) => {
    const message = findPatternFault(text);
    if (message !== undefined) context.addIssue({ code: 'custom', message });
  });

const NEEDS_MOMENT = 'must be a date or a time, such as 2027-01-31, 2027-01-31T02:30 or 2027-01-31T02:30:00Z';
const moment = z
  .string(NEEDS_MOMENT)
  .regex(/^\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?$/, { abort: true })
  // `Date` takes 30 February for a day in March.
  .refine(
    (text) => !isNaN(Date.parse(text)) && new Date(text.slice(0, 10)).getUTCDate() === Number(text.slice(8, 10)),
    NEEDS_MOMENT,
  );

const NEEDS_ZONE = 'must be the IANA name of a time zone, such as Europe/Berlin or UTC';

export const schedule = section({
  cron: shown(cron, 'Fire at the times that these five fields match, or that `@daily` and the like stand for.'),
  every: shown(positiveDuration, 'Fire at this interval, which is `1m` or more.'),
  on: shown(
    z.enum(['trigger', 'after']),
    'Fire only by `paceline trigger`, or whenever the jobs in `after` have run anew.',
  ),
  start: shown(moment, 'The first time of `every`, or the earliest of `cron`. Without an offset it is in `timeZone`.', {
    absent: 'when the schedule is set, plus one interval of `every`',
  }),
  timeZone: shown(z.string(NEEDS_ZONE).refine(isTimeZone, NEEDS_ZONE), 'The IANA name of the zone of its times.', {
    default: 'UTC',
  }),
  overlap: shown(
    z.enum(['skip', 'queue', 'replace', 'allow']),
    'What a firing does while an earlier child is unfinished: `skip`, `queue`, `replace` or `allow`.',
    { default: 'skip' },
  ),
  catchUp: shown(
    z.enum(['latest', 'all']),
    'Which of the times that fell into an outage fire: the `latest`, or `all`.',
    {
      default: 'latest',
    },
  ),
  deadline: shown(positiveDuration, 'After an outage, times that are older than this are missed.', { default: '1h' }),
  keep: shown(wholeNumber(0, 1000), 'How many finished children stay, up to 1000.', { default: 20 }),
});

type Schedule = ValueOf<typeof schedule>;
export type SchedulePolicy = Resolved<typeof schedule.keys>;

export function checkSchedule(
  { name = '', schedule }: { readonly name?: string; readonly schedule?: Schedule },
  report: (path: Path, text: string) => void,
): void {
  if (!schedule) return;
  const [first, second] = (['cron', 'every', 'on'] as const).filter((key) => schedule[key] !== undefined);
  if (!first) report(['schedule'], 'needs one of cron, every and on');
  else if (second) report(['schedule', second], `cannot be given with ${first}: keep one`);
  else if (first === 'on' && schedule.start) report(['schedule', 'start'], 'is only for cron and every');
  const everyMs = durationMs(schedule.every ?? '1m');
  if (everyMs < 60_000) report(['schedule', 'every'], 'must be at least 1m');
  else if (everyMs % 1000 > 0) report(['schedule', 'every'], 'must be a whole number of seconds');
  if (name.length > MAX_TEMPLATE_NAME_LENGTH) {
    report(
      ['name'],
      `must be at most ${MAX_TEMPLATE_NAME_LENGTH} characters in a job with a schedule, since each child adds to it`,
    );
  }
}

/** That time is the same for all of a job's tasks, so the builder gets it as a plain variable. */
export function withoutScheduledTime<Value extends string>(
  launchEnv: Readonly<Record<string, Value | 'scheduledTime'>>,
): Record<string, Value> {
  const others = Object.entries(launchEnv).filter((entry): entry is [string, Value] => entry[1] !== 'scheduledTime');
  return Object.fromEntries(others);
}
