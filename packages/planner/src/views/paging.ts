import type { Page } from '@paceline/api';
import type { SearchRequest } from './types.js';

/** `keys` are sorted. Only the items of the page are made. */
export function pageOf<Item>(
  keys: readonly string[],
  { limit, after }: SearchRequest,
  itemOf: (key: string) => Item,
): Page<Item> {
  const start = after === undefined ? 0 : keys.findIndex((key) => key > after);
  const shown = start < 0 ? [] : keys.slice(start, start + limit);
  const hasMore = start >= 0 && start + limit < keys.length;
  return { items: shown.map(itemOf), total: keys.length, next: hasMore ? shown.at(-1) : undefined };
}
