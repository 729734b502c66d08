import { rangesContain } from '@paceline/core';
import type { PoolTree } from '../pools/pool-tree.js';
import type { Context } from '../records/context.js';
import type { AgentInstanceRecord } from '../records/daemons.js';
import type { JobRecord, VersionRecord, Write } from '../records/stored.js';
import { parentNameIn } from './child-names.js';
import type { Job } from './job.js';
import { Progress, type Outcome } from './progress.js';
import { ServicePortIndex } from './service-port-index.js';
import type { Version } from './version.js';

/** Scaling is counted apart, so that an autoscaler does not push out the versions worth returning to. */
const KEPT_VERSIONS = 20;
const KEPT_SCALINGS = 10;
const KEPT_FAILED_EXECUTIONS = 10;

/** `keep` says how many children stay, and a job that has had a schedule must outlive its children. */
const isHistory = ({ isFinished, record }: Job): boolean => isFinished && !record.parent && !record.schedule;

/** Every job, and the only place where one is changed. */
export class JobTable {
  readonly #context: Context;
  readonly #pools: PoolTree;
  readonly #byName = new Map<string, Job>();
  readonly #byId = new Map<number, Job>();
  /** Those whose names are like a child's, by the parent's name, oldest first. */
  readonly #byParentName = new Map<string, readonly Job[]>();
  readonly #finished = new Set<Job>();
  readonly #unwritten = new Set<Job>();
  readonly #withUnwrittenProgress = new Set<Job>();
  readonly #dirty = new Set<Job>();
  readonly #servicePorts = new ServicePortIndex();
  #sortedNames: string[] | undefined;
  readonly byName: ReadonlyMap<string, Job> = this.#byName;
  readonly byId: ReadonlyMap<number, Job> = this.#byId;
  readonly byServicePort: ServicePortIndex['byPort'] = this.#servicePorts.byPort;
  /** Oldest first. */
  readonly finished: ReadonlySet<Job> = this.#finished;

  constructor(context: Context, pools: PoolTree) {
    this.#context = context;
    this.#pools = pools;
  }

