// An operator's word that tasks which are out of reach should not be waited for.
import { reviewInstance } from '../jobs/instances.js';
import type { Task } from '../model/task.js';
import type { State } from '../state.js';
import { setStatus } from '../tasks/bookkeeping.js';
import { recordFailure } from '../tasks/outcomes.js';
import { stopTask } from '../tasks/stopping.js';

const MESSAGE = 'It was out of reach, and an operator gave it up';

/** Those that are in doubt fail, unless they were to be stopped anyway. They are killed if they return. */
export function giveUpByForce(state: State, tasks: Iterable<Task>): void {
  for (const task of [...tasks]) {
    const { seat, status } = task;
    if (!seat || task.fate !== 'in-doubt') continue;
    state.doubts.forget(task);
    stopTask(state, task, 'given-up');
    if (!status.givenUp) {
      setStatus(state, task, { ...task.status, message: MESSAGE, givenUp: true });
      if (!status.stop || status.stop.cause === 'time-limit') recordFailure(state, task, { isForced: true });
    }
    reviewInstance(state, seat.instance);
  }
}

/** The tasks in doubt that their instances, a stop or a drain still wait for. */
export function awaitedTasks({ doubts }: State, isWanted: (task: Task) => boolean): Task[] {
  return [...doubts.items()].filter(isWanted);
}
