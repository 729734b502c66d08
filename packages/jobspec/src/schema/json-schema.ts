import { z } from 'zod';
import { IGNORED_KEY } from '../parts.js';
import { JOB, jobSchema } from './job.js';
import { BOOLEAN, mayBeBlank, NUMBER } from './loose.js';
import type { Shape } from './shape.js';

type Schema = z.core.JSONSchema.JSONSchema;

const VARIABLE = /\$\{\{/;
const QUOTED: Partial<Record<string, RegExp>> = { number: NUMBER, integer: NUMBER, boolean: BOOLEAN };

/** The JSON Schema of a job file, for editors. Rules that span fields are checked only by `validateJob`. */
export function jobJsonSchema(): Record<string, unknown> {
  const { $schema, ...strict } = z.toJSONSchema(jobSchema, { io: 'input', target: 'draft-7' });
  const schema = loosened(strict, JOB, false);
  return { $schema, title: 'Paceline job', ...schema, patternProperties: { [IGNORED_KEY.source]: {} } };
}

/** Also admits variables, and what `tightened` puts right. */
function loosened(schema: Schema, shape: Shape | undefined, isInOverride: boolean): Record<string, unknown> {
  const { anyOf, items, properties, additionalProperties } = schema;
  const inner = (part: unknown, itsShape = shape): unknown => {
    if (Array.isArray(part)) return part.map((one: unknown) => inner(one));
    return typeof part === 'object' ? loosened(part as Schema, itsShape, isInOverride) : part;
  };
  if (anyOf) return { ...schema, anyOf: inner(anyOf) };
  if (schema.type === 'array') return { ...schema, items: inner(items) };
  if (schema.type !== 'object') return loosenedValue(schema);

  const fields = Object.entries(properties ?? {}).map(([name, property]) => {
    const field = shape?.fields.get(name);
    const loose = loosened(property as Schema, field?.shape, isInOverride || name === 'overrides');
    return [name, field && mayBeBlank(field, isInOverride) ? orNull(loose) : loose] as const;
  });
  return {
    ...schema,
    ...(properties && { properties: Object.fromEntries(fields) }),
    additionalProperties: inner(additionalProperties, shape?.others),
  };
}

function loosenedValue(schema: Schema): Record<string, unknown> {
  const { description, default: fallback, ...rest } = schema;
  const quoted = QUOTED[String(schema.type)];
  if (schema.const === false) return { description, anyOf: [rest, textLike(/^(?:false|False|FALSE)$/.source)] };
  if (schema.enum ?? 'const' in schema) return { description, default: fallback, anyOf: [rest, textLike()] };
  // A pattern binds only texts, and a minimum only numbers.
  if (quoted) return { ...schema, ...textLike(quoted.source), type: [schema.type, 'string'] };
  return schema.pattern === undefined ? schema : { ...schema, ...textLike(schema.pattern) };
}

function textLike(...patterns: string[]): Schema {
  return { type: 'string', pattern: [...patterns, VARIABLE.source].join('|') };
}

function orNull(schema: Record<string, unknown>): Record<string, unknown> {
  const { anyOf, type } = schema;
  if (Array.isArray(anyOf)) return { ...schema, anyOf: [...(anyOf as unknown[]), { type: 'null' }] };
  return { ...schema, type: [type, 'null'] };
}
