// Files as bytes, text and JSON lines, whether or not they are gzipped.
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { constants, createGunzip } from 'node:zlib';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf } from '@paceline/mesos/errors';
import { malformed, TraceError } from './errors.js';
import type { Findings } from './trace.js';

const GZIP_MAGIC = Buffer.from([0x1f, 0x8b]);
/** A line that names a million tasks takes about a quarter of this. */
const MAX_LINE_CHARS = 64 * 2 ** 20;

async function* chunksOf(path: string, findings?: Findings): AsyncGenerator<Buffer> {
  try {
    const isGzipped = GZIP_MAGIC.equals(await buffer(createReadStream(path, { end: 1 })));
    const file = createReadStream(path);
    // A sync flush hands over what a file holds even if it stops in the middle of a block.
    const unpack = { finishFlush: constants.Z_SYNC_FLUSH };
    yield* (isGzipped ? pipeline(file, createGunzip(unpack), () => undefined) : file) as AsyncIterable<Buffer>;
  } catch (error) {
    const isDamage = (error as NodeJS.ErrnoException).code?.startsWith('Z_');
    if (!isDamage || !findings) throw new TraceError('unreadable', `Cannot read ${path}: ${messageOf(error)}.`);
    findings.notes.push(`${path} is damaged (${messageOf(error)}). It is replayed up to the damage.`);
  }
}

/** Reads little more than `maxBytes`, and says whether that was all. */
export async function readText(
  path: string,
  maxBytes: number,
  findings?: Findings,
): Promise<{ text: string; isWhole: boolean }> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of chunksOf(path, findings)) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > maxBytes) break;
  }
  return { text: legacyHookDecode(Buffer.concat(chunks)), isWhole: size <= maxBytes };
}

export interface JsonLine {
  readonly line: number;
  readonly value: unknown;
}

/** Skips blank lines, and a last line that a crash cut short. */
export async function* jsonLines(path: string, findings: Findings): AsyncGenerator<JsonLine> {
  const decoder = new TextDecoder();
  let rest = '';
  let line = 0;
  function* parse(texts: readonly string[], isLast = false): Generator<JsonLine> {
    for (const text of texts) {
      line++;
      if (text.trim() === '') continue;
      const value = tryJson(text);
      if (value !== undefined) yield { line, value };
      else if (!isLast) throw malformed(path, line, 'this is not JSON. Repair the line or remove it.');
      else if (text.includes('}\r{')) throw malformed(path, line, 'lines end in a bare CR. Save it with LF or CRLF.');
      else findings.notes.push(`The last line of ${path}, line ${line}, is incomplete and was skipped.`);
    }
  }
  for await (const chunk of chunksOf(path, findings)) {
    const texts = decoder.decode(chunk, { stream: true }).split('\n');
    texts[0] = rest + (texts[0] ?? '');
    rest = texts.pop() ?? '';
    if (rest.length > MAX_LINE_CHARS) throw malformed(path, line + 1, 'the line is longer than the limit of 64 MiB.');
    yield* parse(texts);
  }
  yield* parse([rest], true);
}

export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
