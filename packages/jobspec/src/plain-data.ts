export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** So that the order of keys in a file never makes a task differ. */
export function sortedByKey<Value>(map: Readonly<Record<string, Value>>): Record<string, Value> {
  return Object.fromEntries(Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1)));
}

export function withoutUndefined<Fields extends object>(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Fields;
}

/** Undefined for an empty list or map. */
export function unlessEmpty<Holder extends object>(holder: Holder | undefined): Holder | undefined {
  return holder && Object.values(holder).some((value) => value !== undefined) ? holder : undefined;
}

export function valueAt(holder: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce<unknown>((value, key) => Object.getOwnPropertyDescriptor(value ?? {}, key)?.value, holder);
}
