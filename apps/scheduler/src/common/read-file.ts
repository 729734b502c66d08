// Reads the file that a flag names, and names both if that fails.
import { messageOf } from '@paceline/mesos/errors';
import { readBytes, readText } from '@paceline/text/file';
import { UserError } from './errors.js';

export function readFileOf(flag: string, file: string): Promise<string> {
  return readText(file).catch(refusalOf(flag, file));
}

export function readBytesOf(flag: string, file: string, limitMiB?: number): Promise<Buffer> {
  return readBytes(file, limitMiB).catch(refusalOf(flag, file));
}

function refusalOf(flag: string, file: string): (error: unknown) => never {
  return (error) => {
    throw new UserError(
      `Cannot read ${file}, the file of ${flag}: ${messageOf(error)}. Check that it is the right file.`,
    );
  };
}
