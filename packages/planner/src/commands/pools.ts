// What users can do to pools.
import { isDeepStrictEqual } from 'node:util';
import type { PoolView, SetPool } from '@paceline/api';
import { DEFAULT_POOL, type PoolSpec } from '@paceline/jobspec';
import { counted } from '@paceline/text';
import type { Owners } from '../events/owners.js';
import { checkPools } from '../pools/checks.js';
import type { Pool } from '../pools/pool.js';
import { Refusal } from '../records/refusal.js';
import { poolNamed, poolViewer } from '../views/pools.js';
import { listed } from '../views/wording.js';

export function setPools(owners: Owners, specs: readonly PoolSpec[]): SetPool[] {
  const { pools } = owners;
  checkPools(pools, specs, contentsDescriber(owners));
  const edits = specs.map((spec) => {
    const before = pools.byName.get(spec.name)?.spec;
    return { spec, action: before ? (isDeepStrictEqual(before, spec) ? 'none' : 'update') : 'create' } as const;
  });
  pools.set(edits.filter(({ action }) => action !== 'none').map(({ spec }) => spec));
  const viewOf = poolViewer(owners);
  return edits.map(({ spec, action }) => ({ ...viewOf(pools.named(spec.name)), action }));
}

export function deletePool(owners: Owners, name: string): PoolView {
  const pool = poolNamed(owners, name);
  if (name === DEFAULT_POOL)
    throw new Refusal('pool-in-use', `The pool ${name} takes the jobs that name no pool, so it cannot be deleted.`);
  if (pool.children.size > 0) {
    const children = listed([...pool.children].map((child) => child.name).sort());
    throw new Refusal('pool-in-use', `The pool ${name} has children: ${children}. Delete those first.`);
  }
  const contents = contentsDescriber(owners)(pool);
  if (contents !== undefined)
    throw new Refusal('pool-in-use', `The pool ${name} has ${contents}. Move or delete what is in it first.`);
  const view = poolViewer(owners)(pool);
  owners.pools.remove(pool);
  return view;
}

/** Names what lives in a pool. A finished or stopped job does too, since it can be started again. */
function contentsDescriber({ jobs, secrets, volumes }: Owners): (pool: Pool) => string | undefined {
  const describers = [
    describerOf(
      'job',
      [...jobs.byName.values()].map(({ pool, name }) => ({ pool: pool.name, name })),
    ),
    describerOf(
      'secret',
      secrets.existing.map(({ record }) => record),
    ),
    describerOf(
      'volume',
      [...volumes.byId.values()].map(({ record: { pool = '', id } }) => ({ pool, name: id })),
    ),
  ];
  return (pool) => describers.flatMap((describe) => describe(pool) ?? []).join(' and ') || undefined;
}

function describerOf(noun: string, all: readonly { pool: string; name: string }[]): (pool: Pool) => string | undefined {
  const namesByPool = new Map<string, string[]>();
  for (const { pool, name } of all) {
    const names = namesByPool.get(pool) ?? [];
    if (names.push(name) === 1) namesByPool.set(pool, names);
  }
  return (pool) => {
    const names = namesByPool.get(pool.name);
    return names && `${counted(names.length, noun)} (${listed(names)})`;
  };
}
