// What `force` adds to a record.
import { counted } from '@paceline/text';
import type { Owners } from '../../events/owners.js';
import type { Task } from '../../tasks/task.js';

/** How many of these tasks are out of reach and have yet to be given up. */
export function countInDoubt({ tasks }: Owners, isMeant: (task: Task) => boolean): number {
  return [...tasks.inDoubt].filter((task) => task.assignment && !task.status.givenUp && isMeant(task)).length;
}

export function givenUpText(count: number): string | undefined {
  return count > 0 ? `gave up ${counted(count, 'task')}` : undefined;
}
