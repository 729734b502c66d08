// The configuration file: one flat map, in YAML or JSON, read by the code that reads job files.
import { dirname, resolve } from 'node:path';
import { JobSpecError, readDocuments, type TextDocument } from '@paceline/jobspec/documents';
import { closest, distance } from 'fastest-levenshtein';
import { UserError } from '../../common/errors.js';
import type { Source } from './resolve.js';
import { SETTING_NAMES, SETTINGS, type SettingName } from './table.js';

export const MAX_CONFIG_MIB = 1;

const NAMES_BY_SPELLING = new Map(SETTING_NAMES.map((name) => [plain(name), name]));
const MAX_TYPOS = 3;

export function fromFile(bytes: Uint8Array, file: string): Source {
  const given: Partial<Record<SettingName, string>> = {};
  const places = new Map<SettingName, string>();
  for (const { key, value, line } of entriesOf(bytes, file)) {
    const name = settingNamed(key, line);
    if (places.has(name)) throw new UserError(`${line}: ${name} is set twice. Keep one.`);
    places.set(name, `${line}, ${name}`);
    const { isList, isPath } = SETTINGS[name].kind;
    const items: unknown[] = isList && Array.isArray(value) ? value : [value];
    if (items.some((item) => typeof item === 'object' && item !== null)) {
      throw new UserError(`${line}: ${name} takes ${isList ? 'a value or a list of values' : 'one plain value'}.`);
    }
    const text = items.filter((item) => typeof item === 'string').join(',');
    if (text !== '') given[name] = isPath ? resolve(dirname(file), text) : text;
  }
  return { given, placeOf: (name) => places.get(name) ?? file };
}

function entriesOf(bytes: Uint8Array, file: string): { key: string; value: unknown; line: string }[] {
  const [document, second] = documentsOf(bytes, file);
  if (!document) return [];
  const lineOf = (within: TextDocument, ...path: string[]): string => `${file}, line ${within.locate(path).line}`;
  if (second) throw new UserError(`${lineOf(second)}: a second document starts here. Remove the --- before it.`);
  const { value: map } = document;
  if (typeof map !== 'object' || map === null || Array.isArray(map)) {
    throw new UserError(`${file} must hold settings by name, such as "master: http://127.0.0.1:5050".`);
  }
  return Object.entries(map).map(([key, value]: [string, unknown]) => ({ key, value, line: lineOf(document, key) }));
}

function documentsOf(bytes: Uint8Array, file: string): TextDocument[] {
  try {
    return readDocuments(bytes, MAX_CONFIG_MIB * 2 ** 20);
  } catch (error) {
    if (!(error instanceof JobSpecError)) throw error;
    throw new UserError(error.problems.map(({ message }) => `${file}, ${message}`).join('\n'));
  }
}

function settingNamed(key: string, place: string): SettingName {
  const name = NAMES_BY_SPELLING.get(plain(key));
  if (name) return name;
  // If the space after a colon is missing, the key goes on into the value, which may hold a password.
  const word = key.slice(0, 64).replace(/[:=].*/s, '');
  const nearest = closest(plain(word), [...NAMES_BY_SPELLING.keys()]);
  const typos = distance(plain(word), nearest);
  if (typos === 0) throw new UserError(`${place}: write a colon and a space after ${word}.`);
  const hint =
    typos <= MAX_TYPOS
      ? `Did you mean ${String(NAMES_BY_SPELLING.get(nearest))}?`
      : '"paceline serve --help" lists them.';
  throw new UserError(`${place}: ${JSON.stringify(word)} is not a setting. ${hint}`);
}

/** So that `dataDir`, `data-dir` and `DATA_DIR` are one key. */
function plain(key: string): string {
  return key.toLowerCase().replace(/[-_]/g, '');
}
