// Every command leads a process group, so that it can be signalled with all that it started.
import { spawn, type ChildProcess, type ChildProcessByStdio, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import type { Exit } from '../tasks/runtime.js';
import { processTree, type ProcessEntry } from './process-tree.js';

const NOT_FOUND = 127;

/** Keeps the list of live groups. When its input ends, even by our SIGKILL, it kills them and removes the folder. */
const REAPER = `
groups=' '
while read -r change group; do
  if [ "$change" = + ]; then groups="$groups$group "; else groups="\${groups%% $group *} \${groups#* $group }"; fi
done
for group in $groups; do kill -s KILL -- "-$group"; done
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }
`;

export type Signaller = (signal: NodeJS.Signals) => void;

export interface StartOptions extends SpawnOptions {
  /** How long the other processes may outlive the first. Default 0. */
  readonly lingerMs?: number;
  /** Whether SIGTERM reaches only the first process. */
  readonly termsLeaderOnly?: boolean;
  readonly onStart?: (pid: number) => void;
}

export class ProcessGroups {
  readonly #reaper: ChildProcessByStdio<Writable, null, null>;
  /** Each leader, with the function that kills all that it started. */
  readonly #destroyers = new Map<ChildProcess, () => void>();
  #isClosed = false;

  constructor(folder: string) {
    // Detached, so that Ctrl-C does not reach it.
    this.#reaper = spawn('/bin/sh', ['-c', REAPER, 'fake-master-reaper', folder], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#reaper.stdin.on('error', () => undefined);
  }

  start(
    file: string,
    args: string[],
    { lingerMs = 0, termsLeaderOnly = false, onStart, ...options }: StartOptions,
    onExit: (exit: Exit, error?: Error) => void,
  ): Signaller {
    const leader = spawn(file, args, { ...options, detached: true });
    const { pid } = leader;
    leader.once('error', (error) => onExit({ code: NOT_FOUND }, error));
    if (pid === undefined) return () => undefined;

    onStart?.(pid);
    let tree: ProcessEntry[] = [];
    let lingering: NodeJS.Timeout | undefined;
    const signal: Signaller = (name) => {
      if (!this.#destroyers.has(leader)) return;
      tree = processTree(pid, tree);
      if (termsLeaderOnly && name === 'SIGTERM') {
        leader.kill(name);
        return;
      }
      send(-pid, name);
      for (const member of tree) if (member.group !== pid) send(member.pid, name);
    };
    const destroy = (): void => {
      clearTimeout(lingering);
      signal('SIGKILL');
      this.#destroyers.delete(leader);
      this.#reaper.stdin.write(`- ${pid}\n`);
    };
    this.#destroyers.set(leader, destroy);
    this.#reaper.stdin.write(`+ ${pid}\n`);
    leader.once('exit', (code, name) => {
      if (!this.#isClosed) lingering = setTimeout(destroy, lingerMs);
      onExit(name ? { signal: name } : { code: code ?? 0 });
    });
    return signal;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    const children = [this.#reaper, ...this.#destroyers.keys()];
    const exits = children
      .filter((child) => (child.exitCode ?? child.signalCode) === null)
      .map((child) => once(child, 'exit'));
    for (const destroy of this.#destroyers.values()) destroy();
    this.#reaper.stdin.end();
    await Promise.all(exits);
  }
}

function send(target: number, signal: NodeJS.Signals): void {
  try {
    process.kill(target, signal);
  } catch {
    // It has already ended.
  }
}
