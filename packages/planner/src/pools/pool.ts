import { toMilli } from '@paceline/core';
import { poolPolicyOf, type PoolPolicy, type PoolSpec } from '@paceline/jobspec';
import type { Need } from '@paceline/taskbuilder';

/** One resource of one pool. What its tasks use includes what those of the pools below it do. */
export interface Account {
  readonly resource: string;
  usedMilli: number;
  /** The part of that which will not come free by itself. */
  usedByServicesMilli: number;
  /** The part of it that is not preemptible. */
  usedFirmlyMilli: number;
  reservedMilli: number;
  limitMilli: number;
}

/** Revocable cpus are no part of it, so no pool is charged for them. */
export function milliIn({ scalarsMilli }: Need, resource: string): number {
  for (const { name, milli } of scalarsMilli) if (name === resource) return milli;
  return 0;
}

export const headroomMilliOf = ({ limitMilli, usedMilli }: Account): number => limitMilli - usedMilli;

/** A part of the cluster that jobs, or further pools, live in. Only the pool tree changes one. */
export class Pool {
  spec: PoolSpec;
  readonly parent: Pool | undefined;
  /** Itself, its parent, and so on to the top of the tree. */
  readonly lineage: readonly Pool[];
  readonly children = new Set<Pool>();
  readonly accounts = new Map<string, Account>();
  /** The accounts that have a limit, and those that have a reservation. */
  limits: readonly Account[] = [];
  reservations: readonly Account[] = [];
  share = 1;
  /** Tasks count until they have ended or are given up. */
  taskCount = 0;
  batchTaskCount = 0;

  constructor(spec: PoolSpec, parent: Pool | undefined) {
    this.spec = spec;
    this.parent = parent;
    this.lineage = [this, ...(parent?.lineage ?? [])];
    this.configure(spec);
  }

  get name(): string {
    return this.spec.name;
  }

  /** With what it inherits. */
  get policy(): PoolPolicy {
    return poolPolicyOf(this.spec, this.parent?.policy);
  }

  /** Whether it, or a pool above it, has a limit. */
  get isLimited(): boolean {
    return this.limits.length > 0 || this.parent?.isLimited === true;
  }

  /** Whether it is this pool, or below it. */
  isWithin(other: Pool): boolean {
    return this.lineage.includes(other);
  }

  /** Whether the task uses any of the resources that are reserved for the pool. */
  reservesFor(need: Need): boolean {
    return this.reservations.some(({ resource }) => milliIn(need, resource) > 0);
  }

  /** How many such tasks its own limit leaves room for. `freeMilliOf` can count the room in another way. */
  countWithinOwnLimit(need: Need, freeMilliOf = headroomMilliOf): number {
    let count = Infinity;
    for (const account of this.limits) {
      const milli = milliIn(need, account.resource);
      if (milli > 0) count = Math.min(count, Math.max(0, Math.floor(freeMilliOf(account) / milli)));
    }
    return count;
  }

  /** The nearest pool of its lineage whose limit leaves no room for the task. */
  stoppedAt(need: Need): Pool | undefined {
    return this.countWithinOwnLimit(need) === 0 ? this : this.parent?.stoppedAt(need);
  }

  accountOf(resource: string): Account {
    let account = this.accounts.get(resource);
    if (!account) {
      account = {
        resource,
        usedMilli: 0,
        usedByServicesMilli: 0,
        usedFirmlyMilli: 0,
        reservedMilli: 0,
        limitMilli: Infinity,
      };
      this.accounts.set(resource, account);
    }
    return account;
  }

  configure(spec: PoolSpec): void {
    this.spec = spec;
    this.share = this.policy.share;
    for (const account of this.accounts.values()) Object.assign(account, { reservedMilli: 0, limitMilli: Infinity });
    for (const [name, amount] of Object.entries(spec.limit ?? {})) this.accountOf(name).limitMilli = toMilli(amount);
    for (const [name, amount] of Object.entries(spec.reservation ?? {}))
      this.accountOf(name).reservedMilli = toMilli(amount);
    this.limits = [...this.accounts.values()].filter(({ limitMilli }) => limitMilli < Infinity);
    this.reservations = [...this.accounts.values()].filter(({ reservedMilli }) => reservedMilli > 0);
  }
}
