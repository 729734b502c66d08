// A task's digest is the sum of the hashes of its pieces: each field, or each key of a field that is a map.
// So an instance's digest is the job's, corrected for the few pieces that its override changes.
import { hash } from 'node:crypto';
import type { JobOverride, JobSpec, TaskFields } from './job-spec.js';
import { mergeFields, TEXT_MAPS, touches } from './merge.js';
import { overrideOf } from './overrides.js';
import { isMap, only, sortedByKey } from './plain-data.js';
import { taskOf } from './task-spec.js';

type Field = keyof TaskFields;

/** The pieces that come from some fields: their sum for the job, and for an instance with an override. */
interface Part {
  readonly fields: readonly Field[];
  readonly sum: bigint;
  readonly sumWith: (override: JobOverride) => bigint;
}

/** Every field but the text maps. Those of one group bear on each other. */
const GROUPS: readonly (readonly Field[])[] = [
  ['resources'],
  ['revocable'],
  ['command', 'args'],
  ['user', 'container'],
  ['uris'],
  ['ports'],
  ['executor'],
  ['healthCheck'],
  ['killGracePeriod'],
  ['timeLimit'],
];

/**
 * Two digests, also of different specs, are equal exactly when `taskSpecOf` gives equal tasks. This call takes time
 * in proportion to the job's own task, and each call of its result in proportion to that instance's override.
 */
export function taskDigests(spec: JobSpec): (instance?: number) => string {
  const parts = [...GROUPS.map((fields) => groupPart(spec, fields)), ...TEXT_MAPS.map((map) => mapPart(spec, map))];
  const common = parts.reduce((total, { sum }) => total + sum, 0n);
  const commonDigest = common.toString(32);
  const digests = new Map<JobOverride, string>();
  return (instance) => {
    const override = overrideOf(spec, instance);
    if (!override) return commonDigest;
    let digest = digests.get(override);
    if (digest !== undefined) return digest;
    let total = common;
    for (const { fields, sum, sumWith } of parts) {
      if (fields.some((field) => touches(override, field))) total += sumWith(override) - sum;
    }
    digests.set(override, (digest = total.toString(32)));
    return digest;
  };
}

function groupPart(spec: JobSpec, fields: readonly Field[]): Part {
  const base: JobOverride = only(spec, fields);
  const pieces = new Map(piecesOf(base).map(([name, value]) => [name, { value, hashed: hashOf(name, value) }]));
  const sumOf = (merged: JobOverride): bigint =>
    piecesOf(merged).reduce((sum, [name, value]) => {
      // What an override inherits, such as a long list of volumes, is the very same value.
      const known = pieces.get(name);
      return sum + (known && known.value === value ? known.hashed : hashOf(name, value));
    }, 0n);
  const read = [...fields, 'replace' as const];
  return { fields, sum: sumOf(base), sumWith: (override) => sumOf(mergeFields(base, only(override, read))) };
}

function piecesOf(fields: JobOverride): [name: string, value: unknown][] {
  const pieces: [string, unknown][] = [];
  for (const [field, value] of Object.entries(taskOf(fields))) {
    // `taskOf` has resources even where it was given none.
    if (field === 'resources' && !fields.resources) continue;
    if (!isMap(value)) pieces.push([field, value]);
    else for (const key of Object.keys(value)) pieces.push([`${field}.${key}`, value[key]]);
  }
  return pieces;
}

function mapPart(spec: JobSpec, map: (typeof TEXT_MAPS)[number]): Part {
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
  return { fields: [map], sum, sumWith };
}

function hashOf(name: string, value: unknown): bigint {
  const json = typeof value === 'object' ? JSON.stringify([name, value], inKeyOrder) : JSON.stringify([name, value]);
  return BigInt(`0x${hash('sha256', json)}`);
}

function inKeyOrder(_key: string, value: unknown): unknown {
  return isMap(value) ? sortedByKey(value) : value;
}
