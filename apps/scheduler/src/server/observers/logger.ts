import { printable } from '@paceline/text/terminal';
import { pino, type Logger } from 'pino';
import type { LogOutput } from '../../common/log-output.js';
import type { Settings } from '../settings/table.js';

const TEXT_OPTIONS = { base: null, formatters: { level: (label: string) => ({ level: label }) } };

export function createLogger({ logLevel: level, logFormat }: Settings, output: LogOutput): Logger {
  const log =
    logFormat === 'json'
      ? pino({ level }, output)
      : pino({ level, ...TEXT_OPTIONS }, { write: (line: string) => output.write(`${printable(asText(line))}\n`) });
  return output.reportGapsTo(log);
}

function asText(line: string): string {
  const { time, level, msg, ...fields } = JSON.parse(line) as { time: number; level: string; msg: string };
  const pairs = Object.entries(fields).map(([key, value]: [string, unknown]) => {
    return `${key}=${typeof value === 'string' && /^[^\s"=]+$/.test(value) ? value : JSON.stringify(value)}`;
  });
  return [new Date(time).toTimeString().slice(0, 8), level.padEnd(5), msg, ...pairs].join(' ');
}
