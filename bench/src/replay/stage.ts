// The master's side of a replay: it gives each task its part, and keeps count of what the tasks do.
import type { Behaviour } from '@paceline/fake-master';
import { parseTaskId } from '@paceline/taskbuilder';
import { noCounts } from './counts.js';
import type { ReplayedJob } from './replayed-job.js';
import type { Act } from './script.js';

const UNTIL_KILLED: Behaviour = { durationMs: Infinity };

interface LiveTask {
  readonly job: ReplayedJob;
  readonly instance: number;
  readonly act: Act | undefined;
}

export class Stage {
  readonly jobs = new Map<string, ReplayedJob>();
  readonly actual = noCounts();
  /** Live tasks that will end by themselves. */
  timedTasks = 0;
  /** When a task was last launched or ended. */
  changedAtMs = 0;
  /** Called after each launch and each end. */
  onChange: ((job: ReplayedJob) => void) | undefined;
  /** Tasks of no job that was submitted. */
  strays = 0;
  /** A task went down with its agent, and its job may launch another. */
  hasLostReplaceable = false;
  readonly #speed: number;
  readonly #live = new Map<string, LiveTask>();

  constructor(speed: number) {
    this.#speed = speed;
  }

  get liveTasks(): number {
    return this.#live.size;
  }

  noteLaunch(taskId: string): Behaviour {
    const id = parseTaskId(taskId);
    const job = id && this.jobs.get(id.job);
    if (!job) {
      this.strays++;
      return UNTIL_KILLED;
    }
    this.changedAtMs = performance.now();
    const act = job.noteLaunch(id.instance, this.changedAtMs);
    this.#live.set(taskId, { job, instance: id.instance, act });
    this.actual.launched++;
    if (act) this.timedTasks++;
    this.onChange?.(job);
    if (!act) return UNTIL_KILLED;
    // A task that was lost in the trace fails here instead, since its agent in the replay may never leave.
    return { durationMs: act.ranMs / this.#speed, outcome: act.outcome === 'finished' ? 'finished' : 'failed' };
  }

  noteEnd(taskId: string, state: string): void {
    const task = this.#live.get(taskId);
    if (!task) return;
    const outcome = outcomeOf(state, task.act);
    this.#live.delete(taskId);
    this.changedAtMs = performance.now();
    this.actual[outcome]++;
    const { kind, retries = 0 } = task.job.shape;
    if (outcome === 'lost' && (kind === 'service' || retries > 0)) this.hasLostReplaceable = true;
    if (task.act) this.timedTasks--;
    task.job.noteEnd(task.instance, outcome, task.act !== undefined, this.changedAtMs);
    this.onChange?.(task.job);
  }
}

function outcomeOf(state: string, act: Act | undefined): Act['outcome'] {
  if (state === 'TASK_FINISHED') return 'finished';
  if (state === 'TASK_KILLED') return 'killed';
  return state === 'TASK_FAILED' && act?.outcome !== 'lost' ? 'failed' : 'lost';
}
