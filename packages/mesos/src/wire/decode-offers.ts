import type { ReceivedOffer } from './events.js';
import { FieldReader } from './field-reader.js';
import { tags, v1 } from './messages.js';

const OFFER = tags.Offer;
/** Enough for the descriptions of some 30,000 agents. */
const MAX_AGENT_BYTES = 8 * 1024 * 1024;
const MAX_RESOURCE_BYTES = 512 * 1024;
/** A longer resource is mostly a list of scattered ports, which seldom repeats and would push out those that do. */
const LONG_RESOURCE_BYTES = 200;

/** An offer in the parts that bookkeeping needs. Offers that say the same share those objects, so never change one. */
export interface OfferParts {
  readonly id: string;
  /** All that does not change from one offer of an agent to the next. */
  readonly agent: Readonly<Omit<v1.Offer.$Properties, 'id' | 'resources' | 'executor_ids'>>;
  readonly resources: readonly Readonly<v1.Resource.$Properties>[];
}

/** Decoded messages by their bytes, as latin1 text. It is emptied when full. */
class Decoded<Message> {
  readonly #messages = new Map<string, Message>();
  readonly #decode: (bytes: Buffer) => Message;
  readonly #maxBytes: number;
  #bytes = 0;

  constructor(decode: (bytes: Buffer) => Message, maxBytes: number) {
    this.#decode = decode;
    this.#maxBytes = maxBytes;
  }

  of(text: string): Message {
    return this.#messages.get(text) ?? this.#add(Buffer.from(text, 'latin1'));
  }

  #add(bytes: Buffer): Message {
    const message = this.#decode(bytes);
    if ((this.#bytes += bytes.length) > this.#maxBytes) {
      this.#messages.clear();
      this.#bytes = bytes.length;
    }
    // A string of its own, since a slice would keep the text of its whole offer alive.
    this.#messages.set(bytes.toString('latin1'), message);
    return message;
  }
}

/** The decoder insists on an id. */
const EMPTY_ID = Buffer.from([OFFER.id, 2, tags.OfferID.value, 0]);
const agents = new Decoded((bytes) => v1.Offer.decode(Buffer.concat([EMPTY_ID, bytes])), MAX_AGENT_BYTES);
const resources = new Decoded((bytes) => v1.Resource.decode(bytes), MAX_RESOURCE_BYTES);

/**
 * An agent's offers differ in little but their ids, and a cluster offers the same few resources over and over. So each
 * description of an agent and each resource is decoded once, and the whole message only if it is asked for.
 */
class StreamedOffer implements ReceivedOffer {
  /** An own property, so that spreading or cloning an offer keeps it. */
  static readonly #lazyMessage = {
    enumerable: true,
    get(this: ReceivedOffer): v1.Offer.$Properties {
      const decode = (): v1.Offer.$Properties => v1.Offer.decode(Buffer.from(this.bytes));
      return #message in this ? (this.#message ??= decode()) : decode();
    },
  };

  declare readonly message: v1.Offer.$Properties;
  readonly bytes: Uint8Array;
  readonly #parts: OfferParts;
  #message: v1.Offer.$Properties | undefined;

  /** Throws if the offer cannot be read. */
  constructor(bytes: Buffer) {
    this.#parts = readParts(bytes);
    // A copy, because a view would keep the whole network chunk alive and take it along to a worker.
    this.bytes = new Uint8Array(bytes);
    Object.defineProperty(this, 'message', StreamedOffer.#lazyMessage);
  }

  /** A proxy or a deep copy of an offer passes `instanceof`, but has no private fields. */
  static partsOf(offer: object): OfferParts | undefined {
    return #parts in offer ? offer.#parts : undefined;
  }
}

/** For an offer of an `offers` event this costs nothing, whereas reading its `message` decodes it. */
export function offerParts(offer: ReceivedOffer | v1.Offer.$Properties): OfferParts {
  const parts = StreamedOffer.partsOf(offer);
  if (parts) return parts;
  const { id, resources, ...agent } = 'message' in offer ? offer.message : offer;
  return { id: id.value, agent, resources: resources ?? [] };
}

/** Finds the offers of an `Event.Offers`. */
export function encodedOffers(field: FieldReader): Buffer[] {
  const offers: Buffer[] = [];
  while (field.find(tags.scheduler.Event.Offers.offers)) offers.push(field.contents());
  return offers;
}

/** Keeps each offer's own bytes. Never throws. */
export function decodeOffers(encoded: readonly Buffer[]): ReceivedOffer[] {
  const offers: ReceivedOffer[] = [];
  for (const bytes of encoded) {
    const offer = tryOffer(() => bytes) ?? tryOffer(() => withoutUnreadableEntries(bytes));
    if (offer) offers.push(offer);
  }
  return offers;
}

function tryOffer(read: () => Buffer): ReceivedOffer | undefined {
  try {
    return new StreamedOffer(read());
  } catch {
    return undefined;
  }
}

function readParts(offer: Buffer): OfferParts {
  const text = offer.toString('latin1');
  const field = new FieldReader(offer);
  const offered: v1.Resource.$Properties[] = [];
  let id: string | undefined;
  let agentText = '';
  let restStart = 0;
  while (field.next()) {
    if (field.tag === OFFER.resources) offered.push(resourceAt(field, text));
    else if (field.tag === OFFER.id) id = v1.OfferID.decode(field.contents()).value;
    // Only so that `message` cannot fail later.
    else if (field.tag === OFFER.executor_ids) v1.ExecutorID.decode(field.contents());
    else continue;
    agentText += text.slice(restStart, field.tagStart);
    restStart = field.end;
  }
  if (id === undefined) throw new RangeError('an offer has no id');
  return { id, agent: agents.of(agentText + text.slice(restStart)), resources: offered };
}

function resourceAt(field: FieldReader, offerText: string): v1.Resource.$Properties {
  const { start, end } = field;
  return end - start > LONG_RESOURCE_BYTES
    ? v1.Resource.decode(field.contents())
    : resources.of(offerText.slice(start, end));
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
