import type { LOG_ROUTES, Page } from '@paceline/api';
import type { LogEntry } from '@paceline/planner';
import type { EntryOf, LogQuery } from '@paceline/store';
import { timeText } from '@paceline/text';
import type { ApiContext } from '../../context.js';
import type { Handlers, ReadRights } from '../rights.js';

interface Context {
  readonly store: Pick<ApiContext['store'], 'listLog'>;
}

type Shown<Entry> = Omit<Entry, 'kind' | 'atMs'> & { readonly at: string };

export const logHandlers = (context: Context): Handlers<typeof LOG_ROUTES> => ({
  listAudit: ({ query }, rights) => pageOf(context, rights, { ...query, kind: 'audit', within: rights.caller.pools }),
  listPreemptions: ({ query }, rights) => pageOf(context, rights, { ...query, kind: 'preemption' }),
});

async function pageOf<Kind extends LogEntry['kind']>(
  { store }: Context,
  { read }: ReadRights,
  { limit, after, ...filter }: LogQuery<Kind> & { readonly after?: string | undefined },
): Promise<Page<Shown<EntryOf<Kind>>>> {
  // The page must hold every change that has been made so far.
  await read(() => undefined);
  const beforeId = after === undefined ? undefined : Number(after);
  // One more than the page, to learn whether another follows.
  const entries = await store.listLog({ ...filter, beforeId, limit: limit + 1 });
  const items = entries.slice(0, limit).map(shown);
  return { items, next: entries.length > limit ? String(entries[limit - 1]?.id) : undefined };
}

function shown<Entry extends LogEntry>({ kind: _kind, atMs, ...rest }: Entry): Shown<Entry> {
  return { at: timeText(atMs), ...rest };
}
