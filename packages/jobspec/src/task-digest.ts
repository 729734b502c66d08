// A task's digest is the sum of the hashes of its pieces: each field, or each key of a field that is a map.
// So an instance's digest is the job's, corrected for the few pieces that its override changes.
import { hash } from 'node:crypto';
import type { JobOverride, JobSpec, TaskFields } from './job-spec.js';
import { mergeFields, TEXT_MAPS, touches } from './merge.js';
import { overrideOf } from './overrides.js';
import { isMap, only, sortedByKey } from './plain-data.js';
import { resolveField } from './resolve.js';
import type { Field } from './schema/shape.js';
import { TASK } from './schema/task.js';

type Name = keyof TaskFields;

/** The pieces that come from one field: their sum for the job, and for an instance with an override. */
interface Part {
  /** The field, and those that bear on it. */
  readonly reads: readonly Name[];
  readonly sum: bigint;
  readonly sumWith: (override: JobOverride) => bigint;
}

const FIELDS = [...TASK.fields.values()].map((field, _, all) => {
  const own = [field.name, ...(field.needs ?? [])];
  const rivals = all.filter(({ displaces }) => displaces?.some((name) => own.includes(name)));
  return { field, reads: [...own, ...rivals.map(({ name }) => name)] as Name[] };
});

/**
 * Two digests, also of different specs, are equal exactly when `taskSpecOf` gives equal tasks. This call takes time
 * in proportion to the job's own task, and each call of its result in proportion to that instance's override.
 */
export function taskDigests(spec: JobSpec): (instance?: number) => string {
  const parts = FIELDS.map(({ field, reads }) => {
    const map = TEXT_MAPS.find((name) => name === field.name);
    return map ? mapPart(spec, map) : fieldPart(spec, field, reads);
  });
  const common = parts.reduce((total, { sum }) => total + sum, 0n);
  const commonDigest = common.toString(32);
  const digests = new Map<JobOverride, string>();
  return (instance) => {
    const override = overrideOf(spec, instance);
    if (!override) return commonDigest;
    let digest = digests.get(override);
    if (digest !== undefined) return digest;
    let total = common;
    for (const { reads, sum, sumWith } of parts) {
      if (reads.some((name) => touches(override, name))) total += sumWith(override) - sum;
    }
    digests.set(override, (digest = total.toString(32)));
    return digest;
  };
}

function fieldPart(spec: JobSpec, field: Field, reads: readonly Name[]): Part {
  const base: JobOverride = only(spec, reads);
  const pieces = new Map(piecesOf(field, base).map(([name, value]) => [name, { value, hashed: hashOf(name, value) }]));
  const sumOf = (merged: JobOverride): bigint =>
    piecesOf(field, merged).reduce((sum, [name, value]) => {
      // What an override inherits, such as a long list of volumes, is the very same value.
      const known = pieces.get(name);
      return sum + (known && known.value === value ? known.hashed : hashOf(name, value));
    }, 0n);
  const read = [...reads, 'replace' as const];
  return { reads, sum: sumOf(base), sumWith: (override) => sumOf(mergeFields(base, only(override, read))) };
}

function piecesOf(field: Field, fields: JobOverride): [name: string, value: unknown][] {
  const value = resolveField(field, fields, { restartingOnly: true });
  if (isMap(value)) return Object.keys(value).map((key) => [`${field.resolvedName}.${key}`, value[key]]);
  return value === undefined ? [] : [[field.resolvedName, value]];
}

function mapPart(spec: JobSpec, map: Name): Part {
  const hashes = new Map(Object.entries(spec[map] ?? {}).map(([key, text]) => [key, hashOf(`${map}.${key}`, text)]));
  const sum = [...hashes.values()].reduce((total, hashed) => total + hashed, 0n);
  const sumWith = (override: JobOverride): bigint => {
    const inherits = !override.replace?.includes(map);
    let total = inherits ? sum : 0n;
    for (const [key, text] of Object.entries(override[map] ?? {})) {
      total += hashOf(`${map}.${key}`, text) - ((inherits && hashes.get(key)) || 0n);
    }
    return total;
  };
  return { reads: [map], sum, sumWith };
}

function hashOf(name: string, value: unknown): bigint {
  const json = typeof value === 'object' ? JSON.stringify([name, value], inKeyOrder) : JSON.stringify([name, value]);
  return BigInt(`0x${hash('sha256', json)}`);
}

function inKeyOrder(_key: string, value: unknown): unknown {
  return isMap(value) ? sortedByKey(value) : value;
}
