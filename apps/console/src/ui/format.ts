// No number is rounded to zero, or up to a whole that it has not reached.

/** Mesos counts resources in thousandths. */
const EXACT = new Intl.NumberFormat('en', { maximumFractionDigits: 3 });
const TINY = new Intl.NumberFormat('en', { maximumSignificantDigits: 1 });
const CUT = new Intl.NumberFormat('en', { maximumFractionDigits: 2, roundingMode: 'trunc' });
const COMPACT = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

export function number(value: number): string {
  return (Math.abs(value) < 0.001 ? TINY : EXACT).format(value);
}

/** For a measured value, such as a rate, whose further digits are noise. */
export function rough(value: number): string {
  return value < 1 ? (value < 0.01 ? TINY : CUT).format(value) : CUT.format(Math.floor(value * 10) / 10);
}

/** Only for round numbers, such as those on an axis. */
export function compact(value: number): string {
  return COMPACT.format(value);
}

export function percent(part: number, whole: number): number {
  return whole > 0 ? Math.min(100, (100 * part) / whole) : 0;
}

export function memory(mebibytes: number): string {
  if (mebibytes < 1024) return `${number(mebibytes)} MiB`;
  return mebibytes < 1024 ** 2 ? `${CUT.format(mebibytes / 1024)} GiB` : `${CUT.format(mebibytes / 1024 ** 2)} TiB`;
}

export function amountOf(resource: string, amount: number): string {
  return resource === 'mem' || resource === 'disk' ? memory(amount) : number(amount);
}

/** A state or a condition as words, such as "crash looping". */
export function words(state: string): string {
  return state.toLowerCase().replace(/[-_]/g, ' ');
}
