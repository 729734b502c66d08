import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { messageOf } from '@paceline/mesos/errors';
import { UserError } from '../../common/errors.js';

const MAX_FILE_BYTES = 1024 * 1024;

/** Reads the file that a flag names, in UTF-8 or whatever its byte order mark says. */
export async function readText(flag: string, file: string): Promise<string> {
  const bytes = await buffer(createReadStream(file, { end: MAX_FILE_BYTES })).catch((error: unknown) => {
    throw new UserError(`Cannot read ${file}, the file of ${flag}: ${messageOf(error)}`);
  });
  if (bytes.length > MAX_FILE_BYTES)
    throw new UserError(`${file} is over 1 MiB. Check that ${flag} names the right file.`);
  return legacyHookDecode(bytes);
}
