import { DEFAULT_POOL, parentNameOf, type PoolSpec } from '@paceline/jobspec';
import type { Need } from '@paceline/taskbuilder';
import { required } from '../records/assert.js';
import type { Context } from '../records/context.js';
import type { PoolRecord } from '../records/pools.js';
import { Pool } from './pool.js';

/** Every pool and what its tasks use, and the only place where either is changed. */
export class PoolTree {
  /** It changes with any reservation, and with what tasks that are not preemptible use. */
  firmRevision = 0;
  readonly #context: Context;
  readonly #byName = new Map<string, Pool>();
  readonly #changed = new Set<Pool>();
  readonly #loosened = new Set<Pool>();
  readonly byName: ReadonlyMap<string, Pool> = this.#byName;

  constructor(context: Context, stored: readonly PoolRecord[]) {
    this.#context = context;
    for (const spec of parentsFirst([{ name: DEFAULT_POOL }, ...stored])) this.#put(spec);
  }

  /** For a name that has been checked. */
  named(name: string): Pool {
    return required(this.#byName.get(name), `the pool ${name}`);
  }

  /** Creates or changes them. They may come in any order. */
  set(specs: readonly PoolSpec[]): void {
    for (const spec of parentsFirst(specs)) {
      this.noteLoosened(this.#put(spec));
      this.#context.step.writes.push({ type: 'pool', record: spec });
    }
  }

  remove(pool: Pool): void {
    this.firmRevision++;
    this.#byName.delete(pool.name);
    pool.parent?.children.delete(pool);
    this.#context.step.writes.push({ type: 'remove-pool', name: pool.name });
  }

  /** Adds this many such tasks to what the pool and those above it use. Below 0, it takes them off. */
  charge(leaf: Pool, need: Need, tasks: number, isService: boolean, isFirm: boolean): void {
    for (const pool of leaf.lineage) {
      pool.taskCount += tasks;
      if (!isService) pool.batchTaskCount += tasks;
    }
    this.#use(leaf, need, tasks, isService, isFirm);
  }

  /** The same for volumes, and for what is reserved beside them while no task uses it. */
  chargeReservation(leaf: Pool, need: Need, change: 1 | -1): void {
    this.#use(leaf, need, change, true, true);
  }

  #use(leaf: Pool, need: Need, tasks: number, isService: boolean, isFirm: boolean): void {
    if (isFirm) this.firmRevision++;
    for (const pool of leaf.lineage) {
      for (const { name, milli } of need.scalarsMilli) {
        const account = pool.accountOf(name);
        account.usedMilli += milli * tasks;
        if (isService) account.usedByServicesMilli += milli * tasks;
        if (isFirm) account.usedFirmlyMilli += milli * tasks;
      }
      if (tasks < 0 && pool.limits.length > 0) this.#loosened.add(pool);
    }
    this.#changed.add(leaf);
  }

  /** The pool's limit may admit work that it did not. */
  noteLoosened(pool: Pool): void {
    this.#loosened.add(pool);
    this.#changed.add(pool);
  }

  /** Those whose keys or usage have changed since the last call. The usage of the pools above them has changed too. */
  takeChanged(): Pool[] {
    return drained(this.#changed);
  }

  takeLoosened(): Pool[] {
    return drained(this.#loosened);
  }

  #put(spec: PoolSpec): Pool {
    this.firmRevision++;
    const known = this.#byName.get(spec.name);
    if (known) {
      known.configure(spec);
      return known;
    }
    const parentName = parentNameOf(spec.name);
    const pool = new Pool(spec, parentName === undefined ? undefined : this.named(parentName));
    pool.parent?.children.add(pool);
    this.#byName.set(pool.name, pool);
    return pool;
  }
}

function parentsFirst(specs: readonly PoolSpec[]): PoolSpec[] {
  return specs.toSorted((a, b) => a.name.length - b.name.length);
}

function drained(pools: Set<Pool>): Pool[] {
  const all = [...pools];
  if (all.length > 0) pools.clear();
  return all;
}
