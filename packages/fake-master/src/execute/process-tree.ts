// Finds the processes that Mesos signals and measures along with a task's first one. It reads /proc, so only Linux has any.
import { readdirSync, readFileSync } from 'node:fs';

export interface ProcessEntry {
  readonly pid: number;
  readonly parent: number;
  readonly group: number;
  readonly session: number;
  /** The pid with its start time, since a pid alone is used again. */
  readonly identity: string;
  readonly userSeconds: number;
  readonly systemSeconds: number;
  readonly residentBytes: number;
}

const TICKS_PER_SECOND = 100;
const PAGE_BYTES = 4096;

function readEntry(pid: string): ProcessEntry | [] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The program's name comes first, and may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    const [parent, group, session] = fields.slice(1, 4).map(Number) as [number, number, number];
    return {
      pid: Number(pid),
      parent,
      group,
      session,
      identity: `${pid}@${fields[19] ?? ''}`,
      userSeconds: Number(fields[11]) / TICKS_PER_SECOND,
      systemSeconds: Number(fields[12]) / TICKS_PER_SECOND,
      residentBytes: Number(fields[21]) * PAGE_BYTES,
    };
  } catch {
    // It has just ended.
    return [];
  }
}

export function allProcesses(): ProcessEntry[] {
  if (process.platform !== 'linux') return [];
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap(readEntry);
}

/** Those in the session or found earlier, with their children and all that share a session with any of them. */
export function processTree(session: number, earlier: readonly ProcessEntry[], all = allProcesses()): ProcessEntry[] {
  const known = new Set(earlier.map(({ identity }) => identity));
  const tree = new Set(all.filter((entry) => entry.session === session || known.has(entry.identity)));
  for (const member of tree) {
    for (const entry of all) if (entry.parent === member.pid || entry.session === member.session) tree.add(entry);
  }
  return [...tree];
}
