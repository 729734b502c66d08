import { spawnSync } from 'node:child_process';

const found = new Set<string>();

/** Whether this machine has a user of that name. Mesos does not take a number for a user id, as `id` would. */
export function hasUser(name: string): boolean {
  if (found.has(name)) return true;
  if (/^\+?\d*$|\0/.test(name) || spawnSync('id', ['-u', '--', name], { stdio: 'ignore' }).status !== 0) return false;
  found.add(name);
  return true;
}
