// What the program is doing goes to stderr, which keeps stdout for the report.
import { printable } from '@paceline/text/terminal';

const PROGRESS_INTERVAL_MS = 5000;
let lastSaidMs = 0;

export function say(line: string): void {
  lastSaidMs = performance.now();
  process.stderr.write(`${printable(line)}\n`);
}

/** May be called often: it speaks only after some seconds of silence. */
export function sayProgress(line: string): void {
  if (performance.now() - lastSaidMs >= PROGRESS_INTERVAL_MS) say(`  ${line}`);
}
