import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SWEEPER = fileURLToPath(new URL('sweeper.js', import.meta.url));

/** A temporary folder that goes, with every process marked with it, at `sweep` or when this process dies. */
export function sweptDir() {
  const dir = mkdtempSync(join(tmpdir(), 'paceline-live-'));
  // Detached, so that Ctrl-C does not reach it.
  const sweeper = spawn(process.execPath, [SWEEPER, dir], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
  const exited = once(sweeper, 'exit');
  const sweep = async () => {
    sweeper.stdin.end();
    await exited;
  };
  return { dir, sweep };
}
