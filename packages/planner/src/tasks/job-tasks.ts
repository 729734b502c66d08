import type { Job } from '../jobs/job.js';
import type { Version } from '../jobs/version.js';
import type { JobStatus } from '../records/notices.js';
import { changeIn, Counted } from './counted.js';
import type { Instance, Phase } from './instance.js';
import { NumberMap } from './number-map.js';
import type { Assignment, Task } from './task.js';

const PHASE_RANK: Readonly<Record<Phase, number>> = { running: 4, starting: 3, stopping: 2, unreachable: 1 };

function phaseOf({ fate, status }: Task): Phase | undefined {
  if (status.givenUp) return undefined;
  if (fate === 'in-doubt') return 'unreachable';
  if (status.stop || status.state === 'killing') return 'stopping';
  return status.state === 'running' ? 'running' : 'starting';
}

/** One job's tasks, and their counts. Every count moves with its task, so nothing is ever counted from scratch. */
export class JobTasks {
  readonly job: Job;
  readonly instances = new NumberMap<Instance>();
  /** No instance in `instances` has a higher number. */
  highestNumber = -1;
  /** Of open instances. `ready` and `healthy` are parts of `running`. */
  readonly counts = { starting: 0, running: 0, ready: 0, healthy: 0, stopping: 0, unreachable: 0 };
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

  *tasks(): Generator<Task> {
    for (const instance of this.instances.values()) yield* instance.tasks;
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

  /** An instance counts as its most advanced task. */
  countInstance(instance: Instance): void {
    const { counts } = this;
    let phase: Phase | undefined;
    let isReady = false;
    let isHealthy = false;
    if (instance.tasks.length > 0 && this.job.isOpen(instance.number)) {
      for (const task of instance.tasks) {
        const own = phaseOf(task);
        if (own && (!phase || PHASE_RANK[own] > PHASE_RANK[phase])) phase = own;
        if (own !== 'running') continue;
        isReady ||= task.isReady;
        isHealthy ||= task.status.health === 'healthy';
      }
    }
    if (phase !== instance.phase) {
      if (instance.phase) counts[instance.phase]--;
      if (phase) counts[phase]++;
    }
    counts.ready += Number(isReady) - Number(instance.isReady);
    counts.healthy += Number(isHealthy) - Number(instance.isHealthy);
    instance.phase = phase;
    instance.isReady = isReady;
    instance.isHealthy = isHealthy;
  }
}
