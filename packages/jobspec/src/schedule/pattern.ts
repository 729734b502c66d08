// A cron pattern, matched against wall times. It knows nothing of zones.
import { Cron } from 'croner';
import { DAY_MS } from './zone.js';

const NICKNAMES = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);
const FIVE_FIELDS = 'must have five fields (minute, hour, day, month, weekday), such as "30 2 * * *"';

function fieldsOf(text: string): string[] {
  return (NICKNAMES.get(text.trim().toLowerCase()) ?? text).trim().split(/\s+/);
}

export class Pattern {
  readonly #cron: Cron;
  readonly #minutes: string;
  readonly #hours: string;
  #timesOfDayMs: number[] | undefined;

  constructor(text: string) {
    const fields = fieldsOf(text);
    [this.#minutes = '', this.#hours = ''] = fields;
    // Without a function to call, croner sets no timer. `sloppyRanges` admits steps such as 0/15.
    this.#cron = new Cron(fields.join(' '), { utcOffset: 0, sloppyRanges: true });
  }

  /** Whether it names its hours, as opposed to running around the clock. */
  get hasFixedHours(): boolean {
    return !/^(?:[*?]|0-23$)/.test(this.#hours);
  }

  /** When it matches on a day on which it does, in rising order. */
  get timesOfDayMs(): readonly number[] {
    if (this.#timesOfDayMs) return this.#timesOfDayMs;
    const daily = new Pattern(`${this.#minutes} ${this.#hours} * * *`);
    this.#timesOfDayMs = [];
    for (let ms = daily.after(DAY_MS - 1); ms < 2 * DAY_MS; ms = daily.after(ms)) this.#timesOfDayMs.push(ms - DAY_MS);
    return this.#timesOfDayMs;
  }

  /** Infinity if it never matches again. */
  after(wallMs: number): number {
    return this.#cron.nextRun(new Date(wallMs))?.getTime() ?? Infinity;
  }
}

/** What is wrong with the text as a pattern, if anything. It continues a sentence that starts with the key. */
export function findPatternFault(text: string): string | undefined {
  const fields = fieldsOf(text);
  if (fields[0]?.startsWith('@')) return `must have five fields, or be one of ${[...NICKNAMES.keys()].join(', ')}`;
  if (/^(?:CRON_)?TZ=/.test(text)) return 'must not name a zone: write that as timeZone';
  if (fields.length === 6 || fields.length === 7) return `${FIVE_FIELDS}, with no seconds, year or command`;
  if (fields.length !== 5 || !/^[\w\s*?,/#+-]+$/.test(fields.join(' '))) return FIVE_FIELDS;
  try {
    return new Pattern(text).after(0) === Infinity ? 'never matches, since no such day exists' : undefined;
  } catch (error) {
    return `is not a cron pattern: ${(error as Error).message.replace(/^\w+: /, '').replace(/\.$/, '')}`;
  }
}
