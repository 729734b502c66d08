import { isDeepStrictEqual } from 'node:util';
import type { Range } from '@paceline/core';
import type { JobTable } from '../jobs/job-table.js';
import type { Job } from '../jobs/job.js';
import { rangesOf } from '../jobs/ranges.js';
import type { Version } from '../jobs/version.js';
import { Attached } from '../records/attached.js';
import type { TaskTable } from '../tasks/task-table.js';

function portsNamedBy({ spec, ports: published }: Version): number[] {
  const tasks = [spec, ...Object.values(spec.overrides ?? {})].flatMap((task) => [task, ...(task.sidecars ?? [])]);
  const ports = tasks.flatMap((task) => task.ports ?? []);
  return [...ports, ...published]
    .flatMap(({ port, servicePort }) => [port, servicePort])
    .filter((port): port is number => typeof port === 'number' && port > 0);
}

/** The fixed ports and service ports of all jobs. No task gets one of them as a dynamic port. */
export class NamedPorts {
  ranges: readonly Range[] = [];
  readonly #jobs: JobTable;
  readonly #tasks: TaskTable;
  readonly #byVersion = new Attached<Version, number[]>(portsNamedBy);
  /** Those that may name a port. */
  readonly #naming = new Set<Job>();
  #isStale = false;

  constructor(jobs: JobTable, tasks: TaskTable) {
    this.#jobs = jobs;
    this.#tasks = tasks;
  }

  /** Call when a job is made, loaded or changed. */
  noteJob(job: Job): void {
    if (![...job.versions.values()].some((version) => this.#byVersion.of(version).length > 0)) return;
    this.#naming.add(job);
    this.#isStale = true;
  }

  /** No event tells that a version has gone out of use. */
  review(): void {
    for (const job of this.#naming) if (!this.#jobs.byId.has(job.id)) this.#isStale = this.#naming.delete(job);
    this.#isStale ||= this.#naming.size > 0;
  }

  /** Returns whether `ranges` has changed. */
  catchUp(): boolean {
    if (!this.#isStale) return false;
    this.#isStale = false;
    const ports = [...this.#naming]
      .flatMap((job) => this.#versionsInUse(job))
      .flatMap((one) => this.#byVersion.of(one));
    const before = this.ranges;
    this.ranges = rangesOf(ports);
    return !isDeepStrictEqual(before, this.ranges);
  }

  /** Its own, those that still have tasks, and those that an unfinished update keeps or may return to. */
  #versionsInUse(job: Job): Version[] {
    const { rollout } = job.record;
    const fallback = rollout && rollout.state !== 'done' ? job.versions.get(rollout.fromVersion) : undefined;
    const withTasks = this.#tasks.of(job).countsByVersion.keys();
    return [job.target, ...withTasks, ...job.heldBackVersions, ...(fallback ? [fallback] : [])];
  }
}
