// The configuration file: one flat map, in YAML or JSON.
import { dirname, resolve } from 'node:path';
import { closest, distance } from 'fastest-levenshtein';
import { isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseDocument, Parser } from 'yaml';
import { UserError } from '../../common/errors.js';
import type { Source } from './resolve.js';
import { SETTING_NAMES, SETTINGS, type SettingName } from './table.js';

const NAMES_BY_SPELLING = new Map(SETTING_NAMES.map((name) => [plain(name), name]));
const MAX_TYPOS = 3;
const MAX_DEPTH = 16;

export function fromFile(text: string, file: string): Source {
  checkDepth(text, file);
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): string => `${file}, line ${lineCounter.linePos(offset).line}`;
  // Pretty errors would quote the line, which may hold a password.
  const { contents, errors } = parseDocument(text, { lineCounter, prettyErrors: false, uniqueKeys: false });
  const [error] = errors;
  if (error) throw new UserError(`${lineAt(error.pos[0])}: this is not valid YAML or JSON. ${error.message}.`);
  if (textOf(contents) !== '' && !isMap(contents)) {
    throw new UserError(`${file} must hold settings by name, such as "master: http://127.0.0.1:5050".`);
  }

  const given: Partial<Record<SettingName, string>> = {};
  const places = new Map<SettingName, string>();
  for (const { key, value } of isMap(contents) ? contents.items : []) {
    const line = lineAt(isNode(key) ? key.range[0] : 0);
    const name = settingNamed(textOf(key) ?? '', line);
    if (places.has(name)) throw new UserError(`${line}: ${name} is set twice. Keep one.`);
    places.set(name, `${line}, ${name}`);

    const { isList, isPath } = SETTINGS[name].kind;
    const items = isList && isSeq(value) ? value.items.map(textOf) : [textOf(value)];
    if (items.includes(undefined)) {
      throw new UserError(`${line}: ${name} takes ${isList ? 'a value or a list of values' : 'one plain value'}.`);
    }
    const joined = items.join(',');
    if (joined !== '') given[name] = isPath ? resolve(dirname(file), joined) : joined;
  }
  return { given, placeOf: (name) => places.get(name) ?? file };
}

/** Building the document recurses, and a stack that overflows in there can end the process. */
function checkDepth(text: string, file: string): void {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH) throw new UserError(`${file} is deeply nested. Settings are one flat map.`);
  }
}

/** As it was written, so that `1.10` stays what it is. Undefined for anything but a scalar. */
function textOf(node: unknown): string | undefined {
  if (node === null) return '';
  if (!isScalar(node)) return undefined;
  return node.value === null ? '' : node.source;
}

function settingNamed(key: string, place: string): SettingName {
  const spelling = plain(key.slice(0, 64));
  const name = NAMES_BY_SPELLING.get(spelling);
  if (name) return name;
  const nearest = closest(spelling, [...NAMES_BY_SPELLING.keys()]);
  const hint =
    distance(spelling, nearest) <= MAX_TYPOS
      ? `Did you mean ${String(NAMES_BY_SPELLING.get(nearest))}?`
      : '"paceline serve --help" lists them.';
  throw new UserError(`${place}: ${JSON.stringify(key.slice(0, 64))} is not a setting. ${hint}`);
}

/** So that `dataDir`, `data-dir` and `DATA_DIR` are one key. */
function plain(key: string): string {
  return key.toLowerCase().replace(/[-_]/g, '');
}
