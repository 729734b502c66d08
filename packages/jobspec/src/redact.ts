import type { JobFile } from './job-spec.js';
import { isMap, type PlainMap } from './plain-data.js';
import { HIDDEN } from './redact-uri.js';
import { JOB } from './schema/job.js';
import type { Field, Shape } from './schema/shape.js';

/** The same job, with only the values that are declared as shown. Labels and most of a command stay. */
export function redactJob<Job extends JobFile>(spec: Job): Job {
  return redact(spec, JOB) as Job;
}

/** `under` is the key that holds the value. Inside a secret key, everything is secret. */
export function redact(value: unknown, shape: Shape | undefined, under?: Field): unknown {
  if (value === undefined) return undefined;
  if (!shape) return HIDDEN;
  if (Array.isArray(value)) return value.map((item: unknown) => redact(item, shape, under));
  if (!isMap(value))
    return under?.isSecret ? HIDDEN : under?.mask && typeof value === 'string' ? under.mask(value) : value;
  const redacted: PlainMap = {};
  for (const name in value) {
    const field = shape.fields.get(name);
    redacted[name] = redact(value[name], field?.shape ?? shape.others, under?.isSecret ? under : (field ?? under));
  }
  return redacted;
}
