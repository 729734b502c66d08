import type { JobCondition } from '@paceline/api';
import type { Job } from '../jobs/job.js';
import type { JobStatus } from '../records/notices.js';
import { conditionOf } from './conditions.js';
import { advanceDaemon, forgetRefilled } from './daemon-replacing.js';
import type { Daemons } from './daemons.js';
import { forgetPlacedAgain } from './displaced.js';
import { reviewGang } from './gang-attempts.js';
import { reconcileDirty } from './instances.js';
import { reviewKeptAddresses } from './kept-addresses.js';
import type { LaunchTimeouts } from './launch-timeouts.js';
import { advanceReplacements } from './replacing.js';
import { endRestarts } from './restarts.js';
import { noteAvailable } from './results.js';
import { judgeRollout } from './rollouts.js';
import { markParentDirty } from './schedules/children.js';
import type { Schedules } from './schedules/schedules.js';
import { releaseStandIns } from './stand-ins.js';
import { judgeStartup } from './startups.js';
import type { VersionNeeds } from './versions.js';
import { advanceBesideVolumes } from './volume-replacing.js';

interface Announced {
  readonly status: JobStatus;
  readonly condition: JobCondition;
  readonly version: number;
}

type Needs = VersionNeeds & {
  readonly launchTimeouts: LaunchTimeouts;
  readonly daemons: Daemons;
  readonly schedules: Schedules;
};

function noteWhetherFinished({ context, jobs }: VersionNeeds, job: Job): void {
  const isFinished = !job.isTemplate && job.outcomes.succeeded + job.outcomes.failed >= job.spec.instances;
  if (isFinished !== job.isFinished) jobs.update(job, { finishedAtMs: isFinished ? context.nowMs : undefined });
}

/** What each kind of job decides as a whole, in order. */
const DECISIONS: Readonly<Record<Job['kind'], readonly ((needs: Needs, job: Job) => void)[]>> = {
  service: [
    forgetPlacedAgain,
    endRestarts,
    releaseStandIns,
    noteAvailable,
    judgeRollout,
    judgeStartup,
    (needs, job) => (job.hasVolumes ? advanceBesideVolumes : advanceReplacements)(needs, job),
  ],
  daemon: [
    ({ daemons }, job) => daemons.follow(job),
    forgetRefilled,
    endRestarts,
    noteAvailable,
    judgeRollout,
    judgeStartup,
    advanceDaemon,
  ],
  batch: [noteWhetherFinished],
};

const GANG_DECISIONS = {
  service: [reviewGang, forgetPlacedAgain, endRestarts, noteAvailable, judgeRollout, judgeStartup],
  batch: [reviewGang, noteWhetherFinished],
};

function decisionsFor({ kind, isService, policy }: Job): (typeof DECISIONS)[Job['kind']] {
  return policy.gang ? GANG_DECISIONS[isService ? 'service' : 'batch'] : DECISIONS[kind];
}

/** Decides for jobs as a whole, and announces what has become of them. */
export class JobReviewer {
  /** How many jobs were last announced in each. */
  readonly conditions: Record<JobCondition, number> = {
    'crash-looping': 0,
    'update-failed': 0,
    degraded: 0,
    waiting: 0,
    failed: 0,
    well: 0,
  };
  readonly #needs: Needs;
  readonly #announced = new WeakMap<Job, Announced>();
  readonly #announcedEndpoints = new WeakMap<Job, number>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  reviewDirty(): void {
    const { controls, jobs, tasks, placement, launchTimeouts } = this.#needs;
    reconcileDirty(this.#needs);
    for (const job of jobs.takeDirty()) {
      if (job.record.schedule) this.#needs.schedules.review(job);
      if (job.record.parent) markParentDirty(this.#needs, job);
      const isEmpty = job.record.goal === 'delete' && tasks.of(job).presentCount + jobs.childrenOf(job).length === 0;
      if (isEmpty && controls.mayKill && !job.isSweeping) {
        this.remove(job);
        continue;
      }
      for (const decide of decisionsFor(job)) decide(this.#needs, job);
      this.#needs.dependencies.review(job);
      launchTimeouts.watch(job);
      if (job.isService) this.#reviewEndpoints(job);
      if (job.isService) placement.homes.reviewJob(job);
      if (!job.isSweeping) placement.work.enqueue(job);
      if (job.policy.gang) placement.gangs.note(job);
      const status = this.takeStatusChange(job);
      if (status) this.#needs.context.step.notices.push({ type: 'job', job: job.name, ...status });
    }
  }

  /** Undefined if its status, condition and version are as they were at the last call. */
  takeStatusChange(job: Job): Announced | undefined {
    const { status } = this.#needs.tasks.of(job);
    const condition = conditionOf(this.#needs, job);
    const { version } = job.record;
    const before = this.#announced.get(job);
    if (status === before?.status && condition === before.condition && version === before.version) return undefined;
    const after = { status, condition, version };
    this.#announce(job, after);
    return after;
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
    placement.homes.reviewJob(job);
    this.#needs.dependencies.noteRemoved(job);
    this.#announce(job, undefined);
    const { version } = job.record;
    context.step.notices.push({ type: 'job', job: job.name, status: 'deleted', condition: 'well', version });
    if (job.isService) context.step.notices.push({ type: 'endpoints', job: job.name });
  }

  #announce(job: Job, after: Announced | undefined): void {
    const before = this.#announced.get(job);
    if (before) this.conditions[before.condition]--;
    if (after) this.conditions[after.condition]++;
    if (after) this.#announced.set(job, after);
  }

  #reviewEndpoints(job: Job): void {
    const { endpointsRevision } = this.#needs.tasks.of(job);
    if (endpointsRevision === this.#announcedEndpoints.get(job)) return;
    this.#announcedEndpoints.set(job, endpointsRevision);
    reviewKeptAddresses(this.#needs, job);
    this.#needs.context.step.notices.push({ type: 'endpoints', job: job.name });
  }
}
