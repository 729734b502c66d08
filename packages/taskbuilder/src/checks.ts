// The checks of single values. Each throws a `TaskBuildError` that names the place, and never quotes the value.
import { invalidTask } from './errors.js';

export function checkName(value: unknown, place: string): void {
  if (typeof value !== 'string' || value === '') throw invalidTask(place, 'must be given, as text that is not empty');
}

export function checkText(value: unknown, place: string): void {
  if (typeof value !== 'string') throw invalidTask(place, 'must be text');
}

export function checkObject(value: unknown, place: string): void {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw invalidTask(place, 'must be given, as an object');
  }
}

export function checkEach<Item>(
  list: readonly Item[] | undefined,
  place: string,
  checkItem: (item: Item, place: string, index: number) => void,
): void {
  if (!list) return;
  if (!Array.isArray(list)) throw invalidTask(place, 'must be a list');
  list.forEach((item: Item, index) => checkItem(item, `${place}[${index}]`, index));
}

export function checkTextMap(map: Readonly<Record<string, string>> | undefined, place: string): void {
  if (!map) return;
  checkObject(map, place);
  for (const key of Object.keys(map)) checkText(map[key], `${place}.${key}`);
}

export function checkOneOf(value: string, place: string, allowed: readonly string[]): void {
  if (!allowed.includes(value)) throw invalidTask(place, `must be ${allowed.map((text) => `"${text}"`).join(' or ')}`);
}

export function checkNumber(value: number, place: string, max: number, whole = false): void {
  if (!(whole ? Number.isInteger(value) : Number.isFinite(value)) || value < 0 || value > max) {
    throw invalidTask(place, `must be a ${whole ? 'whole number' : 'number'} from 0 to ${max}`);
  }
}
