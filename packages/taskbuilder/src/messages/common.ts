import type { WaitMs } from '../task-spec.js';
import { ONLY, Pair } from '../wire/fields.js';
import type { Text, Writer } from '../wire/writer.js';

export function writeId(out: Writer, field: number, id: Text): void {
  const message = out.open(field);
  out.text(ONLY, id);
  out.close(message);
}

/** A label, a variable or a Docker parameter. */
export function writePair(out: Writer, field: number, key: Text, value: Text): void {
  const pair = out.open(field);
  out.text(Pair.key, key);
  out.text(Pair.value, value);
  out.close(pair);
}

/** The entries of an open `Labels` or `Environment`. */
export function writePairs(out: Writer, pairs: Readonly<Record<string, string>> | undefined): void {
  if (pairs) for (const key of Object.keys(pairs)) writePair(out, ONLY, key, pairs[key] as string);
}

export function msOf(wait: WaitMs): number {
  return wait === 'none' ? 0 : wait;
}

export function writeDuration(out: Writer, field: number, ms: number): void {
  const duration = out.open(field);
  out.varint(ONLY, Math.round(ms * 1e6));
  out.close(duration);
}
