import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { fileError, type Position } from '../problems.js';

/** A file's text or bytes. Bytes are UTF-8, or UTF-16 with a byte order mark. */
export type Source = string | Uint8Array;

export function textOf(source: Source, maxBytes: number): string {
  if (Buffer.byteLength(source) > maxBytes) throw fileError(`The file is over the limit of ${maxBytes / 2 ** 20} MiB.`);
  const text = typeof source === 'string' ? source.replace(/^\uFEFF/, '') : legacyHookDecode(source);
  const isDamaged = typeof source !== 'string' && text.includes('\uFFFD') && !isUtf8(source);
  const at = text.indexOf(isDamaged ? '\uFFFD' : '\0');
  if (at < 0) return text;
  throw fileError('The file is not UTF-8 text. Save it as UTF-8.', positionIn(text, at));
}

export function positionIn(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return { line: lines.length, column: (lines.at(-1) ?? '').length + 1 };
}
