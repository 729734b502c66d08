import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Kind } from '../resources/kind.js';
import type { Pool } from '../resources/pool.js';

export interface VolumeLink {
  /** A name in the sandbox. */
  readonly path: string;
  readonly folder: string;
}

/** The folders that hold the files of persistent volumes. They belong to a host, whatever id its agent has. */
export class VolumeFolders {
  readonly #root: string;

  constructor(root: string) {
    this.#root = resolve(root);
  }

  /** Like Mesos, it skips a volume whose path has a slash. */
  linksOf(hostNumber: number, { amounts }: Pool): VolumeLink[] {
    return amounts.flatMap(({ kind }) => {
      const path = kind.disk?.volume?.container_path;
      return path === undefined || path.includes('/') ? [] : { path, folder: this.#folderOf(hostNumber, kind) };
    });
  }

  erase(hostNumber: number, volume: Kind): void {
    rmSync(this.#folderOf(hostNumber, volume), { recursive: true, force: true, maxRetries: 3 });
  }

  #folderOf(hostNumber: number, { role = '*', disk }: Kind): string {
    return join(this.#root, `agent-${hostNumber}`, encodeURIComponent(role), disk?.persistence?.id ?? '');
  }
}

export function linkVolumes(links: readonly VolumeLink[] | undefined, sandbox: string): void {
  for (const { path, folder } of links ?? []) {
    mkdirSync(folder, { recursive: true });
    symlinkSync(folder, join(sandbox, path));
  }
}
