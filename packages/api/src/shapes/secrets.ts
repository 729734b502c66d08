// What the API takes and says of secrets. No answer holds a value.
import { z } from 'zod';
import { count, list, named, time } from './common.js';
import { searchQuery } from './requests.js';

export const secret = named('Secret', {
  pool: z.string(),
  name: z.string(),
  version: count.describe('It rises with each value, also when a deleted name is used again.'),
  updatedAt: time,
  actor: z.string().describe('Who set the value.'),
  keyId: z.string().describe('The key that it is sealed with.'),
  readable: z.boolean().describe("Whether the leader's keys open it. If not, the launches that need it wait."),
  jobs: list(z.string()).describe('The jobs that may launch a task with it.'),
});
export type SecretView = z.infer<typeof secret>;

export const rekeyed = named('Rekeyed', {
  keyId: z.string().describe('The first key, which seals.'),
  resealed: count,
  unchanged: count.describe('Secrets that were sealed with that key already.'),
  unreadable: list(secret).describe('No key opens these, so they stay as they are.'),
});
export type Rekeyed = z.infer<typeof rekeyed>;

export const secretsQuery = searchQuery.extend({
  pool: z.string().min(1).max(256).optional().describe('Only secrets of this pool, or of one below it.'),
});

const NEEDS_VALUE = 'Send {"value": "..."}, with the value as text';

/** Once it is checked, the value is behind a function, so that nothing that logs a request's body can show it. */
export const secretBody = z
  .object({ value: z.string(NEEDS_VALUE).describe('Up to 32 KiB as UTF-8, without NUL.') }, NEEDS_VALUE)
  .transform(({ value }) => ({ reveal: (): string => value }));
