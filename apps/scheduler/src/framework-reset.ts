import type { StoredState, TaskRecord, Write } from '@paceline/planner';

/** Forgets the framework's id, and ends every task that it had. */
export function resetWrites({ scheduler, tasks }: Pick<StoredState, 'scheduler' | 'tasks'>): Write[] {
  if (scheduler === undefined) return [endAsLost(tasks)];
  return [endAsLost(tasks), { type: 'scheduler', record: { ...scheduler, frameworkId: undefined } }];
}

function endAsLost(tasks: readonly TaskRecord[]): Write {
  return {
    type: 'statuses',
    runs: tasks.map(({ run }) => run),
    status: {
      state: 'lost',
      mesosState: undefined,
      health: 'unknown',
      reason: undefined,
      message: 'Its framework was reset',
      sinceMs: Date.now(),
      reached: 'master',
      stop: undefined,
      givenUp: false,
      ended: true,
    },
  };
}
