// Short runs of bytes. Up to a few hundred, a loop over words is faster than a call into Node or a subarray.

export interface Span {
  readonly view: DataView;
  readonly start: number;
  readonly end: number;
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function spanOf(bytes: Uint8Array): Span {
  return { view: viewOf(bytes), start: 0, end: bytes.length };
}

/** Shares the span's memory. */
export function bufferOf({ view, start, end }: Span): Buffer {
  return Buffer.from(view.buffer, view.byteOffset + start, end - start);
}

export function lengthOf({ start, end }: Span): number {
  return end - start;
}

/** Whether the part's bytes are at this place. There must be room for them. */
export function holdsAt(within: DataView, at: number, { view, start, end }: Span): boolean {
  const shift = at - start;
  let from = start;
  // Equal doubles have equal bytes, except for the two zeros. Whatever this leaves open, the words decide.
  for (; from + 8 <= end; from += 8) {
    const double = view.getFloat64(from, true);
    if (double !== within.getFloat64(from + shift, true) || double === 0) break;
  }
  for (; from + 4 <= end; from += 4) {
    if (view.getInt32(from, true) !== within.getInt32(from + shift, true)) return false;
  }
  for (; from < end; from++) if (view.getUint8(from) !== within.getUint8(from + shift)) return false;
  return true;
}

/** Returns where the copy ends. */
export function copyTo(into: DataView, at: number, { view, start, end }: Span): number {
  const shift = at - start;
  let from = start;
  for (; from + 4 <= end; from += 4) into.setInt32(from + shift, view.getInt32(from, true), true);
  for (; from < end; from++) into.setUint8(from + shift, view.getUint8(from));
  return end + shift;
}

export function hashOf(view: DataView, start: number, end: number): number {
  let hash = end - start;
  let from = start;
  for (; from + 4 <= end; from += 4) hash = Math.imul(hash ^ (hash >>> 15) ^ view.getInt32(from, true), 0x9e3779b1);
  for (; from < end; from++) hash = Math.imul(hash ^ view.getUint8(from), 0x9e3779b1);
  return hash;
}
