// Polling that outlasts a scheduler's restart, and the progress shown meanwhile.
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '@paceline/api';
import { printable } from '@paceline/text/terminal';
import { Option, type Command } from 'commander';
import { EXIT, UserError } from '../../common/errors.js';
import { parseDurationMs } from '../../common/flags.js';
import { printError } from '../../common/output.js';
import { retryDeadline } from './failover.js';

export interface WaitOptions {
  readonly wait?: boolean;
  readonly timeout?: number;
}

/** How long a command that follows something outlasts a scheduler that is away. */
export const OUTAGE_LIMIT_MS = 300_000;
const FIRST_RETRY_MS = 250;
const SLOWEST_RETRY_MS = 1000;
const FIRST_POLL_MS = 25;
const SLOWEST_POLL_MS = 500;
/** A log or a pipe gets fewer lines of progress than a terminal, which overwrites them. */
const PROGRESS_LINE_MS = 2000;
const ERASE_LINE = '\r\u001b[K';

export function withWait(command: Command, until: string): Command {
  return command
    .option('-w, --wait', `wait until ${until}`)
    .addOption(
      new Option('--timeout <duration>', 'wait, but no longer than this, such as 10m')
        .argParser(parseDurationMs)
        .implies({ wait: true }),
    );
}

export function isOutage(error: unknown): error is ApiError {
  return error instanceof ApiError && error.mayPass;
}

/** Repeats a request for longer than the client does by itself, and also while an agent is away. */
export async function persist<Result>(
  request: () => Promise<Result>,
  limitMs: number,
  tell = (line: string): void => printError([line]),
): Promise<Result> {
  const startedAtMs = performance.now();
  for (let attempt = 0; ; attempt++) {
    try {
      return await request();
    } catch (error) {
      if (!isOutage(error) || performance.now() - startedAtMs >= limitMs) throw error;
      if (attempt === 0) tell(`${error.message} Trying again.`);
      await sleep(Math.min(FIRST_RETRY_MS * 2 ** attempt, SLOWEST_RETRY_MS));
    }
  }
}

/** Lines on stderr that say how far a wait has come. */
export class Progress {
  #line = '';
  #shownAtMs = -Infinity;

  update(line: string): void {
    if (process.stderr.isTTY) {
      // The cursor returns to the start, so that whatever is printed next takes the line over.
      process.stderr.write(`${ERASE_LINE}${printable(line).slice(0, (process.stderr.columns || 80) - 1)}\r`);
    } else if (line !== this.#line && performance.now() - this.#shownAtMs >= PROGRESS_LINE_MS) {
      printError([line]);
      this.#line = line;
      this.#shownAtMs = performance.now();
    }
  }

  /** A line that stays. */
  note(line: string): void {
    this.clear();
    printError([line]);
  }

  clear(): void {
    if (process.stderr.isTTY) process.stderr.write(ERASE_LINE);
  }
}

/** Calls `check` until it gives a result. Giving up leaves what was asked for in force. */
export async function waitFor<Result>(
  what: string,
  { timeout: timeoutMs = Infinity }: WaitOptions,
  check: (progress: Progress) => Promise<Result | undefined>,
): Promise<Result> {
  const progress = new Progress();
  const deadlineMs = performance.now() + timeoutMs;
  const leftMs = (): number => deadlineMs - performance.now();
  try {
    for (let pollMs = FIRST_POLL_MS; ; pollMs = Math.min(pollMs * 1.5, SLOWEST_POLL_MS)) {
      const ask = (): Promise<Result | undefined> => retryDeadline.run(deadlineMs, check, progress);
      const result = await persist(ask, Math.min(OUTAGE_LIMIT_MS, leftMs()));
      if (result !== undefined) return result;
      if (leftMs() <= 0) {
        throw new UserError(`Gave up waiting for ${what}. The request stays in force.`, EXIT.timedOut);
      }
      await sleep(Math.min(pollMs, leftMs()));
    }
  } finally {
    progress.clear();
  }
}
