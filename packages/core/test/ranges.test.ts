import fc from 'fast-check';
import { expect, it } from 'vitest';
import { coversRanges, mergeRanges } from '../src/ranges.js';

const ranges = fc.array(fc.tuple(fc.nat(30), fc.nat(4)).map(([begin, more]) => [begin, begin + more] as const));
const numbersIn = (list) =>
  Array.from({ length: 35 }, (_, at) => at).filter((at) => list.some(([begin, end]) => begin <= at && at <= end));

it('merges and compares ranges as sets of numbers would', () => {
  const property = fc.property(ranges, ranges, (whole, part) => {
    const numbers = numbersIn(whole);
    const merged = mergeRanges(whole);
    expect(merged.map(([begin]) => begin)).toEqual(numbers.filter((one) => !numbers.includes(one - 1)));
    expect(merged.map(([, end]) => end)).toEqual(numbers.filter((one) => !numbers.includes(one + 1)));
    const few = part.slice(0, 2);
    expect(coversRanges(merged, few)).toBe(numbersIn(few).every((one) => numbers.includes(one)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
