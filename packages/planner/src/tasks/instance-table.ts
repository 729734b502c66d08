import type { Job } from '../jobs/job.js';
import { Instance, type Phase } from './instance.js';
import { NumberMap } from './number-map.js';
import { Task } from './task.js';

const PHASE_RANK: Readonly<Record<Phase, number>> = { running: 4, starting: 3, stopping: 2, unreachable: 1 };

function phaseOf({ fate, status }: Task): Phase | undefined {
  if (status.givenUp) return undefined;
  if (fate === 'in-doubt') return 'unreachable';
  if (status.stop || status.state === 'killing') return 'stopping';
  return status.state === 'running' ? 'running' : 'starting';
}

/**
 * A job's instances that have tasks or failures, and their counts.
 *
 * Nearly every batch instance gets one task, which runs and succeeds, and never needs a decision. Such a task stands
 * alone in its instance's place, and so does a loaded task of either kind while nothing happens to it. It gets an
 * `Instance` as soon as anything asks for one, and is then like any other.
 */
export class InstanceTable {
  /** No instance here has a higher number. */
  highestNumber = -1;
  /** Of open instances. `ready` and `healthy` are parts of `running`. */
  readonly counts = { starting: 0, running: 0, ready: 0, healthy: 0, stopping: 0, unreachable: 0 };
  readonly #job: Job;
  readonly #slots = new NumberMap<Instance | Task>();

  constructor(job: Job) {
    this.#job = job;
  }

  get size(): number {
    return this.#slots.size;
  }

  get(number: number): Instance | undefined {
    const slot = this.#slots.get(number);
    return slot instanceof Task ? this.#unfold(slot) : slot;
  }

  ensure(number: number): Instance {
    return this.get(number) ?? this.#fill(number, new Instance(this.#job, number));
  }

  delete(number: number): void {
    this.#slots.delete(number);
    if (this.#slots.size === 0) this.highestNumber = -1;
  }

  *values(): Generator<Instance> {
    for (const slot of this.#slots.values()) yield slot instanceof Task ? this.#unfold(slot) : slot;
  }

  *tasks(): Generator<Task> {
    for (const slot of this.#slots.values()) {
      if (slot instanceof Task) yield slot;
      else yield* slot.tasks;
    }
  }

  aloneAt(number: number): Task | undefined {
    const slot = this.#slots.get(number);
    return slot instanceof Task ? slot : undefined;
  }

  isAlone(task: Task): boolean {
    return this.#slots.get(task.instance) === task;
  }

  /** False if its instance is here already. */
  addAlone(task: Task): boolean {
    if (this.#slots.get(task.instance)) return false;
    this.countAlone(this.#fill(task.instance, task), 1);
    return true;
  }

  /** Call with -1 before the status of a task that stands alone changes, and with 1 after. */
  countAlone(task: Task, change: number): void {
    const { counts } = this;
    const phase = task.fate === 'live' ? phaseOf(task) : undefined;
    if (phase === 'starting') counts.starting += change;
    else if (phase === 'stopping') counts.stopping += change;
    else if (phase === 'running') {
      counts.running += change;
      if (task.isReady) counts.ready += change;
      if (task.status.health === 'healthy') counts.healthy += change;
    }
  }

  /** An instance counts as its most advanced task. */
  count(instance: Instance): void {
    const { counts } = this;
    let phase: Phase | undefined;
    let isReady = false;
    let isHealthy = false;
    if (instance.tasks.length > 0 && this.#job.isOpen(instance.number)) {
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

  #unfold(task: Task): Instance {
    const instance = this.#fill(task.instance, new Instance(this.#job, task.instance));
    instance.tasks = [task];
    this.countAlone(task, -1);
    this.count(instance);
    return instance;
  }

  #fill<Slot extends Instance | Task>(number: number, slot: Slot): Slot {
    this.#slots.set(number, slot);
    if (number > this.highestNumber) this.highestNumber = number;
    return slot;
  }
}
