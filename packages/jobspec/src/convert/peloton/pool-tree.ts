// Names the pools that are converted together, and finds the one that an id or a path means.
import { parentNameOf } from '../../pool-spec.js';
import { quoted } from '../../problems.js';
import { DEFAULT_POOL } from '../../schema/pool.js';
import { jobNameOf } from '../common.js';
import type { Fields } from '../fields.js';
import { referenceIn, ROOT_ID, type PoolDraft } from './pool.js';

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** Paceline's own `default` can have no children. */
const DEFAULT_WITH_CHILDREN = `${DEFAULT_POOL}-pool`;

/** `/eng/ml.v2` becomes `eng.ml-v2`. */
function nameOfPath(path: string): string {
  const parts = path.split('/').filter(Boolean);
  return parts.map((part) => jobNameOf(part).replaceAll('.', '-')).join('.');
}

export class PoolTree {
  readonly names: ReadonlyMap<PoolDraft, string>;
  readonly #byReference = new Map<string, PoolDraft>();
  readonly #movesDefault: boolean;
  readonly #leaves: readonly string[];

  constructor(drafts: readonly PoolDraft[]) {
    for (const draft of drafts) this.#byReference.set(draft.ownName, draft);
    for (const draft of drafts) if (draft.id !== undefined) this.#byReference.set(draft.id, draft);
    const placed = drafts.map((draft) => [draft, nameOfPath(this.#pathOf(draft, new Set()))] as const);
    this.#movesDefault = placed.some(([, name]) => name.startsWith(`${DEFAULT_POOL}.`));
    this.names = new Map(placed.map(([draft, name]) => [draft, this.#renamed(name)]));
    const parents = new Set([...this.names.values()].map(parentNameOf));
    this.#leaves = [...this.names.values()].filter((name) => !parents.has(name));
    for (const [draft, name] of this.names) this.#report(draft, name);
  }

  /** The name for a Peloton path. Anything else is a name already. */
  nameOf(pool: string): string {
    return pool.includes('/') ? this.#renamed(nameOfPath(pool)) : pool;
  }

  /** The pool of a job's config, unless the user has chosen one. */
  poolOf(config: Fields, chosen: string | undefined): string | undefined {
    const id = referenceIn(config, 'respoolId');
    if (chosen !== undefined) return chosen;
    if (id === undefined) return this.#guess(config);
    const draft = this.#byReference.get(id);
    if (draft) return this.names.get(draft);
    if (!UUID.test(id)) return this.nameOf(id) || undefined;
    const remedy = 'Convert the output of "peloton respool dump" with it, or give --pool';
    config.note('respoolId', `no converted pool has this id, so the job goes into ${DEFAULT_POOL}. ${remedy}`);
    return undefined;
  }

  /** Peloton's client takes the pool on its command line, so a job's own file seldom has one. */
  #guess(config: Fields): string | undefined {
    if (this.#leaves.length === 0) return undefined;
    const only = this.#leaves.length === 1 ? this.#leaves[0] : undefined;
    config.note([], `names no pool, so it goes into ${only ?? DEFAULT_POOL}. Give --pool to choose another`);
    return only;
  }

  #pathOf(draft: PoolDraft, below: Set<PoolDraft>): string {
    const { path, parentId = ROOT_ID, ownName, config } = draft;
    if (path !== undefined) return path;
    if (parentId === ROOT_ID) return ownName;
    if (parentId.includes('/')) return `${parentId}/${ownName}`;
    const parent = this.#byReference.get(parentId);
    if (parent && !below.add(draft).has(parent)) return `${this.#pathOf(parent, below)}/${ownName}`;
    if (parent) config.invalid('parent', 'leads back to this pool');
    else
      config.unsupported('parent', `no converted pool is ${quoted(parentId)}. Convert the parent's file with this one`);
    return ownName;
  }

  #renamed(name: string): string {
    const [top, ...rest] = name.split('.');
    return this.#movesDefault && top === DEFAULT_POOL ? [DEFAULT_WITH_CHILDREN, ...rest].join('.') : name;
  }

  #report({ config, path, parentId }: PoolDraft, name: string): void {
    if (name.split('.').includes('')) config.invalid('name', 'must be given, with ASCII letters or digits in it');
    if (this.#movesDefault && name === DEFAULT_WITH_CHILDREN)
      config.note('name', `becomes ${name}, as the pool ${DEFAULT_POOL} can have no children`);
    if ((path ?? parentId) === undefined)
      config.note([], `names no parent, so it is at the top of the tree. To move it, name it PARENT.${name}`);
  }
}
