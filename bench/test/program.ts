import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';

const PROGRAM = fileURLToPath(new URL('../../bin/paceline-bench.js', import.meta.url));

export function bench(args: string[], env = {}) {
  return execa(process.execPath, [PROGRAM, ...args], { reject: false, env });
}

export function tempDir() {
  const dir = mkdtempSync(join(tmpdir(), 'paceline-bench-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}
