import { randomBytes } from 'node:crypto';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

/** A trial needs no setup, so its key lies beside its store, and lasts as long. */
export function devSecretKeysFile(dataDir: string): string {
  const file = join(dataDir, 'dev-secret-keys');
  if (!existsSync(file)) writeFileSync(file, `dev:${randomBytes(32).toString('hex')}\n`, { mode: 0o600 });
  return file;
}
