import { pino, type Logger } from 'pino';
import { print } from '../cli/output.js';
import type { Settings } from './settings/table.js';

export function createLogger({ logLevel: level, logFormat }: Settings): Logger {
  if (logFormat === 'json') return pino({ level });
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
