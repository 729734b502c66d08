import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { DEFAULT_HANDLER_TIMEOUT_MS } from './defaults.js';
import { FleetError } from './errors.js';
import type { FleetHandler } from './handler.js';
import { checkTimerMs } from './time.js';

const DEFAULT_KILL_GRACE_MS = 5000;
const GROUP_POLL_MS = 20;
const OUTPUT_DRAIN_MS = 500;
const MAX_LINE_LENGTH = 8192;

export interface CommandHandlerOptions {
  /** Run by /bin/sh, with PACELINE_FLEET_TRANSITION and PACELINE_FLEET_STATUS_FILE set. */
  command: string;
  /** The command's other variables. By default, those of this process. */
  env?: Readonly<Record<string, string | undefined>> | undefined;
  /** 15 minutes by default. */
  timeoutMs?: number | undefined;
  /** From SIGTERM to SIGKILL. 5 s by default. */
  killGraceMs?: number | undefined;
  /** Gets each line of output. A line over 8,192 characters arrives in pieces. */
  onOutput?: (line: string, stream: 'stdout' | 'stderr') => void;
}

/**
 * A handler that succeeds when the command exits with 0. The command is killed, with its children,
 * at its limit or at shutdown. A newer request only keeps it from starting: machines that are half
 * powered down are worse than a late start.
 */
export function commandHandler({
  command,
  env = process.env,
  timeoutMs = DEFAULT_HANDLER_TIMEOUT_MS,
  killGraceMs = DEFAULT_KILL_GRACE_MS,
  onOutput,
}: CommandHandlerOptions): FleetHandler {
  if (command.trim() === '') throw new FleetError('bad-option', 'The handler command is empty.');
  checkTimerMs('timeoutMs', timeoutMs);
  checkTimerMs('killGraceMs', killGraceMs);

  return async (transition, signal, { shutdown, statusFilePath }) => {
    if (signal.aborted || shutdown.aborted) {
      throw new FleetError('handler-aborted', 'The handler was aborted before it started.');
    }
    const child = spawn(command, {
      shell: true,
      // A process group of its own, so that one signal reaches all that it starts.
      detached: true,
      stdio: ['ignore', 'pipe', 'pipe'],
      env: { ...env, PACELINE_FLEET_TRANSITION: transition, PACELINE_FLEET_STATUS_FILE: statusFilePath },
    });
    const groupId = child.pid;
    if (groupId === undefined) {
      const [cause] = (await once(child, 'error')) as [Error];
      throw new FleetError('handler-failed', `The handler did not start: ${cause.message}`, { cause });
    }
    const closed = new Promise((resolve) => child.once('close', resolve));
    forEachLine(child.stdout, (line) => onOutput?.(line, 'stdout'));
    forEachLine(child.stderr, (line) => onOutput?.(line, 'stderr'));

    const exit = new AbortController();
    child.once('exit', () => exit.abort());
    const limit = sleep(timeoutMs, 'timeout' as const, { signal: AbortSignal.any([exit.signal, shutdown]) });
    const outcome = await limit.catch(() => (exit.signal.aborted ? 'exited' : 'shutdown'));
    if (outcome !== 'exited') await killGroup(groupId, killGraceMs);

    // A program left in the background keeps the pipes open. Go on reading them, but do not wait.
    await Promise.race([closed, sleep(OUTPUT_DRAIN_MS, undefined, { ref: false })]);
    for (const pipe of [child.stdout, child.stderr]) if (pipe instanceof Socket) pipe.unref();
    child.unref();

    if (outcome === 'timeout') {
      throw new FleetError('handler-timeout', `The handler was killed at its limit of ${timeoutMs / 1000} s.`);
    }
    if (outcome === 'shutdown') throw new FleetError('handler-aborted', 'The handler was killed at shutdown.');
    if (child.exitCode !== 0) {
      const end = child.signalCode ?? `exit code ${String(child.exitCode)}`;
      throw new FleetError('handler-failed', `The handler ended with ${end}.`);
    }
  };
}

async function killGroup(groupId: number, graceMs: number): Promise<void> {
  const deadlineMs = performance.now() + graceMs;
  let alive = signalGroup(groupId, 'SIGTERM');
  while (alive && performance.now() < deadlineMs) {
    await sleep(GROUP_POLL_MS);
    alive = signalGroup(groupId, 0);
  }
  if (alive) signalGroup(groupId, 'SIGKILL');
}

/** False when the group has no process left that this user may signal. */
function signalGroup(groupId: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-groupId, signal);
  } catch {
    return false;
  }
}

/** Unlike readline, holds a bounded amount of a line that never ends. */
function forEachLine(stream: Readable, onLine: (line: string) => void): void {
  let unfinished = '';
  const emitWholePieces = (text: string): string => {
    let start = 0;
    for (; text.length - start > MAX_LINE_LENGTH; start += MAX_LINE_LENGTH) {
      onLine(text.slice(start, start + MAX_LINE_LENGTH));
    }
    return text.slice(start);
  };
  stream.setEncoding('utf8');
  stream.on('data', (chunk: string) => {
    const lines = (unfinished + chunk).split(/\r?\n/);
    const last = lines.pop() ?? '';
    for (const line of lines) onLine(emitWholePieces(line));
    unfinished = emitWholePieces(last);
  });
  stream.on('end', () => {
    if (unfinished !== '') onLine(unfinished);
  });
}
