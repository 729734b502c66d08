import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';

export function fileMiB(path: string): number {
  return (statSync(path, { throwIfNoEntry: false })?.size ?? 0) / 2 ** 20;
}

export function folderMiB(dir: string): number {
  return readdirSync(dir).reduce((sum, name) => sum + fileMiB(join(dir, name)), 0);
}
