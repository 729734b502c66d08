// What makes a run fail, however fast it was.
import { formatNumber } from '@paceline/text/numbers';
import type { ApiClient } from './api-client.js';
import type { Books } from './master-protocol.js';

/** `completed` is how many of the `tasks` the books show as done. */
export function faultsIn(books: Books, tasks: number, completed: number): string[] {
  return [
    ...sentencesOf([[tasks - completed, 'Tasks lost: never launched, or not acknowledged to the end']]),
    ...faultsInLaunches({ ...books, strays: books.launched - books.doubles - tasks }),
  ];
}

export function faultsInLaunches(counts: Record<'doubles' | 'strays' | 'overcommits' | 'invalid', number>): string[] {
  return sentencesOf([
    [counts.doubles, 'Instances launched twice'],
    [counts.strays, 'Tasks launched that nobody asked for'],
    [counts.overcommits, 'Launches that took more than was offered'],
    [counts.invalid, 'Tasks that the master refused as invalid'],
  ]);
}

/** An update is stored before it is acknowledged, so the scheduler must already agree with the master. */
export async function faultsInScheduler(api: ApiClient, tasks: number): Promise<string[]> {
  const succeeded = (await api.jobs()).reduce((sum, { counts }) => sum + counts.succeeded, 0);
  if (succeeded === tasks) return [];
  return [`The scheduler counts ${formatNumber(succeeded)} instances as succeeded, not ${formatNumber(tasks)}.`];
}

/** One for each count above 0. */
export function sentencesOf(problems: readonly (readonly [number, string])[]): string[] {
  return problems.filter(([count]) => count > 0).map(([count, what]) => `${what}: ${formatNumber(count)}.`);
}
