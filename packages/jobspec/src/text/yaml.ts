import { Composer, isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, Parser } from 'yaml';
import type { CST, Document, Node, YAMLError } from 'yaml';
import { BYTES_PER_VALUE, MAX_DEPTH, MAX_PROBLEMS } from '../limits.js';
import { fileError, JobSpecError, type JobProblem, type Path, type Position } from '../problems.js';
import { jsonComments, noBreakSpaces } from './slips.js';
import { syntaxProblems } from './syntax-errors.js';
import { maskVariables, OPENING, VariableFiller } from './variables.js';
import { TOO_DEEP, ValueReader, type ReadOptions } from './yaml-values.js';

/** Setting up a document takes about as long as reading this many tokens. */
const TOKENS_PER_DOCUMENT = 8;

export interface YamlDocument {
  readonly value: unknown;
  /** Faults that do not keep the rest from being read, such as a repeated key. */
  readonly problems: readonly JobProblem[];
  /** Of the deepest key or item on the path that the file has. */
  locate(path: Path): Position;
}

/** Every document of the text that is not empty. */
export function readYaml(text: string, options: ReadOptions, firstLine = 1): YamlDocument[] {
  const lines = new LineCounter();
  const positionAt = (offset: number): Position => {
    const { line, col } = lines.linePos(offset);
    return { line: firstLine - 1 + line, column: col };
  };
  const written = text.replace(/\r\n?/g, '\n');
  const filler =
    options.variables && written.includes(OPENING) ? new VariableFiller(written, options, positionAt) : undefined;
  const source = filler ? maskVariables(written) : written;
  refuse(jsonComments(source));
  // The library's own check for repeated keys is quadratic.
  const composer = new Composer({ uniqueKeys: false, schema: 'core', resolveKnownTags: false });
  const tokens = boundedTokens(source, lines, options.maxBytes, positionAt);
  const documents = withoutStacks(() => [...composer.compose(tokens, true)]);
  const errors = documents.flatMap(syntaxErrorsOf);
  if (errors.length > 0) refuse(syntaxProblems(source, errors, positionAt));
  if (source.includes('\u00a0')) refuse(documents.flatMap((document) => noBreakSpaces(source, document, positionAt)));

  const reader = new ValueReader(options, positionAt);
  return documents.flatMap((document) => {
    const { contents } = document;
    const unfilled = filler?.fill(document) ?? [];
    const { value, problems } = reader.readDocument(contents);
    const locate = (path: Path): Position => positionAt(offsetOf(contents, path, reader));
    return value === null ? [] : [{ value, problems: [...unfilled, ...problems], locate }];
  });
}

function refuse(problems: readonly JobProblem[]): void {
  if (problems.length > 0) throw new JobSpecError(problems);
}

/** The library makes an Error of each fault, and a file can hold half a million. Their stacks are most of the cost. */
function withoutStacks<Result>(run: () => Result): Result {
  const { stackTraceLimit } = Error;
  // Unlike an assignment, this does not throw where built-ins are frozen.
  Reflect.set(Error, 'stackTraceLimit', 0);
  try {
    return run();
  } finally {
    Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  }
}

/** Stops at a limit as soon as it is passed, before a tree of that size is built. */
function* boundedTokens(
  text: string,
  lines: LineCounter,
  maxBytes: number,
  positionAt: (offset: number) => Position,
): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  // A value takes a few tokens: its text, punctuation and spaces.
  let tokensLeft = (maxBytes / BYTES_PER_VALUE) * 4;
  let errorsLeft = MAX_PROBLEMS;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'document') tokensLeft -= TOKENS_PER_DOCUMENT;
      if (token.type === 'error' && --errorsLeft === 0) return;
    }
    if (parser.stack.length > MAX_DEPTH + 2) throw fileError(TOO_DEEP, positionAt(parser.offset));
    if (--tokensLeft < 0) throw fileError('The file has too many values. Split it.', positionAt(parser.offset));
  }
  yield* parser.end();
}

/** An unknown tag is only a warning to the library, which would read `! grep -q x` as `grep -q x`. */
function syntaxErrorsOf({ errors, warnings }: Document): YAMLError[] {
  return [...errors, ...warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
}

function offsetOf(root: Node | null, path: Path, reader: ValueReader): number {
  let node: unknown = root;
  let offset = root?.range?.[0] ?? 0;
  for (const key of path) {
    if (isAlias(node)) node = reader.targetOf(node);
    const pair = isMap(node) ? reader.pairsOf(node).get(String(key)) : undefined;
    const place = isSeq(node) ? node.items[Number(key)] : pair?.key;
    if (!isNode(place)) break;
    offset = place.range?.[0] ?? offset;
    node = pair ? pair.value : place;
    if (isScalar(node)) break;
  }
  return offset;
}
