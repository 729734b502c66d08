// Asking about several instances of a job at once.

/** The first and the last number. */
export type InstanceRange = readonly [first: number, last: number];

/** The agents of one page are all asked at once. */
export const MAX_LOGS_PER_PAGE = 16;

export const SOME_INSTANCES = 'numbers and rising ranges with commas between, such as 0,2-5';

/** Undefined if the text is not such a list. */
export function parseInstanceList(text: string): InstanceRange[] | undefined {
  if (!/^\d{1,15}(-\d{1,15})?(,\d{1,15}(-\d{1,15})?)*$/.test(text)) return undefined;
  const ranges = text.split(',').map((part): InstanceRange => {
    const [first, last = first] = part.split('-');
    return [Number(first), Number(last)];
  });
  return ranges.every(([first, last]) => first <= last) ? ranges : undefined;
}
