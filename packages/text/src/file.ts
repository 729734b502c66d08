// The one way to read a file that a user names. It may be huge, or a device or a pipe that never ends.
import { createReadStream } from 'node:fs';
import type { Readable } from 'node:stream';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

const MIB = 2 ** 20;

/** A path, or a stream such as standard input. */
export type FileSource = string | Readable;

/** Rejects as soon as the limit is passed. The message leaves naming the file to the caller. */
export async function readBytes(source: FileSource, limitMiB = 1): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let sizeBytes = 0;
  try {
    for await (const chunk of (typeof source === 'string'
      ? createReadStream(source)
      : source) as AsyncIterable<Buffer>) {
      sizeBytes += chunk.length;
      if (sizeBytes > limitMiB * MIB) throw new Error(`it is over the limit of ${limitMiB} MiB`);
      chunks.push(chunk);
    }
  } catch (cause) {
    throw (cause as NodeJS.ErrnoException).code === 'EISDIR' ? new Error('it is a folder', { cause }) : cause;
  }
  return Buffer.concat(chunks);
}

/** As UTF-8, or as whatever the file's byte order mark says. */
export async function readText(source: FileSource, limitMiB?: number): Promise<string> {
  return legacyHookDecode(await readBytes(source, limitMiB));
}
