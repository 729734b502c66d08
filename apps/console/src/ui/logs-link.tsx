import type { Query } from '@paceline/api';
import type { VNode } from 'preact';
import { href } from '../data/route.js';
import { useRights } from './rights.js';

/** Absent for a token that may not read those logs. */
export function LogsLink({ job, query, label }: { job: string; query: Query; label: string }): VNode | null {
  if (!useRights().mayReadLogs) return null;
  return (
    <a href={href(['jobs', job, 'logs'], query)} aria-label={label}>
      Logs
    </a>
  );
}
