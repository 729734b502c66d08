// Some of these run for each overridden instance, where a loop is several times as quick as `Object.fromEntries`.
export type PlainMap = Record<string, unknown>;

export function isMap(value: unknown): value is PlainMap {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** So that the order of keys in a file never makes a task differ. */
export function sortedByKey<Fields extends object>(map: Fields): Fields {
  return Object.fromEntries(Object.entries(map).sort(([a], [b]) => (a < b ? -1 : 1))) as Fields;
}

export function withoutUndefined<Fields extends object>(fields: Fields): Fields {
  const defined = {} as Fields;
  for (const key in fields) if (fields[key] !== undefined) defined[key] = fields[key];
  return defined;
}

export function only<Fields extends object>(fields: Fields, keys: readonly (keyof Fields)[]): Partial<Fields> {
  const kept: Partial<Fields> = {};
  for (const key of keys) if (Object.hasOwn(fields, key)) kept[key] = fields[key];
  return kept;
}

export function without<Fields extends object>(fields: Fields, keys: readonly (keyof Fields)[]): Fields {
  if (!keys.some((key) => key in fields)) return fields;
  const kept = {} as Fields;
  for (const key in fields) if (!keys.includes(key)) kept[key] = fields[key];
  return kept;
}

/** Undefined for an empty list or map. */
export function unlessEmpty<Holder extends object>(holder: Holder | undefined): Holder | undefined {
  return holder && Object.values(holder).some((value) => value !== undefined) ? holder : undefined;
}

export function valueAt(holder: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce<unknown>((value, key) => Object.getOwnPropertyDescriptor(value ?? {}, key)?.value, holder);
}
