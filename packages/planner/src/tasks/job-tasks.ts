import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import type { Version } from '../jobs/version.js';
import type { PoolTree } from '../pools/pool-tree.js';
import { milliIn, type Pool } from '../pools/pool.js';
import type { JobStatus } from '../records/notices.js';
import { addCount, changeIn, Counted } from './counted.js';
import { InstanceTable } from './instance-table.js';
import type { Assignment, Task } from './task.js';

/** One job's tasks, and their counts. Every count moves with its task, so nothing is ever counted from scratch. */
export class JobTasks {
  readonly job: Job;
  readonly instances: InstanceTable;
  /** Tasks that Mesos holds, and those in doubt that have not been given up. */
  presentCount = 0;
  /** The same tasks, which are those that its pool is charged for. */
  readonly presentByTemplate = new Map<Template, number>();
  stoppingCount = 0;
  /** What its live tasks hold, in thousandths of a cpu. */
  shareMilli = 0;
  /** A version is not forgotten while it has tasks. */
  readonly countsByVersion = new Map<Version, number>();
  readonly lostSightOf = new Set<Task>();
  readonly ofUnknownVersion = new Set<Task>();
  /** Raised whenever a task joins or leaves the endpoints. */
  endpointsRevision = 0;
  readonly #pools: PoolTree;
  #chargedPool: Pool;
  #isChargedAsFirm: boolean;

  constructor(job: Job, pools: PoolTree) {
    this.job = job;
    this.#pools = pools;
    this.#chargedPool = job.pool;
    this.#isChargedAsFirm = !job.policy.preemptible;
    this.instances = new InstanceTable(job);
  }

  get counts(): Readonly<InstanceTable['counts']> {
    return this.instances.counts;
  }

  get status(): JobStatus {
    const { record, outcomes } = this.job;
    if (record.goal === 'delete') return 'deleting';
    if (record.finishedAtMs !== undefined) return outcomes.failed > 0 ? 'failed' : 'succeeded';
    if (record.goal === 'stop') return this.presentCount > 0 ? 'stopping' : 'stopped';
    if (record.awaiting?.what === 'start') return 'pending';
    if (this.job.isTemplate) return 'scheduled';
    if (this.job.awaitsPromotion) return 'canary';
    if (record.rollout?.state === 'rolling') return record.rollout.kind === 'update' ? 'updating' : 'rolling-back';
    return this.counts.running + outcomes.succeeded + outcomes.failed > 0 || this.job.instanceCount === 0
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

  usedMilliOf(resource: string): number {
    let milli = 0;
    for (const [{ need }, tasks] of this.presentByTemplate) milli += tasks * milliIn(need, resource);
    return milli;
  }

  /** Call when the job has a new version, which may have moved it or changed whether it is preemptible. */
  followPool(): void {
    const isFirm = !this.job.policy.preemptible;
    if (this.#chargedPool === this.job.pool && this.#isChargedAsFirm === isFirm) return;
    for (const [template, tasks] of this.presentByTemplate) this.#charge(template, -tasks);
    this.#chargedPool = this.job.pool;
    this.#isChargedAsFirm = isFirm;
    for (const [template, tasks] of this.presentByTemplate) this.#charge(template, tasks);
  }

  countTask(task: Task, { template }: Assignment, before: number, after: number): void {
    const changed = before ^ after;
    this.shareMilli += changeIn(Counted.live, before, after) * Math.max(1, template.usage.cpusMilli);
    if (changed & Counted.present) {
      const change = changeIn(Counted.present, before, after);
      this.presentCount += change;
      addCount(this.presentByTemplate, template, change);
      this.#charge(template, change);
    }
    this.stoppingCount += changeIn(Counted.stopping, before, after);
    if (changed & (Counted.serving | Counted.lostSight)) this.endpointsRevision++;
    if (after & Counted.lostSight) this.lostSightOf.add(task);
    else if (before & Counted.lostSight) this.lostSightOf.delete(task);
  }

  #charge({ need }: Template, tasks: number): void {
    this.#pools.charge(this.#chargedPool, need, tasks, this.job.isService, this.#isChargedAsFirm);
  }
}
