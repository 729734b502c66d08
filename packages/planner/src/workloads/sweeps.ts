import type { Job } from '../jobs/job.js';
import { reconcileAlone, reconcileInstance } from './instances.js';
import type { WorkloadNeeds } from './needs.js';

/** What a number without a task takes of the budget. An instance takes 1. */
const COST_OF_GAP = 1 / 64;
/** Sweeps wait while this many turns' statuses are unstored, so that no commit grows with its job. */
const UNSTORED_TURNS = 4;

/**
 * Takes a change of a job to its instances, in the order of their numbers and a budget at a time. Only the job's
 * record is stored first: after a crash midway, loading sweeps every job again.
 */
export class Sweeps {
  readonly #needs: WorkloadNeeds;
  /** The next number of each sweep, in the order in which they take turns. */
  readonly #cursors = new Map<Job, number>();

  constructor(needs: WorkloadNeeds) {
    this.#needs = needs;
  }

  get isDue(): boolean {
    const { context, tasks } = this.#needs;
    return this.#cursors.size > 0 && tasks.writes.size < UNSTORED_TURNS * context.settings.instancesPerTurn;
  }

  /** Call when the job's version, goal or execution has changed. Instances below `first` must be unaffected. */
  rederive(job: Job, first = 0): void {
    const { jobs, tasks, placement } = this.#needs;
    const open = jobs.countOutcomes(job);
    placement.work.reset(job, first, job.record.goal === 'run' ? open : []);
    tasks.of(job).endpointsRevision++;
    this.start(job, first);
  }

  start(job: Job, first = 0): void {
    this.#needs.jobs.setSweeping(job, true);
    this.#needs.placement.work.park(job);
    this.#cursors.set(job, Math.min(first, this.#cursors.get(job) ?? first));
  }

  /** Without a job, all sweeps share the budget. With one, it does not wait for statuses to be stored. */
  advance(only?: Job, budget = this.#needs.context.settings.instancesPerTurn): void {
    let left = budget;
    for (const job of only ? [only] : this.#cursors.keys()) {
      if (left <= 0 || (!only && !this.isDue)) return;
      left = this.#sweep(job, left);
    }
  }

  /** Returns what is left of the budget. */
  #sweep(job: Job, budget: number): number {
    const { jobs, tasks, placement } = this.#needs;
    const { instances } = tasks.of(job);
    const { overridden, highestOverridden } = job.target;
    const lastHeldBack = (job.record.heldBack ?? []).map((held) => held.instances.at(-1)?.[1] ?? -1);
    const last = Math.max(instances.highestNumber, highestOverridden, ...lastHeldBack);
    const constraints = placement.work.constraintsOf(job);
    let number = this.#cursors.get(job) ?? Infinity;
    let left = budget;
    for (; number <= last && left > 0; number++) {
      const alone = instances.aloneAt(number);
      if (alone && reconcileAlone(this.#needs, job, alone)) {
        constraints.count(alone, alone.countedAs, alone.countedAs);
        left--;
        continue;
      }
      // These wait in a group of their own, so they are visited even if they have no task.
      const isSpecial = overridden.has(number) || job.isHeldBack(number);
      const instance = isSpecial ? tasks.ensureInstance(job, number) : instances.get(number);
      left -= instance ? 1 : COST_OF_GAP;
      if (instance) reconcileInstance(this.#needs, instance);
      for (const task of instance?.tasks ?? []) constraints.count(task, task.countedAs, task.countedAs);
    }
    const wasSweeping = this.#cursors.delete(job);
    if (number <= last) this.#cursors.set(job, number);
    else if (wasSweeping) {
      jobs.setSweeping(job, false);
      placement.work.enqueue(job);
      placement.work.refresh(job);
    }
    return left - 1;
  }
}
