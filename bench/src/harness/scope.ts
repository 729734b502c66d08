import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BenchError } from '../errors.js';

const POLL_MS = 20;
const openScopes = new Set<Scope>();

/** Owns the processes and folders of a run, and ends them however the run ends. */
export class Scope {
  readonly #cleanups: (() => unknown)[] = [];
  #failure: Error | undefined;
  #closed: Promise<void> | undefined;

  /** Cleanups run last to first. */
  defer(cleanup: () => unknown): void {
    this.#cleanups.push(cleanup);
  }

  async makeTempDir(): Promise<string> {
    const dir = await mkdtemp(join(tmpdir(), 'paceline-bench-'));
    this.defer(() => rm(dir, { recursive: true, force: true, maxRetries: 3 }));
    return dir;
  }

  /** Makes every wait throw, so that nobody waits for a process that has died. */
  fail(error: Error): void {
    this.#failure ??= error;
  }

  async sleep(durationMs: number): Promise<void> {
    await sleep(durationMs);
    if (this.#failure) throw this.#failure;
  }

  /** `what` completes the sentence "Gave up waiting for …". */
  async until(what: string, holds: () => boolean | Promise<boolean>, timeoutMs = 60_000): Promise<void> {
    const deadlineMs = performance.now() + timeoutMs;
    while (!(await holds())) {
      if (performance.now() > deadlineMs)
        throw new BenchError(`Gave up waiting for ${what} after ${timeoutMs / 1000} s.`);
      await this.sleep(POLL_MS);
    }
  }

  /** A process that died explains a failed request better than the request's own error does. */
  causeOf(error: unknown): unknown {
    return this.#failure ?? error;
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#cleanUp());
  }

  async #cleanUp(): Promise<void> {
    for (let cleanup = this.#cleanups.pop(); cleanup; cleanup = this.#cleanups.pop()) await cleanup();
  }
}

export async function withScope<Result>(run: (scope: Scope) => Promise<Result>): Promise<Result> {
  const scope = new Scope();
  openScopes.add(scope);
  try {
    return await run(scope);
  } catch (error) {
    throw scope.causeOf(error);
  } finally {
    await scope.close();
    openScopes.delete(scope);
  }
}

/** For Ctrl-C. */
export async function closeAllScopes(): Promise<void> {
  for (const scope of [...openScopes].reverse()) await scope.close();
}
