import { messageOf } from '@paceline/mesos/errors';
import { readText } from '@paceline/text/file';
import { UserError } from './errors.js';

export function readFileOf(flag: string, file: string): Promise<string> {
  return readText(file).catch((error: unknown) => {
    throw new UserError(
      `Cannot read ${file}, the file of ${flag}: ${messageOf(error)}. Check that it is the right file.`,
    );
  });
}
