import { mergeRanges, type Range } from '@paceline/core';
import type { Agent } from '../cluster/agent.js';
import { InstanceSet } from '../jobs/instance-set.js';
import type { Job } from '../jobs/job.js';
import { intersectRanges, subtractRanges } from '../jobs/ranges.js';
import type { Template } from '../jobs/template.js';
import { Attached } from '../records/attached.js';
import type { Context } from '../records/context.js';
import { Counted, PLACED } from '../tasks/counted.js';
import type { Assignment, Task } from '../tasks/task.js';
import { ConstraintCounts } from './constraints/counts.js';
import type { NamedPorts } from './named-ports.js';
import { PendingGroup } from './pending-group.js';
import type { Queue } from './queue.js';

interface JobWork {
  readonly groups: Map<string, PendingGroup>;
  constraints: ConstraintCounts;
}

function waitingIn(groups: JobWork['groups'], template: Template, instance: number): PendingGroup | undefined {
  const group = groups.get(template.groupKey);
  if (group?.pending.has(instance)) return group;
  const surge = groups.get(template.surgeGroupKey);
  return surge?.pending.has(instance) ? surge : undefined;
}

/** Each job's pending instances, and the counts that its constraints go by. */
export class PendingWork {
  readonly #context: Context;
  readonly #queue: Queue;
  readonly #namedPorts: NamedPorts;
  readonly #byJob = new Attached<Job, JobWork>((job) => ({
    groups: new Map(),
    constraints: new ConstraintCounts(job.target),
  }));
  #tickets = 0;

  constructor(context: Context, queue: Queue, namedPorts: NamedPorts) {
    this.#namedPorts = namedPorts;
    this.#context = context;
    this.#queue = queue;
  }

  groupsOf(job: Job): PendingGroup[] {
    return [...this.#byJob.of(job).groups.values()];
  }

  constraintsOf(job: Job): ConstraintCounts {
    return this.#byJob.of(job).constraints;
  }

  /** The group that the instance waits in, if it does. */
  groupOf(job: Job, instance: number): PendingGroup | undefined {
    const { groups } = this.#byJob.of(job);
    if (groups.size === 0) return undefined;
    let group = waitingIn(groups, job.target.templateFor(instance), instance);
    for (const version of job.heldBackVersions)
      group ??= waitingIn(groups, version.heldBackTemplateFor(instance), instance);
    return group;
  }

  /** Has the instance wait for a task of this template or, without one, for none. */
  setPending(job: Job, instance: number, template: Template | undefined): void {
    const group = this.groupOf(job, instance);
    if (group?.template.groupKey === template?.groupKey) return;
    group?.pending.delete(instance);
    if (!template) return;
    const next = this.#groupFor(job, template);
    next.pending.add(instance);
    // The group's other instances were tried on other agents, which says nothing of this one.
    if (job.roster) this.#queue.refresh(next);
  }

  /**
   * From the number `first` upwards, makes the `wanted` instances without an override pending, at the cost of their
   * ranges and not of their number. A sweep then takes out those that have a task, and adds the overrides.
   */
  reset(job: Job, first: number, wanted: readonly Range[]): void {
    const work = this.#byJob.of(job);
    this.#namedPorts.noteJob(job);
    if (first === 0) work.constraints = new ConstraintCounts(job.target, job.heldBackVersions);
    const fromFirst: Range[] = [[first, Infinity]];
    for (const group of work.groups.values())
      group.pending = new InstanceSet(subtractRanges(group.pending.toRanges(), fromFirst));
    const added = new InstanceSet(intersectRanges(wanted, fromFirst));
    for (const number of job.target.overridden) added.delete(number);
    if (added.size === 0) return;
    const common = this.#groupFor(job, job.target.common);
    common.pending = new InstanceSet(mergeRanges([...common.pending.toRanges(), ...added.toRanges()]));
  }

  /** Keeps the job from being placed until the next `refresh`. */
  park(job: Job): void {
    for (const group of this.#byJob.of(job).groups.values()) this.#queue.park(group);
  }

  /** The groups that were kept out of the queue have waited for room only from this moment. */
  restartWaits(job: Job): void {
    for (const group of this.#byJob.of(job).groups.values())
      if (group.state === 'idle') group.waitingSinceMs = group.servedAtMs = this.#context.nowMs;
  }

  /** Tells the queue of whatever has changed in the job. */
  enqueue(job: Job): void {
    const { groups } = this.#byJob.of(job);
    for (const [key, group] of groups) {
      this.#queue.update(group);
      if (group.pending.size === 0) groups.delete(key);
    }
  }

  refresh(job: Job): void {
    for (const group of this.#byJob.of(job).groups.values()) this.#queue.refresh(group);
  }

  onCounted(task: Task, { job, template }: Assignment, before: number, after: number): void {
    const changed = before ^ after;
    if (changed & PLACED) {
      const { constraints } = this.#byJob.of(job);
      constraints.count(task, before, after);
      if (constraints.counting.length > 0 || job.record.heldBack) this.refresh(job);
    }
    if (changed & (Counted.live | Counted.present) && template.writtenPaths.length > 0) this.refresh(job);
  }

  onUnassigned({ job, template }: Assignment): void {
    if (template.writtenPaths.length > 0 || job.roster) this.refresh(job);
  }

  isApart(job: Job, agent: Agent): boolean {
    return this.#byJob.of(job).constraints.isApart(agent);
  }

  #groupFor(job: Job, template: Template): PendingGroup {
    const { groups } = this.#byJob.of(job);
    const constraints = this.constraintsOf(job).of(template);
    const group =
      groups.get(template.groupKey) ??
      new PendingGroup(job, template, constraints, this.#tickets++, this.#context.nowMs);
    groups.set(template.groupKey, group);
    return Object.assign(group, { template, constraints });
  }
}
