// INI files as Python's ConfigParser reads them with its defaults. INI libraries for Node differ from
// it on colons, continued lines, inline comments and `%`. Messages never quote a line: it may hold a password.
import { UserError } from '../common/errors.js';
import { linesOf } from '../common/saved-text.js';

export class FleetConfigError extends UserError {
  override readonly name = 'FleetConfigError';
  readonly code = 'bad-config';
}

export interface IniEntry {
  /** With `%` not yet expanded. */
  readonly value: string;
  readonly line: number;
}

/** Section name to lower-case key to its entry. */
export type IniFile = ReadonlyMap<string, ReadonlyMap<string, IniEntry>>;

const DEFAULT_SECTION = 'DEFAULT';
const MAX_REFERENCE_DEPTH = 10;
const MAX_REFERENCES = 100;

/** `takesComment` says after which keys' values ` #` or ` ;` starts a comment. For ConfigParser it never does. */
export function parseIni(text: string, takesComment: (key: string) => boolean = () => false): IniFile {
  const sections = new Map<string, Map<string, IniEntry>>();
  let section: Map<string, IniEntry> | undefined;
  let open: { key: string; value: string; line: number; indent: number } | undefined;

  for (const [index, rawLine] of linesOf(text, 'it').entries()) {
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
      section.set(open.key, { value: open.value, line: open.line });
      continue;
    }

    const name = /^\[(.+)\]/s.exec(line)?.[1];
    if (name !== undefined) {
      if (name !== DEFAULT_SECTION && sections.has(name)) throw problem(`opens [${name}] again. Merge the two.`);
      section = sections.get(name) ?? new Map<string, IniEntry>();
      sections.set(name, section);
      open = undefined;
      continue;
    }

    if (!section) throw problem('comes before any [section]. Move it below one, or start it with #.');
    const delimiter = line.search(/[=:]/);
    if (delimiter < 1) throw problem('is not "key = value". Correct it, or start it with #.');
    const key = line.slice(0, delimiter).trimEnd().toLowerCase();
    if (section.has(key)) throw problem(`sets ${key} again. Keep one of the two.`);
    const rest = line.slice(delimiter + 1);
    const entry = { value: (takesComment(key) ? rest.replace(/\s[#;].*/s, '') : rest).trim(), line: index + 1 };
    if (entry.value.includes('\ufffd')) throw problem('is not UTF-8 text. Save the file as UTF-8.');
    open = { key, ...entry, indent };
    section.set(key, entry);
  }
  return sections;
}

/** From the key's section, or else from [DEFAULT]. */
function entryOf(file: IniFile, section: string, key: string): IniEntry | undefined {
  return file.get(section)?.get(key) ?? file.get(DEFAULT_SECTION)?.get(key);
}

/** `fault` continues a sentence that starts with the key. */
export function keyError(file: IniFile, section: string, key: string, fault: string): FleetConfigError {
  return new FleetConfigError(`Line ${entryOf(file, section, key)?.line ?? 0}: ${key} ${fault}`);
}

/** A key's value, with `%%` and `%(key)s` expanded. */
export function iniValue(file: IniFile, section: string, key: string): string | undefined {
  const lookUp = (name: string): string | undefined => entryOf(file, section, name)?.value;
  const problem = (fault: string): Error => keyError(file, section, key, fault);
  let references = 0;

  const expand = (value: string, depth: number): string =>
    value.replace(/%(?:%|\(([^)]+)\)s)?/g, (match, name: string | undefined) => {
      if (depth > MAX_REFERENCE_DEPTH || references > MAX_REFERENCES) {
        throw problem(
          `has %(key)s references that loop, nest over ${MAX_REFERENCE_DEPTH} deep or number over ${MAX_REFERENCES}.`,
        );
      }
      if (match === '%%') return '%';
      if (name === undefined) throw problem('has a lone %. Write %% for a percent sign.');
      const referred = lookUp(name.toLowerCase());
      if (referred === undefined) throw problem(`refers to %(${name})s, which is not set.`);
      references++;
      return expand(referred, depth + 1);
    });

  const value = lookUp(key);
  return value === undefined ? undefined : expand(value, 1);
}
