// Finds why each failed instance of an execution failed, from the last of its tasks that the history has.
import { hash } from 'node:crypto';
import type { FailedInstancesView } from '@paceline/api';
import { causeInWords, type FailedInstances, type TaskRecord } from '@paceline/planner';
import type { ApiContext } from '../context.js';

type Cause = FailedInstancesView['causes'][number];

export interface Survey {
  readonly causes: readonly Cause[];
  /** By instance: one more than the place of its cause in `causes`, or 0 if it has not failed. */
  readonly causeNumbers: Uint8Array;
  /** By instance: the run of its last task, or 0 if the history has none. */
  readonly runs: Float64Array;
}

/** Reading this many holds the event loop for a few milliseconds. */
const TASKS_PER_READ = 5000;
const MAX_CAUSES = 50;
const MAX_CAUSE_LENGTH = 300;
const STATES = ['failed', 'killed', 'lost', 'unreachable'] as const;
/** A word with a digit is a size, a time, an id or a host, and differs between tasks that failed alike. An exit status does not. */
const PARTICULAR = /(?<!status |code |signal )(?<!\S)\S*\d\S*/g;

export async function surveyFailures(store: ApiContext['store'], failures: FailedInstances): Promise<Survey> {
  const { jobId, execution, failed, belowRun } = failures;
  // Each starts in the first cause, and leaves it when its task is found.
  const causeNumbers = failures.flags();
  const runs = new Float64Array(causeNumbers.length);
  const pruned = { id: 'pruned', cause: 'Not known, since the history no longer has its tasks', instances: failed };
  const others = { id: 'others', cause: 'Other causes', instances: 0 };
  const causes: Cause[] = [pruned, others];
  const byPattern = new Map<string, Cause>();

  function causeOf(text: string, hostname: string): Cause {
    const pattern = text.replaceAll(hostname, '0').replace(PARTICULAR, '#');
    const known = byPattern.get(pattern);
    if (known) return known;
    if (byPattern.size === MAX_CAUSES) return others;
    const cause = { id: hash('sha256', pattern).slice(0, 12), cause: text, instances: 0 };
    byPattern.set(pattern, cause);
    causes.push(cause);
    return cause;
  }

  for (let beforeRun = belowRun; pruned.instances > 0;) {
    const tasks = await store.listTasks({ jobId, states: STATES, beforeRun, limit: TASKS_PER_READ });
    let last: { status: TaskRecord['status']; cause: Cause } | undefined;
    for (const { instance, run, status, hostname, execution: own } of tasks) {
      if (own !== execution || !causeNumbers[instance] || runs[instance]) continue;
      // Tasks that ended alike share their status.
      if (last?.status !== status) last = { status, cause: causeOf(textOf(status), hostname) };
      causeNumbers[instance] = causes.indexOf(last.cause) + 1;
      runs[instance] = run;
      last.cause.instances++;
      pruned.instances--;
    }
    const oldest = tasks[TASKS_PER_READ - 1];
    if (!oldest || oldest.execution < execution) break;
    beforeRun = oldest.run;
  }
  return { causes, causeNumbers, runs };
}

function textOf(status: TaskRecord['status']): string {
  const text = causeInWords(status) ?? status.message?.trim().split('\n', 1)[0]?.slice(0, MAX_CAUSE_LENGTH);
  return text === undefined || text === '' ? (status.reason ?? 'No reason was given') : text;
}
