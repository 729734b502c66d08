import { asSentence } from '@paceline/text';
import type { FailureRecord } from '../records/stored.js';

const MAX_LISTED = 8;

/** Such as "a, b and c". A long list ends with how many more there are. */
export function listed(items: readonly string[]): string {
  const shown =
    items.length > MAX_LISTED ? [...items.slice(0, MAX_LISTED), `${items.length - MAX_LISTED} more`] : items;
  return [shown.slice(0, -1).join(', '), shown.at(-1)].filter(Boolean).join(' and ');
}

export function describeFailure({ taskId, hostname, reason, message }: FailureRecord): string {
  return `${taskId} on ${hostname}: ${asSentence(message ?? reason ?? 'no reason given')}`;
}
