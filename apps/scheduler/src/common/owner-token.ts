// Where the system cannot say who is calling, a scheduler without tokens leaves one in its user's home for the CLI.
import { randomBytes } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { messageOf } from '@paceline/mesos/errors';
import { UserError } from './errors.js';

export interface OwnerToken {
  readonly secret: string;
  readonly file: string;
}

/** Each start makes a new token, so one that a crash left behind opens nothing. */
export async function writeOwnerToken(address: string, port: number): Promise<OwnerToken> {
  const token = { secret: randomBytes(24).toString('hex'), file: fileOf(address, port) };
  try {
    await mkdir(dirname(token.file), { recursive: true, mode: 0o700 });
    // Writing into an old file would keep that file's mode.
    await rm(token.file, { force: true });
    await writeFile(token.file, `${token.secret}\n`, { flag: 'wx', mode: 0o600 });
  } catch (error) {
    throw new UserError(`Cannot write the owner's token: ${messageOf(error)}. Set HOME, or give --tokens-file.`);
  }
  return token;
}

/**
 * The token of our user's scheduler at this URL, if it wrote one. Connect with `family`: `localhost` is two addresses,
 * and another user may listen on the same port of the other one.
 */
export async function findOwnerToken(url: URL): Promise<{ secret: string; family: 4 | 6 } | undefined> {
  const port = Number(url.port || (url.protocol === 'https:' ? 443 : 80));
  const addresses = url.hostname === 'localhost' ? ['127.0.0.1', '::1'] : [url.hostname.replace(/^\[|\]$/g, '')];
  for (const address of addresses) {
    try {
      const secret = (await readFile(fileOf(address, port), 'utf8')).trim();
      return { secret, family: address.includes(':') ? 6 : 4 };
    } catch {
      // There is no such file, or this user has no home.
    }
  }
  return undefined;
}

function fileOf(address: string, port: number): string {
  return join(homedir(), '.paceline', `token-${address.replaceAll(':', '_')}-${port}`);
}
