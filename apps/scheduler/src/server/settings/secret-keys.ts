// The keys that seal secrets, as people write them. No message quotes a line.
import { Keyring, type SecretKey } from '@paceline/engine';
import { UserError } from '../../common/errors.js';
import { readFileOf } from '../../common/read-file.js';
import { insideQuotes } from '../../common/saved-text.js';
import { tokenLines } from '../../common/token-text.js';
import type { Settings } from './table.js';

export const SECRET_KEYS_VARIABLE = 'PACELINE_SECRET_KEYS';
const FLAG = '--secret-keys-file';
const HOW = 'Write ID:HEX, such as k1: followed by the output of "openssl rand -hex 32".';

export async function loadKeyring({ secretKeysFile: file }: Settings, env: NodeJS.ProcessEnv): Promise<Keyring> {
  const given = env[SECRET_KEYS_VARIABLE];
  if (file === undefined) return new Keyring(given?.trim() ? parseSecretKeys(given, SECRET_KEYS_VARIABLE) : []);
  if (given?.trim()) throw new UserError(`Both ${FLAG} and ${SECRET_KEYS_VARIABLE} give keys. Keep one.`);
  if (/:\s*[\da-f]{64}\b/i.test(file))
    throw new UserError(
      `${FLAG} takes the path of a file, and not a key. Put the key in a file, or in ${SECRET_KEYS_VARIABLE}.`,
    );
  return new Keyring(parseSecretKeys(await readFileOf(FLAG, file), file));
}

/** Lines or commas part the keys. */
export function parseSecretKeys(text: string, source: string): SecretKey[] {
  const keys: SecretKey[] = [];
  for (const { text: line, place } of tokenLines(text, source)) {
    const entries = unquoted(line).split(',');
    for (const entry of entries.filter((part) => part.trim() !== '')) {
      const key = parseKey(entry, place);
      if (keys.some(({ id }) => id === key.id))
        throw new UserError(`${place}: an earlier key has the same id. Give each key an id of its own.`);
      keys.push(key);
    }
  }
  if (keys.length === 0) throw new UserError(`${source} holds no key. ${HOW}`);
  return keys;
}

function parseKey(entry: string, place: string): SecretKey {
  const [id = '', hex, ...more] = unquoted(entry).split(':').map(unquoted);
  if (hex === undefined) throw new UserError(`${place}: the id or its colon is missing. ${HOW}`);
  if (more.length > 0) throw new UserError(`${place}: there is more than one colon. Give each key its own line.`);
  // Ids are shown and stored, so a key must not pass for one.
  if (!/^[\w.-]{1,32}$/.test(id))
    throw new UserError(`${place}: an id has 1 to 32 ASCII letters, digits, and the signs . _ -. ${HOW}`);
  if (!/^[\da-f]{64}$/i.test(hex)) throw new UserError(`${place}: a key is exactly 64 hexadecimal digits. ${HOW}`);
  return { id, bytes: Buffer.from(hex, 'hex') };
}

function unquoted(text: string): string {
  return (insideQuotes(text.trim()) ?? text).trim();
}
