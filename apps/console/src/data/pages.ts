import type { Answer, ApiRequest, Page, RouteName } from '@paceline/api';
import { useContext } from 'preact/hooks';
import { COSTLY, usePoll, type Polled } from './poll.js';
import { decoded, PAGE_KEY, RouteContext, turnPage } from './route.js';

export interface Pages<Item> extends Polled<Page<Item>> {
  /** How many items lie before this page. */
  readonly skipped: number;
  readonly goBack: (() => void) | undefined;
  readonly goOn: (() => void) | undefined;
}

type ListName = { [Name in RouteName]: Answer<Name> extends Page<unknown> ? Name : never }[RouteName];

/**
 * One live page of a list. Only that page is ever fetched or drawn, whatever the list's length. The address holds the
 * cursors that lead to it. A second list in one view needs a `name`, to keep its cursors apart.
 */
export function usePages<Name extends ListName>(
  route: Name,
  request: ApiRequest<Name> & { query?: object },
  limit = 50,
  name?: string,
): Pages<Answer<Name>['items'][number]> {
  const key = name === undefined ? PAGE_KEY : `${PAGE_KEY}-${name}`;
  const trail = useContext(RouteContext).query[key]?.split(' ').map(decoded) ?? [];
  const polled = usePoll(route, { ...request, query: { ...request.query, limit, after: trail.at(-1) } }, COSTLY);
  const goTo = (to: readonly string[]) => () => turnPage(key, to.map(encodeURIComponent).join(' '));
  const next = polled.data?.next;
  return {
    ...polled,
    skipped: trail.length * limit,
    goBack: trail.length === 0 ? undefined : goTo(trail.slice(0, -1)),
    goOn: next === undefined ? undefined : goTo([...trail, next]),
  };
}
