import { isUsableResource, type ResourcePart } from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import type { Span } from '@paceline/mesos/wire';

/** An offered resource without its quantity. Resources of one kind are interchangeable. */
export interface ResourceKind {
  /** The fields as they were offered, so that a task's entry is a clone, also of fields that we do not know. */
  readonly bytes: Buffer;
  readonly name: string;
  /** Whatever reservation labels are listed. If it is false, `resource` may still be usable with some. */
  readonly usable: boolean;
  readonly resource: v1.Resource;
  readonly revocable: boolean;
  /** 0 when unreserved, and above 1 for a refined reservation. */
  readonly reservationDepth: number;
}

/** What is left of a scalar of one kind. */
export interface Stock {
  readonly kind: ResourceKind;
  milli: number;
}

const MAX_KINDS = 4096;

/** A cluster has few kinds and offers them over and over, so each is decoded once. Emptied when full. */
const kindsByHash = new Map<number, ResourceKind>();

/** `before` and `after` are the resource's fields on either side of its quantity. */
export function kindOf(before: Span, after: Span): ResourceKind {
  const hash = hashOf(after, hashOf(before, 0)) >> 2;
  const known = kindsByHash.get(hash);
  if (known && isJoinOf(known.bytes, before, after)) return known;
  const bytes = Buffer.concat([before, after].map((span) => span.bytes.subarray(span.start, span.end)));
  const kind = decodeKind(bytes);
  if (kindsByHash.size >= MAX_KINDS) kindsByHash.clear();
  kindsByHash.set(hash, kind);
  return kind;
}

export function sameKind(a: ResourceKind, b: ResourceKind): boolean {
  return a === b || (a.name === b.name && a.bytes.equals(b.bytes));
}

/** Without a part, every kind is. */
export function isInPart(kind: ResourceKind, part: ResourcePart | undefined): boolean {
  return part === undefined || kind.reservationDepth > 0 === (part === 'reserved');
}

/** Of two kinds of one name, whether `a` is spent first: the most narrowly reserved is, whatever the offers' order. */
export function spentBefore(a: ResourceKind, b: ResourceKind): boolean {
  return (b.reservationDepth - a.reservationDepth || a.bytes.compare(b.bytes)) < 0;
}

function decodeKind(bytes: Buffer): ResourceKind {
  const resource = v1.Resource.decode(bytes);
  return {
    bytes,
    // A property key is interned, as the names in a spec are, which makes comparing the two a pointer check.
    name: Object.keys({ [resource.name]: true })[0] as string,
    usable: isUsableResource(resource),
    resource,
    revocable: Boolean(resource.revocable),
    reservationDepth: resource.reservations.length || Number(resource.role !== '*'),
  };
}

function hashOf({ bytes, start, end }: Span, hash: number): number {
  for (let at = start; at < end; at++) hash = Math.imul(hash ^ (bytes[at] as number), 0x01000193);
  return hash;
}

function isJoinOf(whole: Buffer, a: Span, b: Span): boolean {
  let at = 0;
  for (let from = a.start; from < a.end; from++) if (whole[at++] !== a.bytes[from]) return false;
  for (let from = b.start; from < b.end; from++) if (whole[at++] !== b.bytes[from]) return false;
  return at === whole.length;
}
