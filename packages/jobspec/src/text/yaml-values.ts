import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Alias,
  type Node,
  type Pair,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { BYTES_PER_VALUE, MAX_DEPTH } from '../limits.js';
import { fileError, fileProblem, quoted, type JobProblem, type Position } from '../problems.js';
import { UNFILLED, type VariableOptions } from './variables.js';

export const TOO_DEEP = `The file is nested more than ${MAX_DEPTH} levels deep.`;

export interface ReadOptions extends VariableOptions {
  /** Bounds the file with its aliases expanded, too. */
  readonly maxBytes: number;
  /** Whether, under these nested keys, a bare `1.10`, `007` or `true` is the text that was written. */
  readonly isText: (keys: readonly string[]) => boolean;
}

/** Turns YAML nodes into plain values. Unlike the library's `toJS`, it keeps the spelling of text and has a budget. */
export class ValueReader {
  readonly #isText: ReadOptions['isText'];
  readonly #positionAt: (offset: number) => Position;
  readonly #anchors = new Map<string, Node>();
  readonly #targets = new Map<Alias, Node>();
  readonly #pairs = new Map<YAMLMap, Map<string, Pair>>();
  #problems: JobProblem[] = [];
  #valuesLeft: number;
  #charactersLeft: number;

  constructor({ maxBytes, isText }: ReadOptions, positionAt: (offset: number) => Position) {
    this.#isText = isText;
    this.#positionAt = positionAt;
    this.#valuesLeft = maxBytes / BYTES_PER_VALUE;
    this.#charactersLeft = maxBytes;
  }

  /** Anchors of earlier documents stay usable, so that the jobs of one file can share fields. */
  readDocument(root: Node | null): { value: unknown; problems: JobProblem[] } {
    this.#problems = [];
    this.#link(root);
    return { value: this.#read(root, [], 1), problems: this.#problems };
  }

  targetOf(alias: Alias): Node | undefined {
    return this.#targets.get(alias);
  }

  /** With those that `<<` merges in. */
  pairsOf(map: YAMLMap): ReadonlyMap<string, Pair> {
    return this.#pairs.get(map) ?? new Map();
  }

  /** In the file's order, as an alias means the latest anchor of its name that is complete. */
  #link(node: unknown): void {
    if (isAlias(node)) {
      const target = this.#anchors.get(node.source);
      if (!target) this.#fail(node, 'This alias has no anchor before it. Put text that starts with * in quotes.');
      this.#targets.set(node, target);
    } else if (isNode(node)) {
      if (isSeq(node)) for (const item of node.items) this.#link(item);
      if (isMap(node)) this.#linkMap(node);
      if (node.tag === '!') this.#fail(node, 'YAML drops a leading "!". Put the value in quotes.');
      if (node.anchor) this.#anchors.set(node.anchor, node);
    }
  }

  #linkMap(map: YAMLMap): void {
    const pairs = new Map<string, Pair>();
    const merged: unknown[] = [];
    for (const pair of map.items) {
      this.#link(pair.key);
      this.#link(pair.value);
      const key = this.#resolve(pair.key);
      const value = this.#resolve(pair.value);
      if (!isScalar(key)) this.#fail(key ?? map, 'A key must be plain text. Put text that starts with { in quotes.');
      const name = spelling(key);
      if (name === '<<' && !isScalar(value)) merged.push(isSeq(value) ? value.items : value);
      else if (name === '__proto__') this.#report(key, 'The key "__proto__" is not allowed.');
      else if (isEmpty(pairs.get(name)?.value)) pairs.set(name, pair);
      else this.#report(key, `The key ${quoted(name)} is given twice. Keep one.`);
    }
    for (const item of merged.flat()) {
      const source = this.#resolve(item);
      if (!isMap(source)) this.#fail(map, 'Only maps can be merged with <<.');
      for (const [name, pair] of this.pairsOf(source)) {
        this.#spend(map, 0);
        if (!pairs.has(name)) pairs.set(name, pair);
      }
    }
    this.#pairs.set(map, pairs);
  }

  #read(given: unknown, keys: readonly string[], depth: number): unknown {
    const node = this.#resolve(given);
    this.#spend(given, isScalar(node) ? spelling(node).length : 0);
    if (isScalar(node) && node.value === UNFILLED) return UNFILLED;
    if (isScalar(node)) return node.value !== null && this.#isText(keys) ? spelling(node) : node.value;
    if (!isSeq(node) && !isMap(node)) return null;
    if (depth > MAX_DEPTH) this.#fail(given, TOO_DEEP);
    if (isSeq(node)) return node.items.map((item) => this.#read(item, keys, depth + 1));
    const map: Record<string, unknown> = {};
    for (const [key, { value }] of this.pairsOf(node)) {
      this.#charactersLeft -= key.length;
      map[key] = this.#read(value, [...keys, key], depth + 1);
    }
    return map;
  }

  #resolve(node: unknown): unknown {
    return isAlias(node) ? this.#targets.get(node) : node;
  }

  #spend(node: unknown, characters: number): void {
    this.#charactersLeft -= characters;
    if (--this.#valuesLeft >= 0 && this.#charactersLeft >= 0) return;
    this.#fail(node, 'The file holds too much, once any aliases are expanded. Split it, or use fewer.');
  }

  #positionOf(node: unknown): Position {
    return this.#positionAt(isNode(node) ? (node.range?.[0] ?? 0) : 0);
  }

  #report(node: Node, sentence: string): void {
    this.#problems.push(fileProblem(sentence, this.#positionOf(node)));
  }

  #fail(node: unknown, sentence: string): never {
    throw fileError(sentence, this.#positionOf(node));
  }
}

function spelling({ value, source }: Scalar): string {
  return typeof value === 'string' ? value : (source ?? String(value));
}

/** Giving an empty key again loses nothing. */
function isEmpty(node: unknown): boolean {
  return isScalar(node) ? node.value === null : !node;
}
