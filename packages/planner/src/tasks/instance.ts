import type { Job } from '../jobs/job.js';
import type { Task } from './task.js';

export const NO_TASKS: readonly Task[] = [];

export type Phase = 'starting' | 'running' | 'stopping' | 'unreachable';

/** An instance with tasks, or with failures to remember. The others are only numbers in ranges. */
export class Instance {
  readonly job: Job;
  readonly number: number;
  tasks = NO_TASKS;
  /** Since when a replacement is wanted, or on its way, while the outdated task still runs. */
  surgingSinceMs: number | undefined = undefined;
  /** Something has happened to it that its workload has yet to see. */
  isDirty = false;
  // How its job counts it now.
  phase: Phase | undefined = undefined;
  isReady = false;
  isHealthy = false;

  constructor(job: Job, number: number) {
    this.job = job;
    this.number = number;
  }

  get isSurging(): boolean {
    return this.surgingSinceMs !== undefined;
  }
}
