import { destination, pino, type Logger } from 'pino';
import { print } from '../cli/output.js';
import type { Settings } from './settings/table.js';

const MAX_UNWRITTEN_BYTES = 1024 * 1024;

export function createLogger({ logLevel: level, logFormat }: Settings): Logger {
  if (logFormat === 'json') {
    const output = destination({ sync: true, maxLength: MAX_UNWRITTEN_BYTES });
    // A full disk must not end the scheduler. Lines wait for the next write, and past the limit are dropped.
    output.removeAllListeners('error').on('error', () => undefined);
    return pino({ level }, output);
  }
  const options = { level, base: null, formatters: { level: (label: string) => ({ level: label }) } };
  return pino(options, { write: (line: string) => print([asText(line)]) });
}

function asText(line: string): string {
  const { time, level, msg, ...fields } = JSON.parse(line) as { time: number; level: string; msg: string };
  const pairs = Object.entries(fields).map(([key, value]: [string, unknown]) => {
    return `${key}=${typeof value === 'string' && /^[^\s"=]+$/.test(value) ? value : JSON.stringify(value)}`;
  });
  return [new Date(time).toTimeString().slice(0, 8), level.padEnd(5), msg, ...pairs].join(' ');
}
