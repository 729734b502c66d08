import { toMilli } from '@paceline/core';
import type { Cluster } from '../cluster/cluster.js';
import type { JobTable } from '../jobs/job-table.js';
import type { Job } from '../jobs/job.js';
import type { PoolTree } from '../pools/pool-tree.js';
import type { Context } from '../records/context.js';
import type { VolumeRecord } from '../records/volumes.js';
import type { TaskTable } from '../tasks/task-table.js';
import type { Task } from '../tasks/task.js';
import { amountsOf, asNeed, beyond, covers, NOTHING, plus } from './amounts.js';
import { Home, Volume } from './home.js';

interface Needs {
  readonly context: Context;
  readonly cluster: Cluster;
  readonly pools: PoolTree;
  readonly jobs: JobTable;
  readonly tasks: TaskTable;
}

const keyOf = (pool: string | undefined, job: string): string => `${pool ?? ''} ${job}`;
const NO_HOMES: ReadonlyMap<number, Home> = new Map();

export function asOrphan(record: VolumeRecord): VolumeRecord {
  return { ...record, pool: undefined, phase: 'used', reservedMilli: NOTHING, destroy: undefined };
}

/** Every volume's record, and the only place where one is changed. Pools are charged here for what is reserved. */
export class VolumeTable {
  readonly #needs: Needs;
  readonly #byId = new Map<string, Volume>();
  readonly #homesByJob = new Map<string, Map<number, Home>>();
  readonly #dirty = new Set<Home>();
  readonly byId: ReadonlyMap<string, Volume> = this.#byId;
  /** Those of ours that Mesos has shown and the store has no record of, by id. */
  readonly orphans = new Map<string, VolumeRecord>();
  /** The ids of the agents that were chosen for a volume while their offers went to other tasks. */
  readonly unsentOn = new Set<string>();
  /** By job and agent id: why a volume could not be made there lately. */
  readonly #letdowns = new Map<string, { readonly lack: string; readonly untilMs: number }>();

  constructor(needs: Needs, stored: readonly VolumeRecord[]) {
    this.#needs = needs;
    for (const record of stored) this.markDirty(this.#index(record).home);
  }

  /** By instance. A job finds those of an earlier job with its name and pool. */
  homesOf({
    pool,
    name,
  }: {
    readonly pool: { readonly name: string };
    readonly name: string;
  }): ReadonlyMap<number, Home> {
    return (this.#byId.size > 0 && this.#homesByJob.get(keyOf(pool.name, name))) || NO_HOMES;
  }

  /** The same for the orphans that are stored, which have no pool. */
  orphanHomesOf(job: string): ReadonlyMap<number, Home> {
    return (this.#byId.size > 0 && this.#homesByJob.get(keyOf(undefined, job))) || NO_HOMES;
  }

  jobOf({ pool, job: name }: Home): Job | undefined {
    const job = this.#needs.jobs.byName.get(name);
    return job?.pool.name === pool ? job : undefined;
  }

  /** The instance's tasks that have not been given up. */
  tasksOf(home: Home): Task[] {
    const job = this.jobOf(home);
    const all = job && this.#needs.tasks.of(job).instances.get(home.instance)?.tasks;
    return all?.filter(({ status }) => !status.givenUp) ?? [];
  }

  add(record: VolumeRecord): Volume {
    const volume = this.#index(record);
    this.orphans.delete(record.id);
    this.save(volume, {});
    return volume;
  }

  save(volume: Volume, changes: Partial<VolumeRecord>): void {
    volume.record = { ...volume.record, ...changes };
    this.#needs.context.step.writes.push({ type: 'volume', record: volume.record });
    this.#noteChange(volume.home);
  }

  /** Drops the record, and touches nothing on the agent. */
  remove(volume: Volume): void {
    const { home, record } = volume;
    this.#byId.delete(record.id);
    home.volumes = home.volumes.filter((other) => other !== volume);
    this.#needs.context.step.writes.push({ type: 'remove-volume', id: record.id });
    this.#noteChange(home);
    if (home.volumes.length > 0) return;
    const key = keyOf(home.pool, home.job);
    const homes = this.#homesByJob.get(key);
    homes?.delete(home.instance);
    if (homes?.size === 0) this.#homesByJob.delete(key);
  }

  /** The same for a volume that may well exist, and is then an orphan. */
  disown(volume: Volume): void {
    const { record } = volume;
    this.remove(volume);
    this.unsentOn.delete(record.agentId);
    const isThere =
      record.phase !== 'creating' && this.#needs.cluster.agents.get(record.agentId)?.info.presence === 'active';
    if (isThere) this.orphans.set(record.id, asOrphan(record));
  }

  noteLetdown(job: string, agentId: string, lack: string, forMs: number): void {
    this.#letdowns.set(`${job} ${agentId}`, { lack, untilMs: this.#needs.context.nowMs + forMs });
  }

  letdownOn(job: string, agentId: string): string | undefined {
    return this.#letdowns.get(`${job} ${agentId}`)?.lack;
  }

  /** Returns whether any was old enough. */
  forgetLetdowns(): boolean {
    const before = this.#letdowns.size;
    for (const [key, { untilMs }] of this.#letdowns)
      if (untilMs <= this.#needs.context.nowMs) this.#letdowns.delete(key);
    return this.#letdowns.size < before;
  }

  /** Call when the job's tasks or wishes may have changed. */
  noteJob(job: Job): void {
    for (const home of this.homesOf(job).values()) this.markDirty(home);
  }

  /** A task is charged for itself, so its home is charged only for the rest. */
  markDirty(home: Home): void {
    const { pools } = this.#needs;
    this.#dirty.add(home);
    const pool = pools.byName.get(home.pool ?? '');
    let held = NOTHING;
    for (const { record } of home.volumes)
      held = plus(plus(held, record.reservedMilli), { disk: toMilli(record.sizeMiB) });
    for (const { assignment } of this.tasksOf(home)) held = beyond(held, amountsOf(assignment?.template.need));
    if (!pool || (covers(held, home.chargedMilli) && covers(home.chargedMilli, held))) return;
    pools.chargeReservation(pool, asNeed(home.chargedMilli), -1);
    pools.chargeReservation(pool, asNeed(held), 1);
    home.chargedMilli = held;
  }

  takeDirty(): Home[] {
    const homes = [...this.#dirty];
    if (homes.length > 0) this.#dirty.clear();
    return homes;
  }

  #noteChange(home: Home): void {
    this.markDirty(home);
    const job = this.jobOf(home);
    if (!job) return;
    const { context, jobs, tasks } = this.#needs;
    jobs.markDirty(job);
    if (!home.isDue) return;
    // If it has lost its volumes, it goes back to the queue.
    tasks.markDirty(tasks.ensureInstance(job, home.instance));
    context.timers.set({ kind: 'next-turn' }, context.nowMs);
  }

  #index(record: VolumeRecord): Volume {
    const key = keyOf(record.pool, record.job);
    const homes = this.#homesByJob.get(key) ?? new Map<number, Home>();
    const home = homes.get(record.instance) ?? new Home(record);
    this.#homesByJob.set(key, homes.set(record.instance, home));
    const volume = new Volume(record, home, this.#needs.context.nowMs);
    // In the order of their ids, so that every leader picks the same one to label the task's scalars with.
    home.volumes = [...home.volumes, volume].sort((a, b) => (a.record.id < b.record.id ? -1 : 1));
    this.#byId.set(record.id, volume);
    return volume;
  }
}
