// RESERVE and CREATE. What is still to do follows from the offers alone, so any step can be lost or repeated.
import { toMilli } from '@paceline/core';
import type { OperationBuilder } from '@paceline/taskbuilder';
import type { Job } from '../../jobs/job.js';
import type { Template } from '../../jobs/template.js';
import { required } from '../../records/assert.js';
import type { VolumeRecord } from '../../records/volumes.js';
import { amountsOf, asNeed, beyond, covers, larger, NOTHING, plus } from '../../volumes/amounts.js';
import type { Volume } from '../../volumes/home.js';
import { volumeIdOf } from '../../volumes/ids.js';
import { shortOf } from '../shortages.js';
import { bySize, diskLackOf } from './first-home.js';
import type { HomeNeeds } from './needs.js';
import type { Operations } from './operations.js';
import { labelsFor, showsVolume } from './shown.js';
import type { Visit } from './visit.js';
import { poolAtLimit, type Wish } from './wishes.js';

/** How long a volume may fail to appear before it is taken not to exist. */
export const PATIENCE_MS = 30_000;

export function isMissing({ missingSinceMs, record }: Volume, { agent }: Visit, nowMs: number): boolean {
  return nowMs >= (missingSinceMs ?? Infinity) + PATIENCE_MS && !showsVolume([agent.info.storage], record);
}

/** An empty volume never takes the place of one that a task has had. */
function needsCreating(volume: Volume, visit: Visit, nowMs: number): boolean {
  const { phase } = volume.record;
  return !visit.shows(volume) && (phase === 'creating' || (phase !== 'used' && isMissing(volume, visit, nowMs)));
}

export function lacksVolumes({ home }: Wish, next: Template, visit: Visit, nowMs: number): boolean {
  const own = home.keptOf(next.volumes);
  return own.length < next.volumes.length || own.some((volume) => needsCreating(volume, visit, nowMs));
}

export const limitLackOf = (pool: string): string => `the limit of the pool ${pool} leaves no room for it`;

/** Has the pool charged for the next task. Returns the pool whose limit forbids that, if one does. */
export function charge({ job, attached: [first], totalMilli }: Wish, { volumes }: HomeNeeds): string | undefined {
  if (!job || !first || covers(first.record.reservedMilli, totalMilli)) return undefined;
  const pool = poolAtLimit(job, beyond(totalMilli, first.record.reservedMilli));
  if (pool === undefined) volumes.save(first, { reservedMilli: larger(first.record.reservedMilli, totalMilli) });
  return pool;
}

export class Reserving {
  readonly #around: HomeNeeds;
  readonly #operations: Operations;

  constructor(around: HomeNeeds, operations: Operations) {
    this.#around = around;
    this.#operations = operations;
  }

  /**
   * Stores the records of the volumes that the instance lacks, and returns a builder that creates them and reserves
   * for its task. If that cannot all be done, it changes nothing and says what is lacking. A new instance has no wish.
   */
  create(job: Job, instance: number, next: Template, visit: Visit, wish?: Wish): OperationBuilder | string {
    const { context, volumes } = this.#around;
    const { agent } = visit;
    const builder = visit.newBuilder(next.need.part);
    const records: VolumeRecord[] = [];
    let moreMilli = NOTHING;
    for (const spec of bySize(next.volumes)) {
      const [own] = wish?.home.keptOf([spec]) ?? [];
      if (own && !needsCreating(own, visit, context.nowMs)) continue;
      const record = own?.record ?? this.#newRecord(job, instance, spec, visit);
      const { id, askedMiB, diskType: type } = record;
      const sizeMiB = builder.createVolume({ id, path: spec.path, sizeMiB: askedMiB, type }, labelsFor(record), {
        reserveId: this.#operations.idFor('reserve', id, agent),
        createId: this.#operations.idFor('create', id, agent),
      });
      if (sizeMiB === undefined) return diskLackOf(spec);
      records.push({ ...record, sizeMiB });
      moreMilli = plus(moreMilli, { disk: toMilli(sizeMiB - record.sizeMiB) });
    }

    const first = required(
      wish?.attached[0]?.record ?? records.toSorted((a, b) => (a.id < b.id ? -1 : 1))[0],
      'a volume',
    );
    const totalMilli = wish?.totalMilli ?? amountsOf(next.taskNeed);
    const lack = this.#reserveFor(first, wish?.spareMilli ?? totalMilli, builder, visit);
    if (lack !== undefined) return lack;
    const pool = poolAtLimit(job, plus(moreMilli, beyond(totalMilli, first.reservedMilli)));
    if (pool !== undefined) return limitLackOf(pool);

    for (const record of records) {
      const volume = volumes.byId.get(record.id);
      if (!volume) volumes.add(record);
      else if (volume.record.sizeMiB !== record.sizeMiB) volumes.save(volume, { sizeMiB: record.sizeMiB });
    }
    const stored = required(volumes.byId.get(first.id), 'a volume');
    if (!covers(first.reservedMilli, totalMilli))
      volumes.save(stored, { reservedMilli: larger(first.reservedMilli, totalMilli) });
    return builder;
  }

  /** For volumes that exist. It adds to the builder, or notes that nothing is lacking or what is. */
  reserve(wish: Wish, builder: OperationBuilder, visit: Visit): void {
    const { jobs } = this.#around;
    const { home, job, task, attached, spareMilli, totalMilli } = wish;
    const [first] = attached;
    if (!job || !first) return;
    const pool = poolAtLimit(job, beyond(totalMilli, first.record.reservedMilli));
    const before = builder.operations.length;
    home.lack = pool === undefined ? this.#reserveFor(first.record, spareMilli, builder, visit) : limitLackOf(pool);
    if (home.lack !== undefined) return;
    charge(wish, this.#around);
    if (builder.operations.length > before) this.#operations.noteSent(first);
    else if (task) {
      home.grownMilli = spareMilli;
      jobs.markDirty(job);
    }
  }

  #reserveFor(
    record: VolumeRecord,
    milli: Wish['spareMilli'],
    builder: OperationBuilder,
    visit: Visit,
  ): string | undefined {
    const id = this.#operations.idFor('reserve', record.id, visit.agent);
    const shortages = builder.reserve(asNeed(milli).scalarsMilli, labelsFor(record), id);
    return shortages.length > 0 ? shortOf(shortages, '', 'to reserve', 0).lacks : undefined;
  }

  #newRecord(job: Job, instance: number, spec: Template['volumes'][number], { agent, role }: Visit): VolumeRecord {
    const { context, controls } = this.#around;
    const frameworkId = required(controls.record.frameworkId, 'the framework id');
    const owner = { job: job.name, instance, name: spec.name };
    return {
      id: volumeIdOf(owner, this.#operations.nextSerial(), job.pool.name, frameworkId),
      ...{ pool: job.pool.name, ...owner, diskType: spec.type, askedMiB: spec.size, sizeMiB: 0, role, frameworkId },
      ...{ agentId: agent.info.id, hostname: agent.info.hostname, createdAtMs: context.nowMs },
      ...{ phase: 'creating', reservedMilli: NOTHING },
    };
  }
}
