// Numbers as people read them.

/** With commas between the thousands, whatever the machine's locale. */
export function grouped(value: number): string {
  return value.toLocaleString('en-US');
}

/** Three significant digits, or the whole number. */
export function formatNumber(value: number): string {
  return value.toLocaleString(
    'en-US',
    Math.abs(value) >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 },
  );
}

export function withUnit(value: number, unit: string): string {
  return `${formatNumber(value)}${/^[\p{L}]/u.test(unit) ? ' ' : ''}${unit}`;
}
