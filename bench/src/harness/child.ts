import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { createInterface } from 'node:readline';
import { BenchError } from '../errors.js';
import type { Scope } from './scope.js';

const KEPT_LINES = 12;
const KEPT_LINE_LENGTH = 500;
const STOP_DEADLINE_MS = 15_000;

export interface ChildOptions extends Pick<SpawnOptions, 'env' | 'shell'> {
  /** Starts a sentence, such as "The scheduler". */
  readonly name: string;
  readonly onLine?: (line: string) => void;
  /** Opens a channel for `process.send`. */
  readonly ipc?: boolean;
  /** An exit with status 0 does not fail the scope. */
  readonly mayExit?: boolean;
  /** What ends it when the scope closes. */
  readonly stopSignal?: NodeJS.Signals;
}

/** A process that must live as long as its scope. It leads a group, so that what a shell starts ends with it. */
export class Child {
  readonly process: ChildProcess;
  readonly #lastLines: string[] = [];
  readonly #closed: Promise<void>;
  #isStopping = false;
  #hasClosed = false;

  constructor(scope: Scope, command: string, args: readonly string[], options: ChildOptions) {
    const { name, onLine, ipc, mayExit, stopSignal, ...spawnOptions } = options;
    this.process = spawn(command, args, {
      ...spawnOptions,
      detached: true,
      serialization: 'advanced',
      stdio: ['ignore', 'pipe', 'pipe', ipc ? 'ipc' : 'ignore'],
    });
    for (const input of [this.process.stdout, this.process.stderr]) {
      if (!input) continue;
      createInterface({ input }).on('line', (line) => {
        if (this.#lastLines.push(line.slice(0, KEPT_LINE_LENGTH)) > KEPT_LINES) this.#lastLines.shift();
        onLine?.(line);
      });
    }
    this.process.on('error', (error) => scope.fail(new BenchError(`${name} failed: ${error.message}`)));
    const killOnExit = (): void => this.#signal('SIGKILL');
    process.once('exit', killOnExit);
    this.#closed = new Promise((resolve) => {
      this.process.once('close', (status, signal) => {
        this.#hasClosed = true;
        process.off('exit', killOnExit);
        resolve();
        if (this.#isStopping || (mayExit && status === 0)) return;
        scope.fail(new BenchError(`${name} ended early (${signal ?? `status ${String(status)}`}).${this.lastWords()}`));
      });
    });
    scope.defer(() => this.stop(stopSignal));
  }

  get pid(): number {
    return this.process.pid ?? NaN;
  }

  lastWords(): string {
    return this.#lastLines.length === 0 ? '' : ` Its last lines:\n${this.#lastLines.join('\n')}`;
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    this.#isStopping = true;
    this.#signal(signal);
    const deadline = setTimeout(() => this.#signal('SIGKILL'), STOP_DEADLINE_MS);
    await this.#closed;
    clearTimeout(deadline);
  }

  #signal(signal: NodeJS.Signals): void {
    if (this.#hasClosed || this.process.pid === undefined) return;
    try {
      process.kill(-this.process.pid, signal);
    } catch {
      // It has just ended.
    }
  }
}
