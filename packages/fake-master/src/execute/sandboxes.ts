import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';

const MAX_ENDED_SANDBOXES = 1000;

export interface Sandbox {
  readonly key: string;
  readonly folder: string;
  /** Of its first process, once that has started. */
  pid?: number;
  /** Of a default executor: the sandboxes of its tasks, by task id. */
  members?: Map<string, Sandbox>;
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

  createParent(agentId: string, frameworkId: string, executorId: string): Sandbox {
    const parent = this.create(agentId, frameworkId, executorId);
    mkdirSync(join(parent.folder, 'tasks'));
    for (const name of ['stdout', 'stderr']) writeFileSync(join(parent.folder, name), '');
    return parent;
  }

  /** It is `containers/ID` in its parent, with the link `tasks/TASK`, and is removed with its parent. */
  createNested(parent: Sandbox, taskId: string): Sandbox {
    const sandbox = { key: parent.key, folder: join(parent.folder, 'containers', String(++this.#count)) };
    const link = join(parent.folder, 'tasks', taskId);
    mkdirSync(sandbox.folder, { recursive: true });
    rmSync(link, { force: true });
    symlinkSync(sandbox.folder, link);
    (parent.members ??= new Map()).set(taskId, sandbox);
    return sandbox;
  }

  end(sandbox: Sandbox): void {
    if (this.#ended.push(sandbox) <= MAX_ENDED_SANDBOXES) return;
    const oldest = this.#ended.shift() as Sandbox;
    if (this.#latest.get(oldest.key) === oldest) this.#latest.delete(oldest.key);
    // What cannot be removed now goes with the root.
    rm(oldest.folder, { recursive: true, force: true }).catch(() => undefined);
  }

  latest(agentId: string, frameworkId: string, executorId: string): Sandbox | undefined {
    return this.#latest.get(keyOf(agentId, frameworkId, executorId));
  }

  /** The real path of `/frameworks/ID/executors/ID/runs/latest/FILE`, if there is such a file. It throws if that is outside. */
  async resolve(agentId: string, path: string): Promise<string | undefined> {
    const [, frameworkId = '', executorId = '', name = ''] =
      /^\/frameworks\/([^/]+)\/executors\/([^/]+)\/runs\/latest(\/.*)?$/s.exec(path) ?? [];
    const folder = this.latest(agentId, frameworkId, executorId)?.folder;
    if (folder === undefined) return undefined;
    const real = await realpath(folder + name).catch(() => undefined);
    if (real === undefined || `${real}${sep}`.startsWith(`${folder}${sep}`)) return real;
    throw new Error(`'${folder}${name}' is inaccessible.`);
  }
}
