// What a process has cost so far, read from outside, so that every program is measured in the same way.
import { readdirSync, readFileSync } from 'node:fs';

export interface Usage {
  /** Of every thread, and of the processes that it started. */
  readonly cpuMs: number;
  readonly mainThreadCpuMs: number;
  readonly memoryMiB: number;
  readonly peakMemoryMiB: number;
}

/** Linux reports CPU time in hundredths of a second on every architecture that Node supports. */
const MS_PER_TICK = 10;
const KIB_PER_MIB = 1024;

/** Undefined once the process has ended, and on any system but Linux. */
export function readUsage(pid: number): Usage | undefined {
  try {
    return readFromProc(pid);
  } catch {
    return undefined;
  }
}

function readFromProc(pid: number): Usage | undefined {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  const sizeMiB = (field: string): number => Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / KIB_PER_MIB;
  if (Number.isNaN(sizeMiB('VmRSS'))) return undefined;
  const { ownMs, reapedMs } = readCpu(`/proc/${pid}/stat`);
  const usage = {
    cpuMs: ownMs + reapedMs,
    mainThreadCpuMs: readCpu(`/proc/${pid}/task/${pid}/stat`).ownMs,
    memoryMiB: sizeMiB('VmRSS'),
    peakMemoryMiB: sizeMiB('VmHWM'),
  };
  for (const child of childrenOf(pid).map(readUsage)) {
    usage.cpuMs += child?.cpuMs ?? 0;
    usage.memoryMiB += child?.memoryMiB ?? 0;
    usage.peakMemoryMiB += child?.peakMemoryMiB ?? 0;
  }
  return usage;
}

function readCpu(statPath: string): { ownMs: number; reapedMs: number } {
  const stat = readFileSync(statPath, 'utf8');
  // The program's name, in brackets, may itself hold spaces and brackets.
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [user = 0, system = 0, reapedUser = 0, reapedSystem = 0] = fields.slice(11, 15).map(Number);
  return { ownMs: (user + system) * MS_PER_TICK, reapedMs: (reapedUser + reapedSystem) * MS_PER_TICK };
}

function childrenOf(pid: number): number[] {
  return readdirSync(`/proc/${pid}/task`).flatMap((thread) => {
    try {
      return (readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').match(/\d+/g) ?? []).map(Number);
    } catch {
      // The thread has just ended.
      return [];
    }
  });
}
