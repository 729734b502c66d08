// The kinds of value that fields share. A message here continues a sentence that starts with the field's path.
import type { WaitMs } from '@paceline/taskbuilder';
import { z } from 'zod';
import { MAX_NAME_LENGTH } from '../limits.js';
import { sortedByKey } from '../plain-data.js';
import { PERCENTAGE } from '../share.js';
import { A_DURATION, A_SIZE, DURATION, durationMs, SIZE, sizeMiB } from '../units.js';

const MAX_DURATION_MS = durationMs('3650d');
const MAX_AMOUNT = 1e12;

/** Marks text that a file may give as a bare number or boolean, which is read as it was written. */
const LOOSE_TEXT = { type: ['string', 'number', 'boolean'] };

export const text = z.string().refine((value) => !value.includes('\0'), 'must not hold a NUL character');
export const word = text.min(1, 'must not be empty');
export const looseText = text.meta(LOOSE_TEXT);
export const variableName = word.regex(/^[^=]*$/, 'is not a valid name for a variable: it holds "="');

export const jobName = z
  .string()
  .max(MAX_NAME_LENGTH, `must be at most ${MAX_NAME_LENGTH} characters`)
  .regex(/^[A-Za-z0-9][\w.-]*$/, 'must be ASCII letters, digits, ".", "_" and "-", and start with a letter or digit');

export function wholeNumber(min: number, max: number): z.ZodInt {
  return z.int(`must be a whole number from ${min} to ${max}`).min(min).max(max);
}

export function sortedMap<Value extends z.ZodType>(key: z.ZodString, value: Value): z.ZodRecord<z.ZodString, Value> {
  return z.record(key, value).overwrite(sortedByKey);
}

export const labels = sortedMap(word, looseText);
export const portNumber = wholeNumber(0, 65_535);

const NEEDS_UNIT = `must be ${A_DURATION}`;

function durationText(error: z.core.$ZodStringParams['error']): z.ZodString {
  return z
    .string({ error })
    .regex(DURATION, { abort: true })
    .refine((value) => durationMs(value) <= MAX_DURATION_MS, 'must be at most 3650d')
    .overwrite((value) => (value === '0' ? '0s' : value));
}

/** A key `x` of this kind is `xMs` in a policy or a task. */
export type Timed<Ms> = z.ZodType<string> & { readonly toMs: (text: string) => Ms };

function timed<Ms>(schema: z.ZodType<string>, toMs: (text: string) => Ms): Timed<Ms> {
  return Object.assign(schema.clone(), { toMs });
}

const NEEDS_TIME = 'must be at least 1ms';
const aboveZero = durationText(({ input }) => (input === 0 ? NEEDS_TIME : NEEDS_UNIT));
const fromZero = z.union([durationText(NEEDS_UNIT), z.literal(0).transform(() => '0s')], NEEDS_UNIT);
const orNever = z.union([z.literal('never'), fromZero], `must be "never", or ${A_DURATION}`);
const msOrInfinity = (value: string): number => (value === 'never' ? Infinity : durationMs(value));

export const duration = timed(fromZero, durationMs);
export const positiveDuration = timed(
  aboveZero.refine((value) => durationMs(value) > 0, NEEDS_TIME),
  durationMs,
);
export const durationOrNever = timed(orNever, msOrInfinity);
export const positiveDurationOrNever = timed(
  orNever.refine((value) => msOrInfinity(value) > 0, `${NEEDS_TIME}, or "never"`),
  msOrInfinity,
);
/** To the builder, 0 means the default. */
export const wait = timed(fromZero, (value): WaitMs => durationMs(value) || 'none');

export const amount = z
  .number(`must be a number from 0 to ${MAX_AMOUNT}`)
  .min(0)
  .max(MAX_AMOUNT)
  .refine((value) => value <= 0 || value >= 0.001, 'must be 0 or at least 0.001');

const NEEDS_SIZE = `must be ${A_SIZE}`;
/** `500m` is 500 MiB, as in Docker. Kubernetes prints 0.1Gi as `107374182400m`, which no one means as MiB. */
const sizeText = z
  .string(NEEDS_SIZE)
  .regex(SIZE)
  .refine((value) => !/^\d{9,}m$/.test(value), `${NEEDS_SIZE}, and not thousandths of a byte as in Kubernetes`);
export const size = z.union([amount, sizeText.transform(sizeMiB).pipe(amount)], NEEDS_SIZE);

const NEEDS_SHARE = 'must be a number of instances, or a percentage up to 100%';
export const countOrShare = z.union([z.int(NEEDS_SHARE).min(0), z.string(NEEDS_SHARE).regex(PERCENTAGE)], NEEDS_SHARE);
