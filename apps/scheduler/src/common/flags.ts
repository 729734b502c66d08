// Parsers for commander's arguments and options.
import { A_DURATION, durationMs } from '@paceline/jobspec/units';
import { InvalidArgumentError } from 'commander';

const MAX_PORT = 65_535;

export function parseDurationMs(text: string): number {
  if (!Number.isSafeInteger(durationMs(text))) throw new InvalidArgumentError(`Give ${A_DURATION}.`);
  return durationMs(text);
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
      `Give HOST:PORT, [IPV6]:PORT or a port alone, such as 127.0.0.1:8080. Ports go up to ${MAX_PORT}.`,
    );
  }
  return { host: ipv6 ?? host ?? '127.0.0.1', port: Number(port) };
}

/** Parses a flag that takes some of these choices, with commas between, and may be repeated. */
export function someOf(choices: readonly string[]): (text: string, earlier?: readonly string[]) => string[] {
  return (text, earlier = []) => {
    const given = text.split(',').map((choice) => choice.trim());
    if (given.every((choice) => choices.includes(choice))) return [...earlier, ...given];
    throw new InvalidArgumentError(`Choose from ${choices.join(', ')}.`);
  };
}
