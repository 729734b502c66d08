// What templates write: numbers and booleans in quotes, and keys with nothing after them.
import { isMap, valueAt, type PlainMap } from '../plain-data.js';
import type { Field, Shape } from './shape.js';
import { checkedPort } from './task.js';

/** The spellings that YAML reads as a decimal number or a boolean when they have no quotes. */
export const NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?$/;
export const BOOLEAN = /^(?:true|True|TRUE|false|False|FALSE)$/;

/**
 * `env:` with every line under it commented out is no `env`, but a blank `instances:` is a value that went missing. In
 * an override, a blank key could as well be meant to take the job's value away.
 */
export function mayBeBlank({ shape, required, blankIsAbsent }: Field, isInOverride: boolean): boolean {
  return !isInOverride && !required && (shape.isHolder || !!blankIsAbsent);
}

/** The job or pool as it would be written by hand, so that both spellings have the same spec. */
export function tightened(written: PlainMap, root: Shape): PlainMap {
  let portNames: Set<unknown> | undefined;
  const namesPort = (value: unknown): boolean =>
    typeof value === 'string' && NUMBER.test(value) && (portNames ??= portNamesOf(written)).has(value);

  function tighten(value: unknown, shape: Shape, isInOverride: boolean): unknown {
    if (typeof value === 'string') return unquoted(value, shape);
    if (isMap(value)) return tightenMap(value, shape, isInOverride);
    if (!Array.isArray(value) || shape.fields.size === 0) return value;
    return value.map((item: unknown) => (isMap(item) ? tightenMap(item, shape, isInOverride) : item));
  }

  function tightenMap(map: PlainMap, { fields, others }: Shape, isInOverride: boolean): PlainMap {
    if (fields.size === 0 && !others?.fields.size) return map;
    const entries: [string, unknown][] = [];
    for (const [name, value] of Object.entries(map)) {
      const field = fields.get(name);
      if (value === null && field && mayBeBlank(field, isInOverride)) continue;
      const shape = field?.schema === checkedPort && namesPort(value) ? undefined : (field?.shape ?? others);
      entries.push([name, shape ? tighten(value, shape, isInOverride || name === 'overrides') : value]);
    }
    return Object.fromEntries(entries);
  }

  return tightenMap(written, root, false);
}

function unquoted(text: string, { takesNumber, takesBoolean }: Shape): unknown {
  if (takesNumber && NUMBER.test(text)) return Number(text);
  return takesBoolean && BOOLEAN.test(text) ? text.toLowerCase() === 'true' : text;
}

/** A port can be named "8080", and a health check that says so then means that port. */
function portNamesOf(job: PlainMap): Set<unknown> {
  const holders = [job, ...Object.values(isMap(job.overrides) ? job.overrides : {})];
  return new Set(holders.flatMap((holder) => valueAt(holder, ['ports'])).map((port) => valueAt(port, ['name'])));
}
