import { grouped } from './numbers.js';

export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** A count with its verb, as in "1 instance waits" and "2 instances wait". */
export function countedDoing(count: number, noun: string, one: string, many: string): string {
  return `${counted(count, noun)} ${count === 1 ? one : many}`;
}

/** The text with one full stop at its end, whether or not it had one. */
export const asSentence = (text: string): string => text.replace(/\.?$/, '.');

export const timeText = (ms: number): string => new Date(ms).toISOString();
