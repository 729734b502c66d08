// Parsers for commander's arguments and options.
import { InvalidArgumentError } from 'commander';

const UNIT_MS = new Map([
  ['ms', 1],
  ['s', 1000],
  ['m', 60_000],
  ['h', 3_600_000],
  ['d', 86_400_000],
  ['w', 604_800_000],
]);
const MAX_PORT = 65_535;

/** Reads "50ms", "1.5s" or "2h". Only zero may go without a unit. */
export function parseDurationMs(text: string): number {
  if (text === '0') return 0;
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([a-z]+)$/.exec(text) ?? [];
  const durationMs = Math.round(Number(amount) * (UNIT_MS.get(unit) ?? NaN));
  if (!Number.isSafeInteger(durationMs)) {
    throw new InvalidArgumentError('Give a number and a unit (ms, s, m, h, d or w), such as 50ms or 2h.');
  }
  return durationMs;
}

export function parseCount(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Give a whole number, 0 or more.');
  return Number(text);
}

/** Reads "HOST:PORT" or "[IPV6]:PORT". A port alone means loopback, and port 0 means any free one. */
export function parseListen(text: string): { host: string; port: number } {
  const [, ipv6, host, port] = /^(?:(?:\[([\da-f:.]+)\]|([\w.-]+))?:)?(\d{1,5})$/i.exec(text) ?? [];
  if (port === undefined || Number(port) > MAX_PORT) {
    throw new InvalidArgumentError(
      `Give HOST:PORT, [IPV6]:PORT or a port alone, such as 127.0.0.1:8080. Ports go up to ${String(MAX_PORT)}.`,
    );
  }
  return { host: ipv6 ?? host ?? '127.0.0.1', port: Number(port) };
}
