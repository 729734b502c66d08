/** Whether the pool is one of these, or lies below one of them. */
export function isInPools(pool: string, pools: readonly string[]): boolean {
  return pools.some((one) => pool === one || pool.startsWith(`${one}.`));
}

/** By its form alone, since a token may be listed before its pool is made. */
export function isPoolName(text: string): boolean {
  return /^[A-Za-z0-9][\w-]*(?:\.[A-Za-z0-9][\w-]*)*$/.test(text);
}
