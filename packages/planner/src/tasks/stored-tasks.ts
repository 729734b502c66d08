import type { Span } from '@paceline/mesos/wire';
import { parseTaskId } from '@paceline/taskbuilder';
import { NumberMap } from './number-map.js';
import type { Task } from './task.js';

const DASH = '-'.charCodeAt(0);
const ZERO = '0'.charCodeAt(0);

/** The tasks whose launch has been stored, by their run. */
export class StoredTasks extends NumberMap<Task> {
  withId(taskId: string): Task | undefined {
    const task = this.get(parseTaskId(taskId)?.run ?? -1);
    return task?.taskId === taskId ? task : undefined;
  }

  /** The same, for `<job>-<instance>-<run>` as bytes. Every update comes here, and needs no string made of its id. */
  withEncodedId({ bytes, start, end }: Span): Task | undefined {
    const runAt = digitsBefore(bytes, start, end);
    const task = this.get(numberIn(bytes, runAt, end));
    if (!task) return undefined;
    const { job, instance } = task;
    const instanceAt = start + job.length + 1;
    if (bytes[runAt - 1] !== DASH || bytes[instanceAt - 1] !== DASH) return undefined;
    if (digitsBefore(bytes, start, runAt - 1) !== instanceAt) return undefined;
    if (!spells({ bytes, start, end: instanceAt - 1 }, job)) return undefined;
    return numberIn(bytes, instanceAt, runAt - 1) === instance ? task : undefined;
  }
}

/** Whether the bytes are this text. It is false for any text beyond ASCII, which no name or id has. */
export function spells({ bytes, start, end }: Span, text: string): boolean {
  if (end - start !== text.length) return false;
  for (let at = 0; at < text.length; at++) if (bytes[start + at] !== text.charCodeAt(at)) return false;
  return true;
}

/** Where the digits that end at `end` begin. */
function digitsBefore(bytes: Uint8Array, start: number, end: number): number {
  let at = end;
  while (at > start && ((bytes[at - 1] as number) - ZERO) >>> 0 <= 9) at--;
  return at;
}

/** -1 unless the digits are a number as JavaScript writes it. One too large to be exact is no task's. */
function numberIn(bytes: Uint8Array, start: number, end: number): number {
  if (start === end || (bytes[start] === ZERO && end - start > 1)) return -1;
  let value = 0;
  for (let at = start; at < end; at++) value = value * 10 + ((bytes[at] as number) - ZERO);
  return value;
}
