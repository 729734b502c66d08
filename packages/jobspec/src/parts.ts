// What files of jobs and files of pools have in common.
import type { PlainMap } from './plain-data.js';
import type { Path } from './problems.js';

/** Keys that a file may have at its top and that mean nothing: an editor's schema, and homes for YAML anchors. */
export const IGNORED_KEY = /^(\$schema$|x-)/;

/** A document holds one job or pool, or a list of them. */
export function itemsIn(value: unknown): [prefix: Path, item: unknown][] {
  return Array.isArray(value) ? value.map((item: unknown, index) => [[index], item]) : [[[], value]];
}

/** `name` is the one that it was sent under, and stands in if it has none. */
export function withoutIgnoredKeys(value: PlainMap, name: string | undefined): PlainMap {
  const kept = Object.entries(value).filter(([key]) => !IGNORED_KEY.test(key));
  return { ...Object.fromEntries(kept), name: value.name === undefined ? name : value.name };
}
