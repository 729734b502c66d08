import type { Range } from '@paceline/core';
import type { Agent } from '../cluster/agent.js';
import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import type { Template } from '../jobs/template.js';
import { Counted, PLACED } from '../tasks/counted.js';
import type { Assignment, Task } from '../tasks/task.js';
import { ConstraintCounts } from './constraint-counts.js';
import { PendingGroup } from './pending-group.js';
import type { Queue } from './queue.js';

interface JobWork {
  readonly groups: Map<Template, PendingGroup>;
  constraints: ConstraintCounts;
}

/** Each job's pending instances, and the counts that its constraints go by. */
export class PendingWork {
  readonly #queue: Queue;
  readonly #byJob = new WeakMap<Job, JobWork>();

  constructor(queue: Queue) {
    this.#queue = queue;
  }

  groupsOf(job: Job): PendingGroup[] {
    return [...this.#of(job).groups.values()];
  }

  constraintsOf(job: Job): ConstraintCounts {
    return this.#of(job).constraints;
  }

  /** The group that the instance waits in, if it does. */
  groupOf(job: Job, instance: number): PendingGroup | undefined {
    const { groups } = this.#of(job);
    if (groups.size === 0) return undefined;
    const template = job.target.templateFor(instance);
    const group = groups.get(template);
    if (group?.pending.has(instance)) return group;
    const surge = template.knownSurge && groups.get(template.knownSurge);
    return surge?.pending.has(instance) ? surge : undefined;
  }

  /** Has the instance wait for a task of this template or, without one, for none. */
  setPending(job: Job, instance: number, template: Template | undefined): void {
    const group = this.groupOf(job, instance);
    if (group?.template === template) return;
    group?.pending.delete(instance);
    if (template) this.#groupFor(job, template).pending.add(instance);
  }

  /** Forgets the job's pending instances. */
  clear(job: Job): void {
    const { groups } = this.#of(job);
    for (const group of groups.values()) this.#queue.remove(group);
    groups.clear();
  }

  /** Starts the counts afresh, for the constraints of the job's version. Every task must then be counted. */
  resetConstraints(job: Job): ConstraintCounts {
    return (this.#of(job).constraints = new ConstraintCounts(job.target));
  }

  /** Makes all these instances pending, at the cost of their ranges and not of their number. */
  addAll(job: Job, numbers: readonly Range[]): void {
    const common = new InstanceSet(numbers);
    for (const number of job.target.overridden) {
      if (common.delete(number)) this.#groupFor(job, job.target.templateFor(number)).pending.add(number);
    }
    if (common.size > 0) this.#groupFor(job, job.target.common).pending = common;
  }

  /** Tells the queue of whatever has changed in the job. */
  enqueue(job: Job): void {
    const { groups } = this.#of(job);
    for (const [key, group] of groups) {
      this.#queue.update(group);
      if (group.pending.size === 0) groups.delete(key);
    }
  }

  refresh(job: Job): void {
    for (const group of this.#of(job).groups.values()) this.#queue.refresh(group);
  }

  onCounted(task: Task, { job, template }: Assignment, before: number, after: number): void {
    const changed = before ^ after;
    if (changed & PLACED) {
      const { constraints } = this.#of(job);
      constraints.count(task, before, after);
      if (constraints.counting.length > 0) this.refresh(job);
    }
    if (changed & (Counted.live | Counted.present) && template.writtenPaths.length > 0) this.refresh(job);
  }

  onUnassigned({ job, template }: Assignment): void {
    if (template.writtenPaths.length > 0) this.refresh(job);
  }

  isApart(job: Job, agent: Agent): boolean {
    return this.#of(job).constraints.isApart(agent);
  }

  #of(job: Job): JobWork {
    let work = this.#byJob.get(job);
    if (!work) this.#byJob.set(job, (work = { groups: new Map(), constraints: new ConstraintCounts(job.target) }));
    return work;
  }

  #groupFor(job: Job, template: Template): PendingGroup {
    const { groups, constraints } = this.#of(job);
    const group = groups.get(template) ?? new PendingGroup(job, template, constraints);
    groups.set(template, group);
    return group;
  }
}
