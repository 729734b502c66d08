/**
 * The exact one-sided Mann-Whitney test: were both samples drawn from one distribution, how likely is it that
 * `higher` would stand above `lower` in this many pairs or more? A tie counts against a difference.
 */
export function chanceOfOrder(lower: readonly number[], higher: readonly number[]): number {
  let contraryPairs = 0;
  for (const low of lower) for (const high of higher) if (high <= low) contraryPairs++;

  // chances[j][u]: that i values of one sample and j of the other, shuffled, have exactly u contrary pairs.
  const none = Array.from({ length: contraryPairs + 1 }, (_, pairs): number => (pairs === 0 ? 1 : 0));
  const chances = Array.from({ length: higher.length + 1 }, () => none);
  for (let i = 1; i <= lower.length; i++) {
    for (let j = 1; j <= higher.length; j++) {
      // The largest value is either one of the i, and then contrary to all j, or one of the j.
      chances[j] = none.map((_, u) => (i * (chances[j]?.[u - j] ?? 0) + j * (chances[j - 1]?.[u] ?? 0)) / (i + j));
    }
  }
  return (chances[higher.length] ?? none).reduce((sum, chance) => sum + chance, 0);
}
