import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Only its owner can enter the directory, and it is removed even after a signal, since it may hold secrets. */
export async function inTemporaryDir<Result>(use: (dir: string) => Promise<Result>): Promise<Result> {
  const dir = mkdtempSync(join(tmpdir(), 'paceline-'));
  const remove = (): void => {
    for (const signal of SIGNALS) process.off(signal, removeAndEnd);
    rmSync(dir, { recursive: true, force: true });
  };
  const removeAndEnd = (signal: NodeJS.Signals): void => {
    remove();
    process.kill(process.pid, signal);
  };
  for (const signal of SIGNALS) process.on(signal, removeAndEnd);
  try {
    return await use(dir);
  } finally {
    remove();
  }
}
