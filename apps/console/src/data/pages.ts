import { useState } from 'preact/hooks';
import { withQuery, type ListBody, type Query } from './api.js';
import { usePoll, type Polled } from './poll.js';

export interface Pages<Item> extends Polled<ListBody<Item>> {
  /** How many items lie before this page. */
  readonly skipped: number;
  readonly goBack: (() => void) | undefined;
  readonly goOn: (() => void) | undefined;
}

/** A filter can make the server scan a huge list. One tab keeps it at that for about a tenth of the time. */
const REST_FACTOR = 9;

/** One live page of a list. Only that page is ever fetched or drawn, whatever the list's length. */
export function usePages<Item>(path: string, query: Query = {}, limit = 50): Pages<Item> {
  const list = withQuery(path, query);
  const [place, setPlace] = useState<{ list: string; cursors: readonly string[] }>({ list, cursors: [] });
  const cursors = place.list === list ? place.cursors : [];
  const polled = usePoll<ListBody<Item>>(withQuery(path, { ...query, limit, after: cursors.at(-1) }), REST_FACTOR);
  const next = polled.data?.next;
  return {
    ...polled,
    skipped: cursors.length * limit,
    goBack: cursors.length === 0 ? undefined : () => setPlace({ list, cursors: cursors.slice(0, -1) }),
    // Until the new page arrives, `next` is still the cursor that led to it.
    goOn:
      next === undefined
        ? undefined
        : () => setPlace({ list, cursors: next === cursors.at(-1) ? cursors : [...cursors, next] }),
  };
}