  get sortedNames(): readonly string[] {
    return (this.#sortedNames ??= [...this.#byName.keys()].sort());
  }

  namedAsChildrenOf(name: string): readonly Job[] {
    return this.#byParentName.get(name) ?? [];
  }

  /** Oldest first. Once a job has had a schedule, no other job can have such a name. */
  childrenOf(job: Job): readonly Job[] {
    return job.record.schedule ? this.namedAsChildrenOf(job.name) : [];
  }

  load(jobs: readonly Job[]): void {
    for (const job of jobs) this.#index(job);
    const finishedAtMs = ({ record }: Job): number => record.finishedAtMs ?? 0;
    const finished = jobs.filter((job) => isHistory(job)).sort((a, b) => finishedAtMs(a) - finishedAtMs(b));
    for (const job of finished) this.#finished.add(job);
  }

  create(job: Job): void {
    this.#index(job);
    this.writeVersion(job.target.record);
    this.#unwritten.add(job);
  }

  remove(job: Job): void {
    this.#byName.delete(job.name);
    this.#byId.delete(job.id);
    this.#changeSiblings(job, (all) => all.filter((other) => other !== job));
    this.#servicePorts.delete(job);
    this.#finished.delete(job);
    this.#sortedNames = undefined;
    this.#context.step.removals.push({ type: 'remove-job', jobId: job.id });
    for (const kind of ['job', 'gpu-wait'] as const) this.#context.timers.cancel({ kind, jobId: job.id });
  }

  /** A change that users see as one, so it moves the time of the last update. */
  update(job: Job, changes: Partial<JobRecord>): void {
    this.save(job, { ...changes, updatedAtMs: this.#context.nowMs });
  }

  save(job: Job, changes: Partial<JobRecord>): void {
    job.record = { ...job.record, ...changes };
    if (isHistory(job)) this.#finished.add(job);
    else this.#finished.delete(job);
    this.#unwritten.add(job);
    this.markDirty(job);
  }

  /** Makes the version the job's target, and forgets old ones that are not needed. */
  addVersion(job: Job, target: Version, changes: Partial<JobRecord>, isNeeded: (version: Version) => boolean): void {
    const { version } = target.record;
    this.writeVersion(target.record);
    this.#servicePorts.delete(job);
    job.versions.set(version, target);
    job.target = target;
    job.pool = this.#pools.named(target.policy.pool);
    this.update(job, { ...changes, version });
    const kept = { scalings: 0, others: 0 };
    for (const old of [...job.versions.values()].reverse()) {
      const { cause, version, jobId } = old.record;
      const isRecent = cause === 'scale' ? ++kept.scalings <= KEPT_SCALINGS : ++kept.others <= KEPT_VERSIONS;
      if (isRecent || isNeeded(old)) continue;
      job.versions.delete(version);
      this.#context.step.removals.push({ type: 'remove-version', jobId, version });
    }
    this.#servicePorts.add(job);
    const results = job.record.results && Object.entries(job.record.results);
    if (results)
      this.save(job, { results: Object.fromEntries(results.filter(([key]) => job.versions.has(Number(key)))) });
  }

  writeVersion(record: VersionRecord): void {
    this.#context.step.writes.push({ type: 'version', record });
  }

  /** Makes one of a daemon's instance numbers an agent's. */
  giveNumber({ roster }: Job, record: AgentInstanceRecord): void {
    roster?.set(record);
    this.#context.step.writes.push({ type: 'agent-instance', record });
  }

  freeNumber({ id: jobId, roster }: Job, instance: number): void {
    roster?.delete(instance);
    this.#context.step.writes.push({ type: 'remove-agent-instance', jobId, instance });
  }

  /** A success is final. It also overrides a failure, when a task that was given up returns finished. */
  endInstance(job: Job, instance: number, outcome: Outcome): void {
    const before = job.progress.outcomeOf(instance);
    if (before === 'succeeded') return;
    job.progress.end(instance, outcome);
    this.#withUnwrittenProgress.add(job);
    if (!rangesContain(job.record.instanceNumbers, instance)) return;
    if (before) job.outcomes[before]--;
    job.outcomes[outcome]++;
  }

  spendRetry(job: Job, instance: number): void {
    job.progress.spendRetry(instance);
    this.#withUnwrittenProgress.add(job);
  }

  /** Of one instance that has failed, or of all. */
  forgetFailures(job: Job, instance?: number): void {
    if (instance === undefined) job.progress.forgetFailures();
    else job.progress.reopen(instance);
    this.#withUnwrittenProgress.add(job);
  }

  startExecution(job: Job): void {
    job.progress = new Progress();
    this.update(job, { execution: job.record.execution + 1, finishedAtMs: undefined });
  }

  /** Call before the next execution starts, and before any change of the count that comes with it. */
  keepFailures(job: Job): void {
    const {
      id: jobId,
      record: { execution },
      spec: { instances },
      outcomes: { failed },
      progress,
    } = job;
    if (failed === 0) return;
    const { step, runs } = this.#context;
    const record = { jobId, execution, instances, failed, belowRun: runs.next(), pages: progress.pagesWithFailures() };
    step.writes.push({ type: 'failed-execution', record });
    const all = [...job.failedExecutions, record];
    for (const old of all.slice(0, -KEPT_FAILED_EXECUTIONS))
      step.removals.push({ type: 'remove-failed-execution', jobId, execution: old.execution });
    job.failedExecutions = all.slice(-KEPT_FAILED_EXECUTIONS);
  }

  /** Counts the instances that have ended afresh, and returns the others. */
  countOutcomes(job: Job): ReturnType<Progress['survey']>['open'] {
    const { open, ...ended } = job.progress.survey(job.record.instanceNumbers);
    Object.assign(job.outcomes, ended);
    return open;
  }

  setSweeping(job: Job, isSweeping: boolean): void {
    job.isSweeping = isSweeping;
    this.markDirty(job);
  }

  /** Has the job reviewed as a whole before the next step. */
  markDirty(job: Job): void {
    this.#dirty.add(job);
  }

  markDirtyAt(job: Job, atMs: number): void {
    this.#context.timers.setNoLaterThan({ kind: 'job', jobId: job.id }, atMs);
  }

  /** A job that is marked again meanwhile comes again. */
  *takeDirty(): Generator<Job> {
    for (const job of this.#dirty) {
      this.#dirty.delete(job);
      if (this.#byId.has(job.id)) yield job;
    }
  }

  takeWrites(): Write[] {
    const writes: Write[] = [...this.#unwritten].map(({ record }) => ({ type: 'job', record }));
    for (const { record, progress } of this.#withUnwrittenProgress) {
      for (const page of progress.takeChanges()) {
        writes.push({ type: 'progress', record: { jobId: record.id, execution: record.execution, ...page } });
      }
    }
    this.#unwritten.clear();
    this.#withUnwrittenProgress.clear();
    return writes;
  }

  #changeSiblings({ name }: Job, change: (all: readonly Job[]) => readonly Job[]): void {
    const parent = parentNameIn(name);
    if (parent === undefined) return;
    const all = change(this.namedAsChildrenOf(parent));
    if (all.length > 0) this.#byParentName.set(parent, all);
    else this.#byParentName.delete(parent);
  }

  #index(job: Job): void {
    this.#byName.set(job.name, job);
    this.#byId.set(job.id, job);
    this.#changeSiblings(job, (all) => [...all, job]);
    this.#servicePorts.add(job);
    this.#sortedNames = undefined;
  }
}
