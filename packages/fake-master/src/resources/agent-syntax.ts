// The text of a Mesos agent's --resources and --attributes flags.
import { v1 } from '@paceline/mesos/codec';
import { messageOf } from '@paceline/mesos/errors';
import { FakeMasterError } from '../errors.js';
import { resourceProblem } from '../validation/resource.js';
import { int64, ValueType, type Attribute, type Resource } from '../wire/messages.js';
import { encodeStrictly } from '../wire/strict.js';

type Value = Omit<Attribute, 'name'>;

const RESOURCES_EXAMPLE = 'cpus:4;mem:1024;ports:[31000-32000];cpus(prod):2';
const ATTRIBUTES_EXAMPLE = 'rack:r1;gen:3';

/** Also reads a JSON array of Resource messages, as the agent does. */
export function parseResources(text: string): Resource[] {
  try {
    const objects = text.trim().startsWith('[') ? (JSON.parse(text) as object[]) : entriesOf(text).map(toResource);
    return objects.map((object) => {
      const resource = v1.Resource.decode(encodeStrictly(v1.Resource, object));
      const problem = resourceProblem(resource);
      if (problem) throw new Error(problem);
      return resource;
    });
  } catch (cause) {
    const message = `Cannot read the resources. ${messageOf(cause)}. Write them like ${RESOURCES_EXAMPLE}.`;
    throw new FakeMasterError('bad-option', message, { cause });
  }
}

export function parseAttributes(text: string): Attribute[] {
  try {
    return entriesOf(text).map(([name, value]) => ({ name, ...parseValue(value) }));
  } catch (cause) {
    const message = `Cannot read the attributes. ${messageOf(cause)}. Write them like ${ATTRIBUTES_EXAMPLE}.`;
    throw new FakeMasterError('bad-option', message, { cause });
  }
}

function entriesOf(text: string): [name: string, value: string][] {
  const entries = text.split(/[;\n]/).filter((entry) => entry.trim());
  return entries.map((entry) => {
    const colon = entry.indexOf(':');
    const [name, value] = [entry.slice(0, colon).trim(), entry.slice(colon + 1).trim()];
    if (colon < 0 || !name || !value) throw new Error(`'${entry.trim()}' is not name:value`);
    return [name, value];
  });
}

function toResource([label, text]: [string, string]): Resource {
  const [, name, role] = /^([^()]+)(?:\(([^()]+)\))?$/.exec(label) ?? [];
  if (name === undefined) throw new Error(`'${label}' is neither a name nor name(role)`);
  const value = parseValue(text);
  if (value.text) throw new Error(`'${text}' in '${label}' is not a number, [ranges] or a {set}`);
  return { name: name.trim(), role, ...value };
}

function parseValue(text: string): Value {
  const items = text.slice(1, -1).split(',');
  const filled = items.map((item) => item.trim()).filter(Boolean);
  if (/^\[.*\]$/.test(text)) return { type: ValueType.RANGES, ranges: { range: filled.map(parseRange) } };
  if (/^\{.*\}$/.test(text)) return { type: ValueType.SET, set: { item: filled } };
  if (/[[\]{}]/.test(text)) throw new Error(`'${text}' has a bracket out of place`);
  if (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) {
    return { type: ValueType.SCALAR, scalar: { value: Number(text) } };
  }
  return { type: ValueType.TEXT, text: { value: text } };
}

function parseRange(text: string): v1.Value.Range.$Properties {
  const [, begin, end] = /^(\d{1,15})\s*-\s*(\d{1,15})$/.exec(text) ?? [];
  if (begin === undefined) throw new Error(`'${text}' is not a range, such as 1-5`);
  return { begin: int64(Number(begin)), end: int64(Number(end)) };
}
