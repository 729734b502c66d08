const WHOLE = new Intl.NumberFormat('en', { maximumFractionDigits: 2 });
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export function number(value: number): string {
  return WHOLE.format(value);
}

export function compact(value: number): string {
  return COMPACT.format(value);
}

export function percent(part: number, whole: number): number {
  return whole > 0 ? Math.min(100, (100 * part) / whole) : 0;
}

export function memory(mebibytes: number): string {
  if (mebibytes < 1024) return `${number(mebibytes)} MiB`;
  return mebibytes < 1024 ** 2 ? `${number(mebibytes / 1024)} GiB` : `${number(mebibytes / 1024 ** 2)} TiB`;
}
