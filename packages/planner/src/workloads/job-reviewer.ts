import type { Job } from '../jobs/job.js';
import type { JobStatus } from '../records/notices.js';
import { reconcileDirty } from './instances.js';
import { reviewKeptAddresses } from './kept-addresses.js';
import { advanceReplacements } from './replacing.js';
import { endRestarts } from './restarts.js';
import { noteAvailable } from './results.js';
import { judgeRollout } from './rollouts.js';
import { releaseStandIns } from './stand-ins.js';
import { judgeStartup } from './startups.js';
import type { VersionNeeds } from './versions.js';

interface Announced {
  readonly status: JobStatus;
  readonly version: number;
}

function noteWhetherFinished({ context, jobs }: VersionNeeds, job: Job): void {
  const isFinished = job.outcomes.succeeded + job.outcomes.failed >= job.spec.instances;
  if (isFinished !== job.isFinished) jobs.update(job, { finishedAtMs: isFinished ? context.nowMs : undefined });
}

/** What each kind of job decides as a whole, in order. */
const DECISIONS: Readonly<Record<Job['kind'], readonly ((needs: VersionNeeds, job: Job) => void)[]>> = {
  service: [endRestarts, releaseStandIns, noteAvailable, judgeRollout, judgeStartup, advanceReplacements],
  batch: [noteWhetherFinished],
};

/** Decides for jobs as a whole, and announces what has become of them. */
export class JobReviewer {
  readonly #needs: VersionNeeds;
  readonly #announced = new WeakMap<Job, Announced>();
  readonly #announcedEndpoints = new WeakMap<Job, number>();

  constructor(needs: VersionNeeds) {
    this.#needs = needs;
  }

  reviewDirty(): void {
    const { controls, jobs, tasks, placement } = this.#needs;
    reconcileDirty(this.#needs);
    for (const job of jobs.takeDirty()) {
      if (job.record.goal === 'delete' && tasks.of(job).presentCount === 0 && controls.mayKill && !job.isSweeping) {
        this.remove(job);
        continue;
      }
      for (const decide of DECISIONS[job.kind]) decide(this.#needs, job);
      if (job.kind === 'service') this.#reviewEndpoints(job);
      if (!job.isSweeping) placement.work.enqueue(job);
      const status = this.takeStatusChange(job);
      if (status) this.#needs.context.step.notices.push({ type: 'job', job: job.name, ...status });
    }
  }

  /** Undefined if its status and version are as they were at the last call. */
  takeStatusChange(job: Job): Announced | undefined {
    const { status } = this.#needs.tasks.of(job);
    const { version } = job.record;
    const before = this.#announced.get(job);
    if (status === before?.status && version === before.version) return undefined;
    this.#announced.set(job, { status, version });
    return { status, version };
  }

  /** The job's tasks that were given up stay in the task table, to be killed if they return. */
  remove(job: Job): void {
    const { context, jobs, tasks, placement } = this.#needs;
    for (const task of tasks.of(job).tasks()) {
      tasks.stop(task, 'surplus');
      tasks.unassign(task);
    }
    reconcileDirty(this.#needs);
    placement.work.enqueue(job);
    jobs.remove(job);
    context.step.notices.push({ type: 'job', job: job.name, status: 'deleted', version: job.record.version });
    if (job.kind === 'service') context.step.notices.push({ type: 'endpoints', job: job.name });
  }

  #reviewEndpoints(job: Job): void {
    const { endpointsRevision } = this.#needs.tasks.of(job);
    if (endpointsRevision === this.#announcedEndpoints.get(job)) return;
    this.#announcedEndpoints.set(job, endpointsRevision);
    reviewKeptAddresses(this.#needs, job);
    this.#needs.context.step.notices.push({ type: 'endpoints', job: job.name });
  }
}
