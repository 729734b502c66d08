// `--scale 2.5` makes two whole copies of each agent and each job, and a third of half the size.

/** The fractional parts of its multiples spread evenly over 0 to 1, so scaling down keeps an even sample of items. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** The share of the original that each copy holds. */
export function sharesOf(scale: number): number[] {
  return Array.from({ length: Math.ceil(scale) }, (_, copy) => Math.min(1, scale - copy));
}

/** Rounds so that many small items add up to the right total. The first item is always rounded up. */
export function shareOfCount(count: number, share: number, item: number): number {
  return Math.max(0, Math.ceil(count * share - ((item * GOLDEN_RATIO) % 1)));
}
