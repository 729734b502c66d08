import type { Page } from '@paceline/api';
import type { Command } from 'commander';
import { parseCount } from '../../common/flags.js';
import { printError } from '../../common/output.js';

export interface PageOptions {
  readonly limit: number;
  readonly after?: string;
}

const PAGE_SIZE = 1000;

export function withPaging(command: Command, defaultLimit: number): Command {
  return command
    .option('--limit <count>', 'show at most this many; 0 shows all', parseCount, defaultLimit)
    .option('--after <cursor>', 'go on from where an earlier list ended');
}

/** Joins pages up to the limit, and says on stderr if there is more. */
export async function fetchList<Item>(
  { limit, after }: PageOptions,
  fetchPage: (page: PageOptions) => Promise<Page<Item>>,
): Promise<Page<Item>> {
  const wanted = limit === 0 ? Infinity : limit;
  const items: Item[] = [];
  let page: Page<Item> = { items, next: after };
  do {
    page = await fetchPage({ limit: Math.min(PAGE_SIZE, wanted - items.length), after: page.next });
    items.push(...page.items);
  } while (page.next !== undefined && items.length < wanted);
  if (page.next !== undefined) {
    printError([
      `Showing ${items.length}, and there are more: add --limit 0 for all, or --after ${page.next} for the next.`,
    ]);
  }
  return { ...page, items };
}
