// Time zones. A "wall time" is what a zone's clocks show, held as the milliseconds at which UTC's clocks show the same.

export const DAY_MS = 86_400_000;
/** No zone changes its clocks and changes them back within this time. */
const STRIDE_MS = 7 * DAY_MS;
const OFFSET = /GMT([+-])(\d\d):(\d\d)/;

/** By the name in lower case. UTC needs none, which spares most jobs the loading of Intl's data. */
const formats = new Map<string, Intl.DateTimeFormat>();

function formatOf(zone: string): Intl.DateTimeFormat {
  const key = zone.toLowerCase();
  const format = formats.get(key) ?? new Intl.DateTimeFormat('en-US', { timeZone: zone, timeZoneName: 'longOffset' });
  formats.set(key, format);
  return format;
}

export function isTimeZone(name: string): boolean {
  // Only some releases of Node take an offset such as +02:00 for a zone.
  if (!/^[A-Za-z]/.test(name)) return false;
  try {
    offsetMsAt(name, 0);
    return true;
  } catch {
    return false;
  }
}

/** How far the zone's clocks are ahead of UTC's. */
export function offsetMsAt(zone: string, atMs: number): number {
  if (zone === 'UTC') return 0;
  const [, sign, hours = 0, minutes = 0] = OFFSET.exec(formatOf(zone).format(atMs)) ?? [];
  return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * 60_000;
}

/** The first moment after `fromMs`, and no later than `toMs`, at which the zone's clocks change. */
export function clockChangeIn(zone: string, fromMs: number, toMs: number): number | undefined {
  const offsetMs = offsetMsAt(zone, fromMs);
  for (let low = fromMs; low < toMs; low += STRIDE_MS) {
    let high = Math.min(low + STRIDE_MS, toMs);
    if (offsetMsAt(zone, high) === offsetMs) continue;
    while (high - low > 1) {
      const middle = Math.floor((low + high) / 2);
      if (offsetMsAt(zone, middle) === offsetMs) low = middle;
      else high = middle;
    }
    return high;
  }
  return undefined;
}

/** When the zone's clocks first show the wall time or, if they skip it, a later one. */
export function momentOf(zone: string, wallMs: number): number {
  const early = wallMs - offsetMsAt(zone, wallMs - DAY_MS);
  const changeMs = clockChangeIn(zone, wallMs - DAY_MS, early);
  return changeMs === undefined ? early : Math.max(changeMs, wallMs - offsetMsAt(zone, changeMs));
}

/** ISO 8601 to the second, as the zone's clocks show it: `2027-03-28T03:00:00+02:00`. */
export function zonedTimeText(zone: string, atMs: number): string {
  const offsetMs = offsetMsAt(zone, atMs);
  const offset = `${offsetMs < 0 ? '-' : '+'}${new Date(Math.abs(offsetMs)).toISOString().slice(11, 16)}`;
  return new Date(atMs + offsetMs).toISOString().slice(0, 19) + (zone === 'UTC' ? 'Z' : offset);
}
