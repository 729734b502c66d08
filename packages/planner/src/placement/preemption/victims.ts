// Which tasks may be victims, and how many. Every such rule is here, and `grounds.ts` says who may take them.
import type { Job } from '../../jobs/job.js';
import type { Context } from '../../records/context.js';
import type { TaskTable } from '../../tasks/task-table.js';
import type { Task } from '../../tasks/task.js';

export interface VictimNeeds {
  readonly context: Context;
  readonly tasks: TaskTable;
  readonly replacements: { of(job: Job): { readonly available: { readonly size: number } } };
}

/** A task that has not ended this long after its KILL is not worth waiting for. */
const LEAVING_PATIENCE_MS = 60_000;

export function hasPreemptibleTasks(job: Job, { tasks }: VictimNeeds): boolean {
  return job.policy.preemptible && tasks.of(job).counts.running > 0;
}

export function mayBeVictim({ assignment, status, isKept, instance }: Task, nowMs: number): boolean {
  const job = assignment?.job;
  if (!job?.policy.preemptible || job.isSweeping || status.state !== 'running' || !isKept) return false;
  // A change of health also moves `sinceMs`, which errs on the task's side.
  return nowMs >= (status.runningSinceMs ?? status.sinceMs) + job.policy.disruption.minRuntimeMs && job.wants(instance);
}

/** The tasks that go with a victim, itself among them. A gang is a victim only whole. */
export function fallingWith(victim: Task, { tasks }: VictimNeeds): Task[] {
  const job = victim.assignment?.job;
  return job?.policy.gang ? [...tasks.of(job).tasks()].filter(({ isKept }) => isKept) : [victim];
}

/** Instances that should be up and are not, for any cause. */
export function countDown(job: Job, { tasks, replacements }: VictimNeeds): number {
  const { spec, outcomes, policy } = job;
  if (job.isService) return job.instanceCount - replacements.of(job).available.size;
  const wanted = Math.min(spec.instances - outcomes.succeeded - outcomes.failed, policy.maxRunning ?? Infinity);
  return Math.max(0, wanted - tasks.of(job).counts.running);
}

/** How many more of the job's tasks may be victims now. */
export function disruptionBudgetOf(job: Job, needs: VictimNeeds): number {
  return Math.max(0, job.policy.disruption.maxUnavailable - countDown(job, needs));
}

/** Whether its room is about to come free without a further victim. */
export function isLeaving({ fate, status: { stop }, assignment }: Task, nowMs: number): boolean {
  if (fate !== 'live' || !stop) return false;
  // A victim's room is spoken for, so its whole grace period is waited out.
  const graceMs = stop.cause === 'preempted' ? assignment?.template.outline.killGracePeriodMs : undefined;
  return nowMs < stop.killAtMs + (typeof graceMs === 'number' ? graceMs : 0) + LEAVING_PATIENCE_MS;
}
