import type { Job } from '../jobs/job.js';
import type { Context } from '../records/context.js';
import type { Task } from '../tasks/task.js';
import type { WorkloadNeeds } from './needs.js';

export function launchTimeoutMsOf({ policy }: Job, { settings }: Context): number {
  // A gang has its startTimeout instead.
  return policy.launchTimeoutMs ?? (policy.gang ? Infinity : settings.launchTimeoutMs);
}

const isLaunching = ({ fate, status }: Task): boolean =>
  fate === 'live' && status.reached !== 'running' && !status.stop;

/** Stops the tasks that have not begun to run in time. It watches whole jobs, so a launch costs no timer. */
export class LaunchTimeouts {
  readonly #needs: WorkloadNeeds;
  /** By job: none of its tasks that have yet to run was launched before this time. */
  readonly #earliestMs = new Map<Job, number>();

  constructor(needs: WorkloadNeeds) {
    this.#needs = needs;
  }

  /** Call in the turn in which a task of the job is placed or loaded. */
  watch(job: Job): void {
    const { context, controls } = this.#needs;
    if (this.#earliestMs.has(job) || !this.#mayBeLaunching(job)) return;
    this.#earliestMs.set(job, controls.subscription ? context.nowMs : -Infinity);
  }

  stopOverdue(): void {
    const { context, controls, tasks } = this.#needs;
    // What the store says of a task may be behind, until Mesos has spoken of it in this subscription.
    if (!controls.subscription || !controls.mayKill || tasks.unheardCount > 0) return;
    let budget = context.settings.instancesPerTurn;
    for (const [job, earliestMs] of this.#earliestMs) {
      const overdueUpToMs = context.nowMs - launchTimeoutMsOf(job, context);
      if (!this.#mayBeLaunching(job)) this.#earliestMs.delete(job);
      else if (earliestMs < overdueUpToMs && !job.isSweeping) budget = this.#stopUpTo(job, overdueUpToMs, budget);
    }
  }

  #mayBeLaunching(job: Job): boolean {
    const { tasks, replacements } = this.#needs;
    return tasks.of(job).counts.starting > 0 || (job.isService && replacements.of(job).surging.size > 0);
  }

  /** Returns what is left of the budget. */
  #stopUpTo(job: Job, overdueUpToMs: number, budget: number): number {
    const { context, tasks } = this.#needs;
    let [left, earliestMs] = [budget, context.nowMs];
    for (const task of tasks.of(job).tasks()) {
      if (!isLaunching(task)) continue;
      const isDue = task.launchedAtMs < overdueUpToMs && task.isKillable && !tasks.reconciler.awaits(task.taskId);
      if (isDue && left-- > 0) tasks.stop(task, 'launch-timeout');
      else earliestMs = Math.min(earliestMs, task.launchedAtMs);
    }
    this.#earliestMs.set(job, earliestMs);
    return left;
  }
}
