import { isMap } from '../plain-data.js';
import { formatPath, type Path } from '../problems.js';

/** Something that the user should know about one converted app or job. */
export interface Finding {
  /**
   * An `invalid` source is never converted. An `unsupported` feature is a refusal, or with `lossy` is dropped.
   * A `note` tells of a difference that does not change what runs.
   */
  readonly kind: 'invalid' | 'unsupported' | 'note';
  /** The field, as the source spells it. A fault that shows only once the job is converted has the job file's path. */
  readonly path: string;
  /** Stands by itself, and starts with the path if there is one. */
  readonly message: string;
}

interface Shared {
  readonly findings: Map<string, Finding>;
  readonly opened: Fields[];
}

const FLAGS = new Map([
  ...['true', 'yes', 'on'].map((word) => [word, true] as const),
  ...['false', 'no', 'off'].map((word) => [word, false] as const),
]);

/** Peloton's files spell one key as `instancecount`, `instanceCount` or `instance_count`, and Cook's have `max-retries`. */
export const plainKey = (key: string): string => key.toLowerCase().replace(/[_-]/g, '');

function isBlank(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.values(value).every(isBlank) : !value;
}

/** A map of another scheduler's file. It remembers what was read, so that no field can be lost without a word. */
export class Fields {
  readonly #path: Path;
  readonly #values: Readonly<Record<string, unknown>>;
  readonly #shared: Shared;
  readonly #spellings: Map<string, string>;
  readonly #unread: Set<string>;
  readonly #maps = new Map<string, Fields>();
  readonly #lists = new Map<string, Fields[]>();

  constructor(value: unknown, path: Path = [], shared: Shared = { findings: new Map(), opened: [] }) {
    this.#path = path;
    this.#values = isMap(value) ? value : {};
    this.#shared = shared;
    this.#unread = new Set(this.keys);
    this.#spellings = new Map(this.keys.map((key) => [plainKey(key), key]));
    shared.opened.push(this);
    if (value !== undefined && !isMap(value)) this.invalid([], 'must be a map of keys and values');
  }

  get keys(): string[] {
    return Object.keys(this.#values);
  }

  /** Whether the key is there and not null. */
  has(key: string): boolean {
    return this.#peek(key) !== undefined;
  }

  /** Whether it holds more than zeros, empty text and empty lists, which saved files have for every unused field. */
  uses(key: string): boolean {
    return !isBlank(this.#peek(key));
  }

  raw(key: string): unknown {
    this.#unread.delete(this.#spell(key));
    return this.#peek(key);
  }

  /** Undefined when empty. */
  text(key: string): string | undefined {
    return this.#asText(this.raw(key), [key]) || undefined;
  }

  number(key: string): number | undefined {
    const value = this.raw(key);
    if (value === undefined) return undefined;
    const number = typeof value === 'string' && value.trim() !== '' ? Number(value) : value;
    if (typeof number === 'number' && Number.isFinite(number) && number >= 0) return number;
    this.invalid(key, 'must be a number, 0 or more');
    return undefined;
  }

  flag(key: string): boolean | undefined {
    const value = this.raw(key);
    const flag = typeof value === 'string' ? FLAGS.get(value.toLowerCase()) : value;
    if (value === undefined || typeof flag === 'boolean') return flag as boolean | undefined;
    this.invalid(key, 'must be true or false');
    return undefined;
  }

  /** A protobuf enum, by its number or by its name with any prefix. Undefined when it is absent, 0 or not a choice. */
  choice<Name extends string>(key: string, numbers: Readonly<Record<Name, number>>): Name | undefined {
    const given = this.text(key)?.toUpperCase();
    if (given === undefined) return undefined;
    const names = Object.keys(numbers) as Name[];
    const name = names.find((each) => given === String(numbers[each]) || `_${given}`.endsWith(`_${each}`));
    if (name === undefined && !/^0$|INVALID|UNKNOWN/.test(given)) this.invalid(key, `must be ${names.join(' or ')}`);
    return name;
  }

  list(key: string): unknown[] {
    const value = this.raw(key) ?? [];
    if (Array.isArray(value)) return value;
    this.invalid(key, 'must be a list');
    return [];
  }

  texts(key: string): string[] {
    return this.list(key).map((item, index) => this.#asText(item, [key, index]) ?? '');
  }

  /** Empty when the key is absent. */
  map(key: string): Fields {
    const map = this.#maps.get(key) ?? new Fields(this.raw(key), this.#pathOf(key), this.#shared);
    this.#maps.set(key, map);
    return map;
  }

  maps(key: string): Fields[] {
    const open = (item: unknown, index: number): Fields => new Fields(item, this.#pathOf([key, index]), this.#shared);
    const maps = this.#lists.get(key) ?? this.list(key).map(open);
    this.#lists.set(key, maps);
    return maps;
  }

  textMap(key: string): Record<string, string> {
    const map = this.map(key);
    return Object.fromEntries(map.keys.map((name) => [name, map.text(name) ?? '']));
  }

  /** For what describes the past or the present, and not what should run. */
  skip(...keys: readonly string[]): void {
    for (const key of keys) this.raw(key);
  }

  skipAll(): void {
    this.#unread.clear();
  }

  /** Reports the field, if it is used, as a feature that we lack. */
  refuse(key: string, reason: string): void {
    if (!isBlank(this.raw(key))) this.unsupported(key, reason);
  }

  /** Reports the field, if it is used, as one whose loss changes nothing that runs. */
  leaveOut(key: string, reason: string): void {
    if (!isBlank(this.raw(key))) this.note(key, `left out, as ${reason}`);
  }

  invalid(at: string | Path, text: string): void {
    this.#report('invalid', at, text);
  }

  unsupported(at: string | Path, text: string): void {
    this.#report('unsupported', at, text);
  }

  note(at: string | Path, text: string): void {
    this.#report('note', at, text);
  }

  /** Everything reported, then each field that is used and was never read, in this map and all inside it. */
  finish(): Finding[] {
    for (const fields of this.#shared.opened) {
      for (const key of fields.#unread) fields.refuse(key, 'this field is unknown, or has no counterpart');
    }
    return [...this.#shared.findings.values()];
  }

  #spell(key: string): string {
    return Object.hasOwn(this.#values, key) ? key : (this.#spellings.get(plainKey(key)) ?? key);
  }

  #peek(key: string): unknown {
    const spelt = this.#spell(key);
    return Object.hasOwn(this.#values, spelt) ? (this.#values[spelt] ?? undefined) : undefined;
  }

  #asText(value: unknown, at: Path): string | undefined {
    if (typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean') return String(value);
    if (value !== undefined) this.invalid(at, 'must be text');
    return undefined;
  }

  #pathOf(at: string | Path): Path {
    const [first, ...rest] = typeof at === 'string' ? [at] : at;
    return first === undefined ? this.#path : [...this.#path, this.#spell(String(first)), ...rest];
  }

  #report(kind: Finding['kind'], at: string | Path, text: string): void {
    const path = formatPath(this.#pathOf(at));
    const message = path ? `${path}: ${text}.` : `It ${text}.`;
    this.#shared.findings.set(message, { kind, path, message });
  }
}
