// One large service on a cluster with room for it, and the waits that tell when a change to it is complete.
import type { JobView } from '@paceline/api';
import { formatNumber } from '@paceline/text/numbers';
import type { JobFile } from '../harness/api-client.js';
import type { Books, MasterPlan } from '../harness/master-protocol.js';
import type { Rig } from '../harness/rig.js';
import type { Scope } from '../harness/scope.js';
import { sayProgress } from '../progress.js';
import { stormJob } from '../storms/workload.js';

const NAME = 'large';
const TASKS_PER_LARGE_AGENT = 200;
const LARGE_AGENT = { resources: `cpus:${TASKS_PER_LARGE_AGENT};mem:131072;disk:327680;ports:[31000-32000]` };
/** The master keeps each running task's whole description. */
const MASTER_HEAP_MIB = 8192;
/** Several times what launching or killing a task takes. */
const PATIENCE_PER_TASK_MS = 0.5;

/** The scheduler's account and the master's. `job` is undefined once the job has been deleted. */
export interface Accounts {
  readonly job: JobView | undefined;
  readonly books: Books;
}

/** One agent is spare, for an update's surge. */
export function clusterFor(tasks: number): MasterPlan {
  const length = Math.ceil(tasks / TASKS_PER_LARGE_AGENT) + 1;
  return {
    agents: Array.from({ length }, () => LARGE_AGENT),
    seed: 1,
    taskRunMs: Infinity,
    tracksTasks: true,
    maxHeapMiB: MASTER_HEAP_MIB,
  };
}

export class LargeService {
  readonly rig: Rig;
  readonly tasks: number;
  readonly #scope: Scope;
  readonly #timeoutMs: number;

  constructor(scope: Scope, rig: Rig, tasks: number, patienceMs: number) {
    this.rig = rig;
    this.tasks = tasks;
    this.#scope = scope;
    this.#timeoutMs = patienceMs + tasks * PATIENCE_PER_TASK_MS;
  }

  /** Without a health check a task is ready once it runs, so an update replaces one at a time. */
  async submit(changes: Partial<JobFile> = {}): Promise<void> {
    await this.rig.api.submit(
      stormJob(this.tasks, { name: NAME, kind: 'service', healthCheck: undefined, ...changes }),
    );
  }

  async order(action: 'start' | 'stop' | 'restart' | 'rollback'): Promise<void> {
    await this.rig.api.call(action === 'rollback' ? 'rollBackJob' : `${action}Job`, { name: NAME });
  }

  async scale(instances: number): Promise<void> {
    await this.rig.api.call('scaleJob', { name: NAME, body: { instances } });
  }

  async delete(): Promise<void> {
    await this.rig.api.call('deleteJob', { name: NAME });
  }

  async orderFleet(status: 'STOP_REQUESTED' | 'START_REQUESTED'): Promise<void> {
    await this.rig.api.call('requestFleet', { body: { status } });
  }

  /** `what` completes the sentence "Gave up waiting for …". */
  async until(what: string, holds: (accounts: Accounts) => boolean | Promise<boolean>): Promise<void> {
    const check = async (): Promise<boolean> => {
      // The books come second, so they know of every launch that the job's counts show.
      const job = await this.rig.api.findJob(NAME);
      const books = await this.rig.master.call('readBooks');
      sayProgress(`Waiting for ${what}. Tasks running: ${formatNumber(books.running)}.`);
      return holds({ job, books });
    };
    await this.#scope.until(what, check, this.#timeoutMs);
  }

  untilSwept(): Promise<void> {
    return this.until('the change to reach every instance', ({ job }) => job?.sweeping === false);
  }

  /** Until both sides agree that just so many run, and no change is under way. */
  untilRunning(count: number): Promise<void> {
    return this.until(
      `the running tasks to number ${formatNumber(count)}`,
      async ({ job, books }) =>
        books.running === count &&
        job?.counts.running === count &&
        !job.sweeping &&
        job.rollout?.state !== 'rolling' &&
        (await this.rig.api.call('getStatus')).liveTasks === count,
    );
  }
}
