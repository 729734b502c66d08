import type { ReceivedOffer } from './events.js';
import { FieldReader } from './field-reader.js';
import { tags, v1 } from './messages.js';

/** Finds the offers of an `Event.Offers`. */
export function encodedOffers(field: FieldReader): Buffer[] {
  const offers: Buffer[] = [];
  while (field.find(tags.scheduler.Event.Offers.offers)) offers.push(field.contents());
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
  const field = new FieldReader(offer);
  while (field.next()) if (isReadable(field)) kept.push(offer.subarray(field.tagStart, field.end));
  return Buffer.concat(kept);
}

function isReadable(field: FieldReader): boolean {
  try {
    if (field.tag === tags.Offer.resources) v1.Resource.decode(field.contents());
    if (field.tag === tags.Offer.attributes) v1.Attribute.decode(field.contents());
    return true;
  } catch {
    return false;
  }
}
