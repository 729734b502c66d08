// Where the log keeps an entry. Each list that shows the entry has a tag, which leads to the ids of that list in order.
// So a page costs the same however long the log is, and however few of its entries the reader may see.
import { hash } from 'node:crypto';
import type { LogEntry } from '@paceline/planner';

/** `tags` is a JSON list, by which the entry's rows in `log_tags` are found again. */
export type LogRow = [id: number, storedAtMs: number, tags: string, body: string];

/** What a list is narrowed to, beside a pool. */
export interface Subject {
  readonly job?: string | undefined;
  readonly actor?: string | undefined;
}

export const FIRST_FORMAT_WITH_LOG = 2;

/** 96 bits, so that nobody can find a name whose tag is that of another team's list. */
const TAG_CHARACTERS = 16;

export function toLogRow(entry: LogEntry, storedAtMs = entry.atMs): LogRow {
  if (!Number.isSafeInteger(entry.id)) throw new Error('an entry of the log has no id');
  const { pools, subjects } = concernsOf(entry);
  const scopes = [undefined, ...new Set(pools.flatMap(withAncestors))];
  const tags = scopes.flatMap((pool) => [{}, ...subjects].map((subject) => tagOf(entry.kind, pool, subject)));
  return [entry.id, Math.floor(storedAtMs), JSON.stringify([...new Set(tags)]), JSON.stringify(entry)];
}

/** Names a list. It is a hash, since a name may be too long for an index, or hold what a database refuses. */
export function tagOf(kind: LogEntry['kind'], pool: string | undefined, { job, actor }: Subject): string {
  const list = JSON.stringify([kind, pool, job, actor]);
  return hash('sha256', list, 'base64url').slice(0, TAG_CHARACTERS);
}

/** `eng.ml` gives `eng` and `eng.ml`. */
export function withAncestors(pool: string): string[] {
  return pool.split('.').map((_, depth, parts) => parts.slice(0, depth + 1).join('.'));
}

function concernsOf(entry: LogEntry): { pools: readonly string[]; subjects: readonly Subject[] } {
  switch (entry.kind) {
    case 'audit':
      return { pools: entry.pools, subjects: [{ job: entry.job }, { actor: entry.actor }] };
    case 'preemption': {
      const parties = [entry, ...entry.victims];
      const jobs = new Set(parties.map(({ job }) => job));
      return { pools: parties.map(({ pool }) => pool), subjects: Array.from(jobs, (job) => ({ job })) };
    }
    default:
      throw new Error('an entry of the log has an unknown kind');
  }
}
