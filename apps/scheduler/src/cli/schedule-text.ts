// A job's schedule, as `status` shows it.
import { firingOutcomeText, firingTimeText, firingTotalsText, scheduleText, type JobView } from '@paceline/api';
import { section, table } from './format.js';

export function scheduleFields(job: JobView): Record<string, string | undefined> {
  const { schedule, parent } = job;
  if (!schedule) return { Parent: parent };
  const { overlap, waiting } = schedule;
  return {
    Schedule: scheduleText(job),
    Overlap: overlap,
    Firings: firingTotalsText(schedule),
    Waiting: waiting?.child,
  };
}

export function firingLines({ schedule }: JobView): string[] {
  if (!schedule) return [];
  const past = table(schedule.past, [
    ['TIME', ({ at }) => firingTimeText(at)],
    ['OUTCOME', firingOutcomeText],
    ['CHILD', ({ child }) => child],
    ['RESULT', ({ status, reason }) => status ?? reason],
  ]);
  return [
    ...section('Next firings', schedule.next.map(firingTimeText)),
    ...section('Past firings', schedule.past.length > 0 ? past : []),
  ];
}
