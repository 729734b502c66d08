// Turns the keys of a spec into those of a policy or a task, as their declarations say.
import { isMap, only, type PlainMap } from './plain-data.js';
import type { Field, Shape } from './schema/shape.js';

interface Purpose {
  /** For the defaults that depend on it. */
  readonly job?: object;
  /** Leave out the keys whose change restarts nothing. */
  readonly restartingOnly?: boolean;
}

export function resolve(value: unknown, shape: Shape, purpose: Purpose): unknown {
  if (Array.isArray(value)) return value.map((item: unknown) => resolve(item, shape, purpose));
  if (!isMap(value)) return value;
  const resolved: PlainMap = {};
  if (shape.others) for (const name in value) resolved[name] = resolve(value[name], shape.others, purpose);
  for (const field of shape.fields.values()) {
    const result = resolveField(field, value, purpose);
    if (result !== undefined) resolved[field.resolvedName] = result;
  }
  return resolved;
}

export function resolveField(field: Field, holder: object, purpose: Purpose): unknown {
  let value = (holder as PlainMap)[field.name] ?? field.default;
  if (value === undefined || (purpose.restartingOnly && field.restarts === false)) return undefined;
  if (typeof value === 'function') value = (value as (job: unknown) => unknown)(purpose.job);
  if (field.toMs) value = field.toMs(value);
  else if (field.shape.resolves) value = resolve(value, field.shape, purpose);
  return field.as ? field.as(value, (field.needs && only(holder as PlainMap, field.needs)) as never) : value;
}
