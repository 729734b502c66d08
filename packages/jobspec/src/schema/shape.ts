// The declarations as a tree, for the code that walks a job beside them.
import { z } from 'zod';
import type { Path } from '../problems.js';
import { declarations, type Key } from './key.js';

export interface Field extends Key {
  readonly name: string;
  readonly shape: Shape;
  readonly toMs: ((text: unknown) => unknown) | undefined;
  readonly resolvedName: string;
}

/** What a value can hold. A list has the shape of its items. */
export interface Shape {
  readonly fields: ReadonlyMap<string, Field>;
  /** Of the values under names that the user chooses. */
  readonly others: Shape | undefined;
  readonly isList: boolean;
  /** It takes a list or a map, and no text. */
  readonly isHolder: boolean;
  /** Its only plain values are texts, so a bare `1.10` is meant as one. */
  readonly isText: boolean;
  readonly takesNumber: boolean;
  readonly takesBoolean: boolean;
  /** Whether any key inside resolves to another value, or is only for some kinds. A walk skips it otherwise. */
  readonly resolves: boolean;
  readonly hasKinds: boolean;
}

type Schema = z.core.SomeType;

function formsOf(schema: Schema): Schema[] {
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(formsOf);
  return schema instanceof z.ZodPipe ? formsOf(schema.in) : [schema];
}

function itemsOf(form: Schema): Schema[] {
  if (form instanceof z.ZodTuple) return form.def.items.slice(0, 1);
  return form instanceof z.ZodArray ? formsOf(form.element).flatMap(itemsOf) : [form];
}

export function shapeOf(schema: Schema): Shape {
  const forms = formsOf(schema);
  const items = forms.flatMap(itemsOf);
  const maps = items.filter((item) => item instanceof z.ZodObject || item instanceof z.ZodRecord);
  const [map, ...further] = maps;
  if (further.length > 0) throw new Error('A key can take only one sort of map.');
  const fields = Object.entries<object>(map instanceof z.ZodObject ? map.shape : {}).map(fieldOf);
  const named = fields.flatMap(({ displaces = [], needs = [] }) => [...displaces, ...needs]);
  const unknown = named.find((name) => !fields.some((field) => field.name === name));
  if (unknown !== undefined) throw new Error(`A declaration names "${unknown}", which is not a key beside it.`);
  const rest = map instanceof z.ZodObject ? map.def.catchall : map?.valueType;
  const others = rest && !(rest instanceof z.ZodNever) ? shapeOf(rest) : undefined;
  const isList = forms.some((form) => form instanceof z.ZodArray);
  const changes = (field: Field): boolean =>
    (field.default ?? field.toMs) !== undefined || 'as' in field || field.restarts === false || field.shape.resolves;
  return {
    fields: new Map(fields.map((field) => [field.name, field])),
    others,
    isList,
    isHolder: (isList || !!map) && !forms.some((form) => form instanceof z.ZodString),
    isText: items.every((item) => item instanceof z.ZodString || item === map),
    takesNumber: forms.some((form) => form instanceof z.ZodNumber),
    takesBoolean: forms.some(
      (form) => form instanceof z.ZodBoolean || (form instanceof z.ZodLiteral && form.values.has(false)),
    ),
    resolves: fields.some(changes) || !!others?.resolves,
    hasKinds: fields.some(({ kinds, shape }) => !!kinds || shape.hasKinds) || !!others?.hasKinds,
  };
}

function fieldOf([name, schema]: [string, object]): Field {
  const key = declarations.get(schema);
  if (!key) throw new Error(`The key "${name}" is not declared. Put it in a section(), as shown() or secret().`);
  const { toMs } = key.schema as Partial<Pick<Field, 'toMs'>>;
  return { ...key, name, shape: shapeOf(key.schema), toMs, resolvedName: toMs ? `${name}Ms` : name };
}

/** Undefined where the declarations know no such key. */
export function shapeAt(root: Shape | undefined, path: Path): Shape | undefined {
  return path.reduce((at, name) => (typeof name === 'string' ? (at?.fields.get(name)?.shape ?? at?.others) : at), root);
}
