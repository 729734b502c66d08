// Loops that beat a call into the runtime on the short runs that tasks are made of.
import type { Span } from '@paceline/mesos/wire';

export const EMPTY_SPAN: Span = { bytes: Buffer.alloc(0), start: 0, end: 0 };

/** Returns the position after the copy. */
export function copySpan({ bytes, start, end }: Span, target: Uint8Array, at: number): number {
  for (let from = start; from < end; from++) target[at++] = bytes[from] as number;
  return at;
}

export function sameSpan(a: Span, b: Span): boolean {
  const length = a.end - a.start;
  if (length !== b.end - b.start) return false;
  for (let i = 0; i < length; i++) if (a.bytes[a.start + i] !== b.bytes[b.start + i]) return false;
  return true;
}

/** Returns the position after the varint. */
export function putVarint(value: number, target: Uint8Array, at: number): number {
  // Shifts work on 32 bits only, and durations in nanoseconds are larger.
  for (; value > 0x7fffffff; value = Math.floor(value / 128)) target[at++] = (value % 128) | 128;
  for (; value > 127; value >>= 7) target[at++] = (value & 127) | 128;
  target[at] = value;
  return at + 1;
}
