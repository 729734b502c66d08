// Which task's sandbox a view shows. The choice lives in the address.
import type { Query } from '@paceline/api';
import type { Route } from '../../../data/route.js';

export interface TaskChoice {
  readonly instance: number | undefined;
  readonly taskId: string | undefined;
  readonly previous: boolean;
  readonly sidecar: string | undefined;
}

export function choiceOf({ task, instance, previous, sidecar }: Route['query']): TaskChoice {
  return {
    instance: instance && !task ? Number(instance) : undefined,
    taskId: task === '' ? undefined : task,
    previous: previous !== undefined,
    sidecar: sidecar === '' ? undefined : sidecar,
  };
}

/** A task's id is `<job>-<instance>-<run>`, and a sidecar's has `.<number>` after that. */
export function instanceOf(taskId: string): number {
  return Number(taskId.split('-').at(-2));
}

export function mainIdOf(taskId: string): string {
  return taskId.replace(/\.\d+$/, '');
}

/** What to add to the address so that a view stays with the instance that it shows. */
export function placeOf(choice: TaskChoice, shownTaskId: string | undefined): Query {
  return choice.taskId === undefined && shownTaskId !== undefined ? { instance: instanceOf(shownTaskId) } : {};
}
