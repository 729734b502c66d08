// The kinds of value that a setting can have. Every source gives text, so each kind has one parser.
import { InvalidArgumentError } from 'commander';
import { parseCount, parseDurationMs, parseListen } from '../../common/flags.js';
import { masterHoldsPassword, postgresUrlHoldsPassword } from './passwords.js';

export interface Kind<Value> {
  /** Stands for the value in `--help`. A switch has none. */
  readonly placeholder: string | undefined;
  /** Throws an error whose message says what to give. */
  readonly parse: (text: string) => Value;
  /** For the configuration file. */
  readonly jsonSchema: object;
  /** Its flag can be repeated, and a file can give a list. The parser gets the items with commas between. */
  readonly isList?: true;
  /** In a file, it is relative to that file. */
  readonly isPath?: true;
  /** Such a value is refused as a flag, and withheld from the commands that we start. */
  readonly holdsPassword?: (text: string) => boolean;
}

const STRING = { type: 'string', minLength: 1 };
const STRINGS = { anyOf: [STRING, { type: 'array', items: STRING }] };

function refuse(remedy: string): never {
  throw new InvalidArgumentError(remedy);
}

export function text(placeholder: string): Kind<string> {
  return { placeholder, jsonSchema: STRING, parse: (given) => given };
}

export function path(placeholder: 'file' | 'dir'): Kind<string> {
  return { ...text(placeholder), isPath: true };
}

export function choice<const Choice extends string>(...choices: Choice[]): Kind<Choice> {
  return {
    placeholder: choices.join('|'),
    jsonSchema: { enum: choices },
    parse: (given) => choices.find((each) => each === given.toLowerCase()) ?? refuse(`Give ${choices.join(', ')}.`),
  };
}

export function count(minimum: number, maximum = 1_000_000_000): Kind<number> {
  return {
    placeholder: 'count',
    jsonSchema: { type: 'integer', minimum, maximum },
    parse(given) {
      const value = parseCount(given);
      return value >= minimum && value <= maximum ? value : refuse(`Give a number from ${minimum} to ${maximum}.`);
    },
  };
}

/** In milliseconds. The default maximum is below the longest delay of a timer. */
export function duration(shortest: string, longest = '3w'): Kind<number> {
  return {
    placeholder: 'duration',
    jsonSchema: { anyOf: [{ type: 'string', pattern: '^(0|\\d+(\\.\\d+)?(ms|s|m|h|d|w))$' }, { const: 0 }] },
    parse(given) {
      const valueMs = parseDurationMs(given);
      const fits = valueMs >= parseDurationMs(shortest) && valueMs <= parseDurationMs(longest);
      return fits ? valueMs : refuse(`Give a duration from ${shortest} to ${longest}.`);
    },
  };
}

/** In bytes. Every unit is a power of 1024. */
export const size: Kind<number> = {
  placeholder: 'size',
  jsonSchema: STRING,
  parse(given) {
    const [, amount, unit = ''] = /^(\d{1,9}(?:\.\d+)?) ?([KMGT])(?:i?B)?$/i.exec(given) ?? [];
    const bytes = Math.floor(Number(amount) * 1024 ** ('KMGT'.indexOf(unit.toUpperCase()) + 1));
    return bytes >= 1024 ? bytes : refuse('Give a size of at least 1KiB, such as 256MiB or 2GiB.');
  },
};

export const share: Kind<number> = {
  placeholder: 'share',
  jsonSchema: { type: 'number', minimum: 0, maximum: 1 },
  parse: (given) => (/^(0?\.\d+|0|1(\.0+)?)$/.test(given) ? Number(given) : refuse('Give a number from 0 to 1.')),
};

export const toggle: Kind<boolean> = {
  placeholder: undefined,
  jsonSchema: { type: 'boolean' },
  parse: (given) =>
    /^(true|yes|on|1)$/i.test(given) || (/^(false|no|off|0)$/i.test(given) ? false : refuse('Give true or false.')),
};

export const address: Kind<{ host: string; port: number }> = {
  placeholder: 'host:port',
  jsonSchema: { anyOf: [STRING, { type: 'integer', minimum: 0, maximum: 65_535 }] },
  parse: parseListen,
};

/** Checked by the code that finds the leader, whose messages keep passwords out. */
export const masters: Kind<string> = {
  ...text('urls'),
  jsonSchema: STRINGS,
  isList: true,
  holdsPassword: masterHoldsPassword,
};

export const postgresUrl: Kind<string> = {
  ...text('url'),
  holdsPassword: postgresUrlHoldsPassword,
  parse: (given) => (/^postgres(ql)?:\/\//.test(given) ? given : refuse('Give postgres://USER@HOST:PORT/DATABASE.')),
};

export const origin: Kind<string> = {
  ...text('url'),
  parse(given) {
    const url = URL.parse(given);
    const isOrigin = url !== null && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`;
    return isOrigin ? url.origin : refuse('Give a URL with no path, such as https://paceline.example.com:8470.');
  },
};

function listOf(placeholder: string, parseItem: (item: string) => string): Kind<readonly string[]> {
  return {
    placeholder,
    jsonSchema: STRINGS,
    isList: true,
    parse: (given) => [...new Set(given.split(',').map((item) => parseItem(item.trim())))],
  };
}

export const roles = listOf('role', (role) => {
  const isValid = role === '*' || role.split('/').every((part) => !/^(\.{0,2}|\*)$|^-|[\s\p{Cc}]/u.test(part));
  return isValid ? role : refuse('Give * or a Mesos role, such as prod or eng/web, with commas between several.');
});

export const labels = listOf('key[=value]', (label) =>
  /^[^=]/.test(label) ? label : refuse('Give KEY or KEY=VALUE, with commas between several.'),
);

export const hostnames = listOf('name', (name) =>
  /^[\w.-]+$/.test(name) ? name.toLowerCase() : refuse('Give host names alone, with no scheme, port or wildcard.'),
);
