import { mkdirSync, mkdtempSync, realpathSync } from 'node:fs';
import { open, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';

const MAX_ENDED_SANDBOXES = 1000;
const MAX_READ_BYTES = 16 * 4096;

export interface Sandbox {
  readonly key: string;
  readonly folder: string;
}

function keyOf(agentId: string, frameworkId: string, executorId: string): string {
  return [agentId, frameworkId, executorId].join('/');
}

/** The working folders of tasks. Those of the last thousand that ended are kept. */
export class Sandboxes {
  readonly root = realpathSync(mkdtempSync(join(tmpdir(), 'fake-master-')));
  readonly #latest = new Map<string, Sandbox>();
  readonly #ended: Sandbox[] = [];
  #count = 0;

  create(agentId: string, frameworkId: string, executorId: string): Sandbox {
    const sandbox = { key: keyOf(agentId, frameworkId, executorId), folder: join(this.root, String(++this.#count)) };
    mkdirSync(sandbox.folder);
    this.#latest.set(sandbox.key, sandbox);
    return sandbox;
  }

  end(sandbox: Sandbox): void {
    if (this.#ended.push(sandbox) <= MAX_ENDED_SANDBOXES) return;
    const oldest = this.#ended.shift() as Sandbox;
    if (this.#latest.get(oldest.key) === oldest) this.#latest.delete(oldest.key);
    // What cannot be removed now goes with the root.
    rm(oldest.folder, { recursive: true, force: true }).catch(() => undefined);
  }

  /** `path` is `/frameworks/ID/executors/ID/runs/latest/FILE`. Nothing if there is no such file inside the sandbox. */
  async read(
    agentId: string,
    path: string,
    offset: number,
    length: number,
  ): Promise<{ size: number; data: Buffer } | undefined> {
    const [, frameworkId = '', executorId = '', name = ''] =
      /^\/frameworks\/([^/]+)\/executors\/([^/]+)\/runs\/latest\/(.+)$/.exec(path) ?? [];
    const folder = this.#latest.get(keyOf(agentId, frameworkId, executorId))?.folder;
    const real = folder && (await realpath(join(folder, name)).catch(() => undefined));
    if (!real?.startsWith(`${folder}${sep}`)) return undefined;
    const file = await open(real);
    try {
      const { size } = await file.stat();
      const wanted = Math.max(0, Math.min(length, MAX_READ_BYTES, size - offset));
      const { buffer, bytesRead } = await file.read(Buffer.alloc(wanted), 0, wanted, offset);
      return { size, data: buffer.subarray(0, bytesRead) };
    } finally {
      await file.close();
    }
  }
}
