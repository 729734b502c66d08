// Reads a file of pools. What depends on a scheduler's other pools is checked there.
import { MAX_POOL_FILE_BYTES, MAX_PROBLEMS, MAX_SCALARS } from './limits.js';
import { itemsIn, withoutIgnoredKeys } from './parts.js';
import { isMap, type PlainMap } from './plain-data.js';
import type { PoolSpec } from './pool-spec.js';
import { fileError, formatPath, JobSpecError, problemOf, type Fault, type Path, type Position } from './problems.js';
import { defaultMessage, faultsOf } from './schema/issues.js';
import { tightened } from './schema/loose.js';
import { POOL, poolSchema } from './schema/pool.js';
import { misnamedScalars } from './schema/scalar-names.js';
import { shapeAt } from './schema/shape.js';
import { textOf, type Source } from './text/decode.js';
import { readYaml } from './text/yaml.js';

/** A pool, and where its file has the keys that can clash with other pools. */
export interface PlacedPool {
  readonly spec: PoolSpec;
  readonly nameAt: Position;
  /** By resource. */
  readonly reservationAt: ReadonlyMap<string, Position>;
}

export interface PoolOptions {
  /** The name of the file's only pool, when it is known already. The pool may then leave its own out. */
  readonly name?: string;
}

/** Reads one pool or several: YAML documents between `---` lines, or a list. Throws a `JobSpecError` with every problem. */
export function parsePools(source: Source, { name }: PoolOptions = {}): PlacedPool[] {
  const isText = (keys: Path): boolean => shapeAt(POOL, keys)?.isText ?? false;
  const documents = readYaml(textOf(source, MAX_POOL_FILE_BYTES), { maxBytes: MAX_POOL_FILE_BYTES, isText });
  const written = documents.flatMap((document) =>
    itemsIn(document.value).map(([prefix, value]) => ({
      value,
      locate: (path: Path) => document.locate([...prefix, ...path]),
    })),
  );
  if (written.length === 0)
    throw fileError('The file has no pool. The least that one needs is a name: {"name": "eng"}.');
  if (name !== undefined && written.length > 1)
    throw fileError(`The file has ${written.length} pools. Under a pool's name, send only that one.`);

  const problems = documents.flatMap((document) => document.problems);
  const pools = new Map<string, PlacedPool>();
  for (const { value, locate } of written) {
    if (problems.length > MAX_PROBLEMS) break;
    const { spec, faults } = checkPool(value, name);
    const earlier = spec && pools.get(spec.name);
    if (earlier) faults.push({ path: ['name'], text: `is that of the pool in line ${earlier.nameAt.line}: keep one` });
    for (const fault of faults) problems.push(problemOf(fault, locate(fault.path), 'pool'));
    if (!spec || earlier) continue;
    const reserved = Object.keys(spec.reservation ?? {});
    const reservationAt = new Map(reserved.map((resource) => [resource, locate(['reservation', resource])]));
    pools.set(spec.name, { spec, nameAt: locate(['name']), reservationAt });
  }
  if (problems.length > 0) throw new JobSpecError(problems);
  return [...pools.values()];
}

export function checkPool(value: unknown, name: string | undefined): { spec?: PoolSpec; faults: Fault[] } {
  const refusal = (text: string): { faults: Fault[] } => ({ faults: [{ path: [], text }] });
  if (!isMap(value)) return refusal('must be a map, with keys such as name and limit');
  if ('command' in value || 'container' in value) return refusal('is a job: "paceline run" submits it');
  if (Array.isArray(value.pools)) return refusal('must not be under a key "pools": make the list the whole file');
  const pool = tightened(withoutIgnoredKeys(value, name), POOL);
  const result = poolSchema.safeParse(pool, { error: defaultMessage });
  if (!result.success) {
    const faults = faultsOf(result.error.issues, pool, POOL);
    const told = new Set(faults.map(({ path }) => formatPath(path)));
    return { faults: [...faults, ...misnamedResources(pool).filter(({ path }) => !told.has(formatPath(path)))] };
  }
  const spec = JSON.parse(JSON.stringify(result.data)) as PoolSpec;
  const faults = [...misnamedResources(pool), ...reservationsAboveLimit(spec)];
  if (name !== undefined && spec.name !== name)
    faults.push({ path: ['name'], text: `must be ${JSON.stringify(name)}, the name that it was sent under` });
  return { spec, faults };
}

function misnamedResources(pool: PlainMap): Fault[] {
  return ['reservation', 'limit'].flatMap((key): Fault[] => {
    const names = isMap(pool[key]) ? Object.keys(pool[key]) : [];
    if (names.length > MAX_SCALARS) return [{ path: [key], text: `must name at most ${MAX_SCALARS} resources` }];
    const misplaced = names.filter((name) => POOL.fields.has(name));
    return [
      ...misplaced.map((name) => ({
        path: [name],
        text: 'is not a resource: it belongs at the top level of the pool',
      })),
      ...misnamedScalars(names, names, 'a pool counts no ports'),
    ].map((fault) => ({ ...fault, path: [key, ...fault.path] }));
  });
}

function reservationsAboveLimit({ reservation = {}, limit = {} }: PoolSpec): Fault[] {
  const reserved = new Map(Object.entries(reservation));
  return Object.entries(limit)
    .filter(([resource, most]) => (reserved.get(resource) ?? 0) > most)
    .map(([resource, most]) => ({
      path: ['reservation', resource],
      text: `is above the limit of ${most}: lower it, or raise the limit`,
    }));
}
