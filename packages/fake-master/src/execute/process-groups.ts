// Every command leads a process group, so that it can be signalled with all that it started.
import { spawn, type ChildProcess, type ChildProcessByStdio, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import type { Exit } from '../tasks/runtime.js';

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

export class ProcessGroups {
  readonly #reaper: ChildProcessByStdio<Writable, null, null>;
  readonly #leaders = new Set<ChildProcess>();

  constructor(folder: string) {
    // Detached, so that Ctrl-C does not reach it.
    this.#reaper = spawn('/bin/sh', ['-c', REAPER, 'fake-master-reaper', folder], {
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#reaper.stdin.on('error', () => undefined);
  }

  start(file: string, args: string[], options: SpawnOptions, onExit: (exit: Exit, error?: Error) => void): Signaller {
    const leader = spawn(file, args, { ...options, detached: true });
    const { pid } = leader;
    leader.once('error', (error) => onExit({ code: NOT_FOUND }, error));
    if (pid === undefined) return () => undefined;

    const signal: Signaller = (name) => {
      try {
        if (this.#leaders.has(leader)) process.kill(-pid, name);
      } catch {
        // The group is already empty.
      }
    };
    this.#leaders.add(leader);
    this.#reaper.stdin.write(`+ ${pid}\n`);
    leader.once('exit', (code, name) => {
      // As when a container is destroyed.
      signal('SIGKILL');
      this.#leaders.delete(leader);
      this.#reaper.stdin.write(`- ${pid}\n`);
      onExit(name ? { signal: name } : { code: code ?? 0 });
    });
    return signal;
  }

  async close(): Promise<void> {
    const running = [this.#reaper, ...this.#leaders].filter((child) => (child.exitCode ?? child.signalCode) === null);
    const exits = running.map((child) => once(child, 'exit'));
    this.#reaper.stdin.end();
    await Promise.all(exits);
  }
}
