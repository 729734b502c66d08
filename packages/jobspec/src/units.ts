// The one grammar of durations, and of sizes, for job files, settings and flags. It imports nothing, so it loads at once.

/** Numbers with units, such as `500ms`, `30s` or `1h30m`. */
export type Duration = string;

export const DURATION = /^(?:0|(?:\d+(?:\.\d+)?(?:ms|s|m|h|d|w)){1,5})$/;
export const SIZE = /^(\d+(?:\.\d+)?)(?: ?([KMGTkmgt])[iI]?[Bb]?)?$/;

/** For error messages, after "Give" or "must be". */
export const A_DURATION = 'a duration with a unit (ms, s, m, h, d or w), such as 500ms, 30s or 1h30m';
export const A_SIZE = 'a number of MiB, or a size such as 512MiB or 2GiB';

const UNIT_MS = { w: 604_800_000, d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const DURATION_PART = /([\d.]+)([a-z]+)/g;
/** Weeks are read, but written as days. */
const WRITTEN_UNITS = ['d', 'h', 'm', 's'] as const;

/** In whole milliseconds. NaN if the text is not a duration. */
export function durationMs(text: string): number {
  if (!DURATION.test(text)) return NaN;
  let total = 0;
  for (let part; (part = DURATION_PART.exec(text));) {
    total += Number(part[1]) * UNIT_MS[part[2] as keyof typeof UNIT_MS];
  }
  return Math.round(total);
}

/** Exactly, in the largest unit that gives a whole number. */
export function formatDuration(ms: number): Duration {
  const whole = Math.round(ms);
  const unit = whole === 0 ? 's' : (WRITTEN_UNITS.find((each) => whole % UNIT_MS[each] === 0) ?? 'ms');
  return `${whole / UNIT_MS[unit]}${unit}`;
}

/** For people: rounded down, in the largest unit that it holds twice, or else in seconds. */
export function roughDuration(ms: number): Duration {
  const unit = WRITTEN_UNITS.find((each) => ms >= 2 * UNIT_MS[each]) ?? 's';
  return `${Math.floor(Math.max(0, ms) / UNIT_MS[unit])}${unit}`;
}

/** NaN if the text is not a size. Every unit is a power of 1024, as in Mesos. */
export function sizeMiB(text: string): number {
  const [, amount, unit = 'M'] = SIZE.exec(text) ?? [];
  return Number(amount) * 1024 ** ('KMGT'.indexOf(unit.toUpperCase()) - 1);
}
