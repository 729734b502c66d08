import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import type { JobStatus } from '../records/notices.js';
import { changeIn, Counted } from './counted.js';
import { InstanceTable } from './instance-table.js';
import type { Assignment, Task } from './task.js';

/** One job's tasks, and their counts. Every count moves with its task, so nothing is ever counted from scratch. */
export class JobTasks {
  readonly job: Job;
  readonly instances: InstanceTable;
  /** Tasks that Mesos holds, and those in doubt that have not been given up. */
  presentCount = 0;
  stoppingCount = 0;
  /** What its live tasks hold, in thousandths of a cpu. */
  shareMilli = 0;
  /** A version is not forgotten while it has tasks. */
  readonly countsByVersion = new Map<Version, number>();
  readonly lostSightOf = new Set<Task>();
  readonly ofUnknownVersion = new Set<Task>();
  /** Raised whenever a task joins or leaves the endpoints. */
  endpointsRevision = 0;

  constructor(job: Job) {
    this.job = job;
    this.instances = new InstanceTable(job);
  }

  get counts(): Readonly<InstanceTable['counts']> {
    return this.instances.counts;
  }

  get status(): JobStatus {
    const { record, outcomes, spec } = this.job;
    if (record.goal === 'delete') return 'deleting';
    if (record.finishedAtMs !== undefined) return outcomes.failed > 0 ? 'failed' : 'succeeded';
    if (record.goal === 'stop') return this.presentCount > 0 ? 'stopping' : 'stopped';
    if (record.rollout?.state === 'rolling') return record.rollout.kind === 'update' ? 'updating' : 'rolling-back';
    return this.counts.running + outcomes.succeeded + outcomes.failed > 0 || spec.instances === 0
      ? 'running'
      : 'pending';
  }

  /** Tasks that were adopted after a restore run on until somebody says what the job should run. */
  get hasUnknownTasksToReplace(): boolean {
    for (const task of this.ofUnknownVersion) if (!task.status.stop && !task.isOfOldVersionIn(this.job)) return true;
    return false;
  }

  tasks(): Generator<Task> {
    return this.instances.tasks();
  }

  countTask(task: Task, { template }: Assignment, before: number, after: number): void {
    const changed = before ^ after;
    this.shareMilli += changeIn(Counted.live, before, after) * Math.max(1, template.usage.cpusMilli);
    this.presentCount += changeIn(Counted.present, before, after);
    this.stoppingCount += changeIn(Counted.stopping, before, after);
    if (changed & (Counted.serving | Counted.lostSight)) this.endpointsRevision++;
    if (after & Counted.lostSight) this.lostSightOf.add(task);
    else if (before & Counted.lostSight) this.lostSightOf.delete(task);
  }
}
