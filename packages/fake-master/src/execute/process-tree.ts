// Finds the processes that Mesos signals along with a task's first one. It reads /proc, so only Linux has any.
import { readdirSync, readFileSync } from 'node:fs';

export interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  /** The pid with its start time, since a pid alone is used again. */
  readonly identity: string;
}

function readEntry(pid: string): ProcessEntry | [] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The program's name comes first, and may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [parent, group, session] = fields.slice(1, 4).map(Number) as [number, number, number];
    return { pid: Number(pid), parent, group, session, identity: `${pid}@${fields[19] ?? ''}` };
  } catch {
    // It has just ended.
    return [];
  }
}

/** Those in the session or found earlier, with their children and all that share a session with any of them. */
export function processTree(session: number, earlier: readonly ProcessEntry[]): ProcessEntry[] {
  if (process.platform !== 'linux') return [];
  const all = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readEntry);
  const known = new Set(earlier.map(({ identity }) => identity));
  const tree = new Set(all.filter((entry) => entry.session === session || known.has(entry.identity)));
  for (const member of tree) {
    for (const entry of all) if (entry.parent === member.pid || entry.session === member.session) tree.add(entry);
  }
  return [...tree];
}
