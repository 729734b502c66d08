import type { v1 } from '@paceline/mesos/codec';
import { mergeRanges } from './ranges.js';
import { rangesOf, toMilli } from './resources.js';

/** An agent's attributes as text, with its fault domain as `@region` and `@zone`. */
export type Attributes = ReadonlyMap<string, string>;

interface Described {
  readonly attributes?: readonly v1.Attribute.$Properties[] | null;
  readonly domain?: v1.DomainInfo.$Properties | null;
}

function attributeText({ scalar, ranges, set, text }: v1.Attribute.$Properties): string {
  if (scalar) return String(toMilli(scalar.value) / 1000);
  if (set) return `{${(set.item ?? []).toSorted().join(',')}}`;
  if (!ranges) return text?.value ?? '';
  const parts = mergeRanges(rangesOf(ranges)).map(([begin, end]) => `${begin}-${end}`);
  return `[${parts.join(',')}]`;
}

/** Reads an Offer or an AgentInfo. Of several attributes with one name the first counts, as in Mesos. */
export function attributesOf({ attributes, domain }: Described): Attributes {
  const texts = new Map<string, string>();
  for (const attribute of attributes ?? []) {
    if (!texts.has(attribute.name)) texts.set(attribute.name, attributeText(attribute));
  }
  if (domain?.fault_domain) {
    texts.set('@region', domain.fault_domain.region.name).set('@zone', domain.fault_domain.zone.name);
  }
  return texts;
}

export function equalAttributes(a: Attributes, b: Attributes): boolean {
  if (a.size !== b.size) return false;
  for (const [name, text] of a) if (b.get(name) !== text) return false;
  return true;
}
