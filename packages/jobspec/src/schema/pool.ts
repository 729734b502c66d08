// The keys of a pool.
import { z } from 'zod';
import { MAX_NAME_LENGTH, MAX_POOL_DEPTH, MAX_PRIORITY } from '../limits.js';
import { sortedByKey } from '../plain-data.js';
import { section, shown } from './key.js';
import { shapeOf } from './shape.js';
import { scalars } from './task.js';
import { amount, size, text, wholeNumber, word } from './values.js';

export const DEFAULT_POOL = 'default';

const NEEDS_NAME =
  'must be names with dots between, such as eng.ml. Each is ASCII letters, digits, "_" and "-", and starts with a letter or digit';

export const poolName = z
  .string()
  .max(MAX_NAME_LENGTH, { error: `must be at most ${MAX_NAME_LENGTH} characters`, abort: true })
  .regex(/^[A-Za-z0-9][\w-]*(?:\.[A-Za-z0-9][\w-]*)*$/, { error: NEEDS_NAME, abort: true })
  .refine((name) => name.split('.').length <= MAX_POOL_DEPTH, `must be at most ${MAX_POOL_DEPTH} levels deep`);

const resources: z.ZodType<Record<string, number>> = section(
  { ...scalars, mem: shown(size, scalars.mem.about) },
  amount,
).transform((all) => sortedByKey<Record<string, number>>(all));

const share = z.number('must be a number from 0.001 to 1000000, such as 3 for three times the share of 1');

const userName = word.refine((name) => !name.includes('*'), 'must be the name of one user: "*" is no wildcard');

/** What a pool takes from the nearest pool above it that has the key. */
export const inheritedKeys = {
  users: shown(z.array(userName), "The users that a team's tasks may run as.", {
    default: [],
    absent: 'inherited, or none',
  }),
  roles: shown(z.array(word), "The roles that a team's jobs may name.", { default: [], absent: 'inherited, or none' }),
  maxPriority: shown(wholeNumber(-MAX_PRIORITY, MAX_PRIORITY), "The highest priority of a team's jobs.", {
    default: 0,
    absent: 'inherited, or `0`',
  }),
  hostAccess: shown(z.boolean(), "Whether a team's tasks may reach into their hosts.", {
    default: false,
    absent: 'inherited, or `false`',
  }),
};

export const poolKeys = {
  name: shown(poolName, `Its place in the tree, such as \`eng.ml\`, up to ${MAX_POOL_DEPTH} levels deep.`, {
    required: true,
  }),
  description: shown(text, 'A note for people.', { blankIsAbsent: true }),
  reservation: shown(resources, 'Resources up to which the pool goes before its siblings.', { absent: 'none' }),
  limit: shown(resources, 'Resources that no launch takes the pool past.', { absent: 'none' }),
  share: shown(share.min(0.001).max(1_000_000), "The pool's weight among its siblings.", { default: 1 }),
  ...inheritedKeys,
};

export const poolSchema: z.ZodType<object> = section(poolKeys);
export const POOL = shapeOf(poolSchema);
