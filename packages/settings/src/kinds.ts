// The kinds of value that a setting can have. Every source gives text, so each kind has one parser.
import { A_DURATION, A_SIZE, DURATION, durationMs, SIZE, sizeMiB } from '@paceline/jobspec/units';

export interface Kind<Value> {
  /** Stands for the value in `--help`. A switch has none. */
  readonly placeholder: string | undefined;
  /** Throws an error whose message says what to give. */
  readonly parse: (text: string) => Value;
  /** For the configuration file. */
  readonly jsonSchema: object;
  /** Ends the name of the setting's field. */
  readonly unit?: string;
  /** Its flag can be repeated, and a file can give a list. The parser gets the items with commas between. */
  readonly isList?: true;
  /** In a file, it is relative to that file. */
  readonly isPath?: true;
  /** Such a value is refused as a flag, and withheld from the commands that we start. */
  readonly holdsPassword?: (text: string) => boolean;
  /** For a kind whose text may hold a secret: what can be printed of it. */
  readonly redact?: (text: string) => string;
}

export const HIDDEN = '[hidden]';

const STRING = { type: 'string', minLength: 1 };

export function refuse(remedy: string): never {
  throw new Error(remedy);
}

export function text(placeholder: string): Kind<string> {
  return { placeholder, jsonSchema: STRING, parse: (given) => given };
}

export function path(placeholder: 'file' | 'dir'): Kind<string> {
  return {
    ...text(placeholder),
    isPath: true,
    // The error for a missing file would print the secret.
    parse: (given) =>
      /-----BEGIN |:(admin|read):|:\/.*:.*@/i.test(given)
        ? refuse('Give a path here, and not the secret itself.')
        : given,
  };
}

/** Any word of it may be a secret. */
export const shellCommand: Kind<string> = { ...text('command'), redact: () => HIDDEN };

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
      // Templates write 2.0 for 2. But 2.000 may mean two thousand.
      const fits = /^\d+(\.0)?$/.test(given) && Number(given) >= minimum && Number(given) <= maximum;
      return fits ? Number(given) : refuse(`Give a whole number from ${minimum} to ${maximum}.`);
    },
  };
}

/** The default maximum is below the longest delay of a timer. */
export function duration(shortest: string, longest = '3w'): Kind<number> & { readonly unit: 'Ms' } {
  return {
    placeholder: 'duration',
    unit: 'Ms',
    jsonSchema: { anyOf: [{ type: 'string', pattern: DURATION.source }, { const: 0 }] },
    parse(given) {
      const valueMs = durationMs(given);
      if (Number.isNaN(valueMs)) refuse(`Give ${A_DURATION}.`);
      const fits = valueMs >= durationMs(shortest) && valueMs <= durationMs(longest);
      return fits ? valueMs : refuse(`Give a duration from ${shortest} to ${longest}.`);
    },
  };
}

export const size: Kind<number> & { readonly unit: 'Bytes' } = {
  placeholder: 'size',
  unit: 'Bytes',
  jsonSchema: { anyOf: [{ type: 'string', pattern: SIZE.source }, { type: 'number' }] },
  parse(given) {
    const bytes = Math.floor(sizeMiB(given) * 2 ** 20);
    return Number.isSafeInteger(bytes) && bytes >= 1024 ? bytes : refuse(`Give ${A_SIZE}. The least is 1KiB.`);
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

export function listOf(placeholder: string, parseItem: (item: string) => string): Kind<readonly string[]> {
  return {
    placeholder,
    jsonSchema: { anyOf: [STRING, { type: 'array', items: STRING }] },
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
