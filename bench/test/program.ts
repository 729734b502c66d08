import { fileURLToPath } from 'node:url';
import { execa } from 'execa';

const PROGRAM = fileURLToPath(new URL('../../bin/paceline-bench.js', import.meta.url));

export function bench(args: string[], env = {}) {
  return execa(process.execPath, [PROGRAM, ...args], { reject: false, env });
}
