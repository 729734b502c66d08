import type { Agent } from '../../cluster/agent.js';
import type { Job } from '../../jobs/job.js';
import type { Pool } from '../../pools/pool.js';
import type { Task } from '../../tasks/task.js';
import type { Work } from '../pools/precedence.js';

type Sums = Map<Pool, Map<string, number>>;

/** Room on an agent that is kept for this many tasks. */
export interface Promised extends Work {
  readonly count: number;
  /** Otherwise it has a claim only on what is free already. */
  readonly countsOnVictims: boolean;
}

function add(sums: Sums, { job, template }: Work, count: number): void {
  for (const pool of job.pool.lineage) {
    const own = sums.get(pool) ?? new Map<string, number>();
    for (const { name, milli } of template.need.scalarsMilli) own.set(name, (own.get(name) ?? 0) + milli * count);
    sums.set(pool, own);
  }
}

const usedMilli = (pool: Pool, resource: string): number => pool.accounts.get(resource)?.usedMilli ?? 0;

/** What is decided and has yet to happen: room that is promised, and victims that still run. A search adds its own. */
export class Ledger {
  /** The search's own victims. Their jobs do not count them as down yet. */
  readonly chosen = new Set<Task>();
  readonly #chosenByJob = new Map<Job, number>();
  readonly #promisedByAgent = new Map<Agent, Promised[]>();
  readonly #promised: Sums = new Map();
  readonly #promisedFirmly: Sums = new Map();
  readonly #leaving: Sums = new Map();

  promise(agent: Agent, { job, template }: Work, count: number, countsOnVictims: boolean): void {
    this.#promisedByAgent.set(agent, [...this.promisedOn(agent), { job, template, count, countsOnVictims }]);
    add(this.#promised, { job, template }, count);
    if (!job.policy.preemptible) add(this.#promisedFirmly, { job, template }, count);
  }

  noteLeaving({ assignment }: Task): void {
    if (assignment) add(this.#leaving, assignment, 1);
  }

  choose(victim: Task): void {
    const job = victim.assignment?.job;
    this.chosen.add(victim);
    this.noteLeaving(victim);
    if (job) this.#chosenByJob.set(job, this.countChosenOf(job) + 1);
  }

  promisedOn(agent: Agent): readonly Promised[] {
    return this.#promisedByAgent.get(agent) ?? [];
  }

  countChosenOf(job: Job): number {
    return this.#chosenByJob.get(job) ?? 0;
  }

  /** To work that is not preemptible. */
  promisedFirmlyMilli(pool: Pool, resource: string): number {
    return this.#promisedFirmly.get(pool)?.get(resource) ?? 0;
  }

  /** What the pool uses once the victims have ended. */
  stayingMilli(pool: Pool, resource: string): number {
    return usedMilli(pool, resource) - (this.#leaving.get(pool)?.get(resource) ?? 0);
  }

  /** What it uses once the promised tasks have launched too. */
  comingMilli(pool: Pool, resource: string): number {
    return this.stayingMilli(pool, resource) + (this.#promised.get(pool)?.get(resource) ?? 0);
  }
}
