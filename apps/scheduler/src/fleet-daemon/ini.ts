// INI files as Python's ConfigParser reads them with its defaults. INI libraries for Node differ from
// it on colons, continued lines, inline comments and `%`. Messages never quote a line: it may hold a password.
import { UserError } from '../common/errors.js';

export class FleetConfigError extends UserError {
  override readonly name = 'FleetConfigError';
  readonly code = 'bad-config';
}

/** Section name to lower-case key to value, with `%` not yet expanded. */
export type IniFile = ReadonlyMap<string, ReadonlyMap<string, string>>;

const DEFAULT_SECTION = 'DEFAULT';
const MAX_REFERENCE_DEPTH = 10;
const MAX_REFERENCES = 100;

export function parseIni(text: string): IniFile {
  const sections = new Map<string, Map<string, string>>();
  let section: Map<string, string> | undefined;
  let open: { key: string; value: string; indent: number } | undefined;

  for (const [index, rawLine] of text.split(/\r\n|\r|\n/).entries()) {
    const problem = (what: string): Error => new FleetConfigError(`Line ${index + 1} ${what}`);
    const line = rawLine.trim();
    const indent = rawLine.length - rawLine.trimStart().length;
    if (line.startsWith('#') || line.startsWith(';')) continue;
    if (line === '') {
      if (open) open.value += '\n';
      continue;
    }
    if (section && open && indent > open.indent) {
      open.value += `\n${line}`;
      section.set(open.key, open.value);
      continue;
    }

    const name = /^\[(.+)\]/s.exec(line)?.[1];
    if (name !== undefined) {
      if (name !== DEFAULT_SECTION && sections.has(name)) throw problem(`opens [${name}] again. Merge the two.`);
      section = sections.get(name) ?? new Map<string, string>();
      sections.set(name, section);
      open = undefined;
      continue;
    }

    if (!section) throw problem('comes before any [section]. Move it below one, or start it with #.');
    const delimiter = line.search(/[=:]/);
    if (delimiter < 1) throw problem('is not "key = value". Correct it, or start it with #.');
    const key = line.slice(0, delimiter).trimEnd().toLowerCase();
    if (section.has(key)) throw problem(`sets ${key} again. Keep one of the two.`);
    open = { key, value: line.slice(delimiter + 1).trimStart(), indent };
    section.set(key, open.value);
  }
  return sections;
}

/** A key's value, from its section or else from [DEFAULT], with `%%` and `%(key)s` expanded. */
export function iniValue(file: IniFile, section: string, key: string): string | undefined {
  const lookUp = (name: string): string | undefined =>
    file.get(section)?.get(name) ?? file.get(DEFAULT_SECTION)?.get(name);
  let references = 0;

  const expand = (value: string, depth: number): string =>
    value.replace(/%(?:%|\(([^)]+)\)s)?/g, (match, name: string | undefined) => {
      if (depth > MAX_REFERENCE_DEPTH || references > MAX_REFERENCES) {
        throw new FleetConfigError(
          `${key} has %(key)s references that loop, nest over ${MAX_REFERENCE_DEPTH} deep or number over ${MAX_REFERENCES}.`,
        );
      }
      if (match === '%%') return '%';
      if (name === undefined) throw new FleetConfigError(`${key} has a lone %. Write %% for a percent sign.`);
      const referred = lookUp(name.toLowerCase());
      if (referred === undefined) throw new FleetConfigError(`${key} refers to %(${name})s, which is not set.`);
      references++;
      return expand(referred, depth + 1);
    });

  const value = lookUp(key);
  return value === undefined ? undefined : expand(value, 1);
}
