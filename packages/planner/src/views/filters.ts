/** For labels and attributes. `wanted` is a key, perhaps with `=` and a value. A key may itself hold a `=`. */
export function hasEntry(entries: Iterable<readonly [string, string]>, wanted: string): boolean {
  return [...entries].some(([key, value]) => wanted === key || wanted === `${key}=${value}`);
}
