// What a firing does, given the children that are under way. It changes nothing.
import type { SchedulePolicy } from '@paceline/jobspec';
import type { Job } from '../../jobs/job.js';
import type { Firing } from '../../records/schedules.js';

const MOST_AT_ONCE = 100;

export type Admission =
  { readonly outcome: 'fired' | 'queued' } | { readonly outcome: 'skipped'; readonly reason: string };

export function admissionOf({ overlap }: SchedulePolicy, underWay: readonly Job[], waiting?: Firing): Admission {
  const [first] = underWay;
  if (!first) return { outcome: 'fired' };
  switch (overlap) {
    case 'skip':
      return { outcome: 'skipped', reason: `${first.name} had not finished` };
    case 'queue':
      return waiting ? { outcome: 'skipped', reason: `${waiting.child} was waiting already` } : { outcome: 'queued' };
    case 'replace':
      return { outcome: 'queued' };
    case 'allow':
      return underWay.length < MOST_AT_ONCE
        ? { outcome: 'fired' }
        : { outcome: 'skipped', reason: `${MOST_AT_ONCE} children had not finished` };
  }
}
