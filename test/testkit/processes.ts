import { spawnSync } from 'node:child_process';

/** A zombie has ended: in a container, nothing may collect it. */
export function isAlive(pid: number | string) {
  const { stdout } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid).trim()], { encoding: 'utf8' });
  return /^\s*[^Z\s]/.test(stdout);
}
