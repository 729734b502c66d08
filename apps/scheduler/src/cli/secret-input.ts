// Reads a secret's value. No message quotes any of it.
import { isUtf8 } from 'node:buffer';
import { MAX_SECRET_BYTES } from '@paceline/taskbuilder/defaults';
import { EXIT, UserError } from '../common/errors.js';

/** A byte order mark, and CRLF. */
const MOST_DROPPED_BYTES = 5;

/** Unless it is to be `exact`, a byte order mark and one last line end are dropped, since `echo` and editors add them. */
export async function readSecretValue(
  input: AsyncIterable<Buffer> & { readonly isTTY?: boolean },
  exact: boolean,
): Promise<string> {
  if (input.isTTY) {
    const remedy =
      'Redirect a file into the command, or run: read -rs VALUE; printf %s "$VALUE" | paceline secret set NAME';
    throw new UserError(`The value comes from standard input, and a terminal would show it. ${remedy}`, EXIT.usage);
  }
  const tooLarge = refusal(`is over ${MAX_SECRET_BYTES / 1024} KiB. Use a reference for more`);
  let bytes = Buffer.alloc(0);
  for await (const chunk of input) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_SECRET_BYTES + MOST_DROPPED_BYTES) throw tooLarge;
  }
  if (!isUtf8(bytes)) throw refusal('is not UTF-8 text. Save it as UTF-8, or encode binary data, as in base64');
  if (bytes.includes(0)) throw refusal('has a NUL byte, which no variable can hold. Save it as UTF-8, or encode it');
  const value = exact ? bytes.toString() : bytes.toString().replace(/^\ufeff|\r?\n$/g, '');
  if (value === '') throw refusal('is empty. Pipe the value into the command');
  if (Buffer.byteLength(value) > MAX_SECRET_BYTES) throw tooLarge;
  return value;
}

function refusal(fault: string): UserError {
  return new UserError(`Nothing was sent, because standard input ${fault}.`);
}
