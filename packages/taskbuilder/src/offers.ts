import {
  isUsableResource,
  toMilli,
  type Range,
  type ReservationOptions,
  type ResourcePart,
  type ResourceTotals,
} from '@paceline/core';
import { v1 } from '@paceline/mesos/codec';
import { FieldReader, tags, type Span } from '@paceline/mesos/wire';
import { TaskBuildError } from './errors.js';
import { PortPool } from './port-pool.js';
import { kindOf } from './resource-kind.js';
import { ScalarPool } from './scalar-pool.js';
import { EMPTY_SPAN, sameSpan } from './wire/bytes.js';

type Reader = FieldReader<Uint8Array>;

const { Offer, Resource, Value } = tags;

/**
 * The offers of one agent and allocation role, pooled. Ids stay encoded, because they are only copied into the
 * ACCEPT: decoding a whole offer would cost more than building several tasks.
 */
export class PooledOffers {
  readonly offerIds: Span[] = [];
  frameworkId = EMPTY_SPAN;
  agentId = EMPTY_SPAN;
  hostname = EMPTY_SPAN;
  readonly scalars = new ScalarPool();
  readonly ports: PortPool;
  readonly #reservations: ReservationOptions;
  #allocation = EMPTY_SPAN;

  constructor(offers: readonly Uint8Array[], agentPorts: readonly Range[], reservations: ReservationOptions) {
    if (offers.length === 0) throw new TaskBuildError('no-offer', 'There is no offer to launch on.');
    this.ports = new PortPool(agentPorts);
    this.#reservations = reservations;
    try {
      for (const bytes of offers) this.#addOffer(new FieldReader(bytes));
    } catch (error) {
      throw new TaskBuildError('invalid-offers', `The offers cannot be used: ${(error as Error).message}.`);
    }
  }

  /** What no task has taken yet. */
  totals(): ResourceTotals {
    const left = (part?: ResourcePart): ResourceTotals => ({
      ...this.scalars.totals(part),
      ports: this.ports.totals(part),
    });
    const reserved = left('reserved');
    const hasReserved = reserved.scalarsMilli.size + reserved.revocableCpusMilli + reserved.ports.length > 0;
    return hasReserved ? { ...left(), parts: { reserved, unreserved: left('unreserved') } } : left();
  }

  #addOffer(offer: Reader): void {
    let id: Span | undefined;
    let agentId: Span | undefined;
    let allocation = EMPTY_SPAN;
    while (offer.next()) {
      if (offer.tag === Offer.resources) this.#addResource(offer);
      else if (offer.tag === Offer.id) id = offer.span();
      else if (offer.tag === Offer.framework_id) this.frameworkId = offer.span();
      else if (offer.tag === Offer.agent_id) agentId = offer.span();
      else if (offer.tag === Offer.hostname) this.hostname = offer.span();
      else if (offer.tag === Offer.allocation_info) allocation = offer.span();
    }
    if (!id || !agentId) throw new Error('one lacks its id or its agent id');
    if (this.offerIds.length > 0) {
      if (!sameSpan(agentId, this.agentId)) throw new Error('they are for different agents');
      if (!sameSpan(allocation, this.#allocation)) throw new Error('they are allocated to different roles');
      for (const other of this.offerIds) if (sameSpan(id, other)) throw new Error('one is given twice');
    }
    this.offerIds.push(id);
    this.agentId = agentId;
    this.#allocation = allocation;
  }

  #addResource(resource: Reader): void {
    const { bytes, start, end } = resource;
    const quantity = resource.nested();
    do {
      if (!quantity.next()) return;
    } while (quantity.tag !== Resource.scalar && quantity.tag !== Resource.ranges);
    const kind = kindOf({ bytes, start, end: quantity.tagStart }, { bytes, start: quantity.end, end });
    const isUsable = kind.usable || isUsableResource(kind.resource, this.#reservations);
    const value = quantity.nested();
    if (quantity.tag === Resource.scalar) {
      if (!value.find(Value.Scalar.value)) return;
      if (isUsable) this.scalars.add(kind, toMilli(value.double()));
      else this.scalars.withhold(kind, toMilli(value.double()));
    } else if (kind.name === 'ports') {
      const ranges: Range[] = [];
      while (value.find(Value.Ranges.range)) ranges.push(readRange(value.nested()));
      if (isUsable) this.ports.add(kind, ranges);
      else this.ports.withhold(ranges);
    }
  }
}

function readRange(range: Reader): Range {
  let begin = 0;
  let end = 0;
  while (range.next()) {
    if (range.tag === Value.Range.begin) begin = range.value;
    else if (range.tag === Value.Range.end) end = range.value;
  }
  return [begin, end];
}

/** An offer from an `offers` event, an Offer message, or an encoded one. */
export type OfferInput = { readonly bytes: Uint8Array } | v1.Offer.$Properties | Uint8Array;

export function encodeOffer(offer: OfferInput): Uint8Array {
  if (offer instanceof Uint8Array) return offer;
  try {
    return 'bytes' in offer ? offer.bytes : v1.Offer.encode(offer).finish();
  } catch (error) {
    throw new TaskBuildError('invalid-offers', `An offer is not an Offer message: ${(error as Error).message}.`);
  }
}
