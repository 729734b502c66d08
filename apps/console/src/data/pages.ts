import type { Answer, ApiRequest, Page, RouteName } from '@paceline/api';
import { useState } from 'preact/hooks';
import { usePoll, type Polled } from './poll.js';

export interface Pages<Item> extends Polled<Page<Item>> {
  /** How many items lie before this page. */
  readonly skipped: number;
  readonly goBack: (() => void) | undefined;
  readonly goOn: (() => void) | undefined;
}

type ListName = { [Name in RouteName]: Answer<Name> extends Page<unknown> ? Name : never }[RouteName];

/** A filter can make the server scan a huge list. One tab keeps it at that for about a tenth of the time. */
const REST_FACTOR = 9;

/** One live page of a list. Only that page is ever fetched or drawn, whatever the list's length. */
export function usePages<Name extends ListName>(
  route: Name,
  request: ApiRequest<Name> & { query?: object },
  limit = 50,
): Pages<Answer<Name>['items'][number]> {
  const list = JSON.stringify([route, request]);
  const [place, setPlace] = useState<{ list: string; cursors: readonly string[] }>({ list, cursors: [] });
  const cursors = place.list === list ? place.cursors : [];
  const polled = usePoll(route, { ...request, query: { ...request.query, limit, after: cursors.at(-1) } }, REST_FACTOR);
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
