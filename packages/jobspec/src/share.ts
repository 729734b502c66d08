export const PERCENTAGE = /^(?:100|\d{1,2}(?:\.\d{1,3})?)%$/;

/** A count as it is, or a percentage of the total, unrounded. */
export function shareOf(limit: number | string, total: number): number {
  // In whole thousandths, or 7% of 100 would round up to 8.
  return typeof limit === 'number' ? limit : (Math.round(Number.parseFloat(limit) * 1000) * total) / 100_000;
}
