// Whether a change leaves the tree of pools sound. What one pool can get wrong by itself is checked with its file.
import { toMilli } from '@paceline/core';
import { DEFAULT_POOL, nearestWord, parentNameOf, type PoolSpec } from '@paceline/jobspec';
import { grouped } from '@paceline/text/numbers';
import { Refusal } from '../records/refusal.js';
import type { PoolTree } from './pool-tree.js';
import type { Pool } from './pool.js';
import { amountText, numberText } from './wording.js';

const MAX_POOLS = 10_000;
const MAX_FAULTS = 100;

export interface PoolFault {
  readonly code: 'unknown-pool' | 'pool-in-use' | 'invalid-pool';
  /** One of the pools that were given. */
  readonly pool: string;
  /** The resource, if the fault is in its reservation. */
  readonly reserved?: string;
  readonly message: string;
}

/** It has the code and the message of its first fault. */
export class PoolsRefusal extends Refusal {
  readonly faults: readonly PoolFault[];

  constructor(first: PoolFault, others: readonly PoolFault[]) {
    super(first.code, first.message);
    this.faults = [first, ...others].slice(0, MAX_FAULTS);
  }
}

export function noSuchPoolText({ byName }: PoolTree, name: string): string {
  const meant = nearestWord(name, [...byName.keys()]) ?? [...byName.keys()].find((one) => one.endsWith(`.${name}`));
  return `No pool is named "${name}".${meant === undefined ? '' : ` Did you mean "${meant}"?`}`;
}

/** `describeContents` names what lives in a pool, if anything does. */
export function checkPools(
  tree: PoolTree,
  specs: readonly PoolSpec[],
  describeContents: (pool: Pool) => string | undefined,
): void {
  const given = new Map(specs.map((spec) => [spec.name, spec]));
  const added = specs.filter(({ name }) => !tree.byName.has(name));
  const [first, ...others] = [
    ...added.flatMap(({ name }) => faultInParent(tree, given, name, describeContents) ?? []),
    ...faultsInReservations(tree, given),
    ...added.slice(MAX_POOLS - tree.byName.size).map(({ name }): PoolFault => {
      const message = `The pool ${name} would be one more than the ${grouped(MAX_POOLS)} that a scheduler takes. Delete some first.`;
      return { code: 'invalid-pool', pool: name, message };
    }),
  ];
  if (first) throw new PoolsRefusal(first, others);
}

function faultInParent(
  tree: PoolTree,
  given: ReadonlyMap<string, PoolSpec>,
  pool: string,
  describeContents: (pool: Pool) => string | undefined,
): PoolFault | undefined {
  const name = parentNameOf(pool);
  if (name === undefined) return undefined;
  if (name === DEFAULT_POOL) {
    const message = `The pool ${name} takes the jobs that name no pool, so it can have no children. Give ${pool} another name.`;
    return { code: 'pool-in-use', pool, message };
  }
  const parent = tree.byName.get(name);
  if (!parent && !given.has(name)) {
    const message = `The pool ${pool} needs its parent, and no pool is named "${name}". Add that to the file, or correct the name.`;
    return { code: 'unknown-pool', pool, message };
  }
  const contents = parent && describeContents(parent);
  if (contents === undefined) return undefined;
  const cause = `The pool ${name} has ${contents}, and only a pool without children can`;
  return { code: 'pool-in-use', pool, message: `${cause}. Move or delete what is in it before you add ${pool}.` };
}

function faultsInReservations(tree: PoolTree, given: ReadonlyMap<string, PoolSpec>): PoolFault[] {
  const all = new Map([...[...tree.byName].map(([name, { spec }]) => [name, spec] as const), ...given]);
  /** By parent and resource, with the last of the given children that adds to it. */
  const sums = new Map<PoolSpec, Map<string, { milli: number; child: string | undefined }>>();
  for (const { name, reservation = {} } of all.values()) {
    const parent = all.get(parentNameOf(name) ?? '');
    if (!parent) continue;
    const ofParent = sums.get(parent) ?? new Map<string, { milli: number; child: string | undefined }>();
    sums.set(parent, ofParent);
    for (const [resource, amount] of Object.entries(reservation)) {
      const { milli = 0, child } = ofParent.get(resource) ?? {};
      ofParent.set(resource, { milli: milli + toMilli(amount), child: given.has(name) ? name : child });
    }
  }
  return [...sums].flatMap(([{ name, reservation = {} }, ofParent]) => {
    const own = new Map(Object.entries(reservation));
    return [...ofParent].flatMap(([reserved, { milli, child = name }]): PoolFault | [] => {
      const ownMilli = toMilli(own.get(reserved) ?? 0);
      if (milli <= ownMilli) return [];
      const cause = `The children of ${name} reserve ${amountText(milli, reserved)}, and ${name} itself ${ownMilli > 0 ? `only ${numberText(ownMilli)}` : 'none'}.`;
      const message = `${cause} Raise the reservation of ${name}, or lower theirs.`;
      return { code: 'invalid-pool', pool: given.has(name) ? name : child, reserved, message };
    });
  });
}
