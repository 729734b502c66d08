import type { JobView } from '@paceline/api';
import type { VNode } from 'preact';
import { Notice } from '../../ui/parts.js';

const WORDS: Readonly<Record<NonNullable<JobView['gang']>['state'], string>> = {
  waiting: 'This gang waits for room for all its members.',
  parked: 'This gang is too large for the cluster.',
  starting: 'The members of this gang are starting.',
  running: 'This gang runs as a whole.',
  ending: 'The members of this gang are being stopped.',
  idle: 'No member of this gang runs.',
};

export function Gang({ job: { gang } }: { job: JobView }): VNode | null {
  if (!gang) return null;
  return (
    <Notice tone={gang.state === 'parked' ? 'warn' : 'good'}>
      {WORDS[gang.state]} {gang.attempt > 0 && `Its latest attempt is number ${gang.attempt}.`}
    </Notice>
  );
}
