import type { ReceivedOffer } from './events.js';
import { DELIMITED, FieldReader, tagOf } from './field-reader.js';
import { v1 } from './messages.js';

const OFFER = tagOf(1, DELIMITED);
const RESOURCE = tagOf(5, DELIMITED);
const ATTRIBUTE = tagOf(7, DELIMITED);

/** Finds the offers of an `Event.Offers`. */
export function encodedOffers(field: FieldReader): Buffer[] {
  const offers: Buffer[] = [];
  while (field.next()) if (field.tag === OFFER) offers.push(field.contents());
  return offers;
}

/** Keeps each offer's own bytes. Never throws. */
export function decodeOffers(offers: readonly Buffer[]): ReceivedOffer[] {
  return offers.flatMap((bytes) => tryOffer(() => bytes) ?? tryOffer(() => withoutUnreadableEntries(bytes)) ?? []);
}

function tryOffer(read: () => Buffer): ReceivedOffer | undefined {
  try {
    const bytes = read();
    // A copy, because a view would keep the whole network chunk alive and take it along to a worker.
    return { message: v1.Offer.decode(bytes), bytes: new Uint8Array(bytes) };
  } catch {
    return undefined;
  }
}

/** A resource or attribute of a type that we do not know fails the whole offer, which would then never be answered. */
function withoutUnreadableEntries(offer: Buffer): Buffer {
  const kept: Buffer[] = [];
  const field = new FieldReader(offer, 0, offer.length);
  for (let start = 0; field.next(); start = field.end) {
    if (isReadable(field)) kept.push(offer.subarray(start, field.end));
  }
  return Buffer.concat(kept);
}

function isReadable(field: FieldReader): boolean {
  try {
    if (field.tag === RESOURCE) v1.Resource.decode(field.contents());
    if (field.tag === ATTRIBUTE) v1.Attribute.decode(field.contents());
    return true;
  } catch {
    return false;
  }
}
