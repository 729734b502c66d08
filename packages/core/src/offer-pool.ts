import type { ReceivedOffer } from '@paceline/mesos/codec';
import type { ReservationOptions } from './reservations.js';
import { addTotals, NO_RESOURCES, totalResources, type ResourceTotals } from './resources.js';
import { storageOf, type Storage } from './storage.js';

export interface HeldOffer {
  readonly id: string;
  readonly agentId: string;
  /** The allocation role. */
  readonly role: string;
  readonly resources: ResourceTotals;
  /** Its volumes, labelled reservations and special disks. */
  readonly storage: Storage;
  readonly bytes: Uint8Array;
  readonly receivedAtMs: number;
}

/** Offers set aside for one ACCEPT. */
export interface Claim {
  readonly agentId: string;
  readonly role: string;
  readonly offers: readonly HeldOffer[];
}

export interface HostEvent {
  readonly cause: 'offer' | 'rescind' | 'launch' | 'expiry';
  readonly agentId: string;
  /** The sum of the agent's offers that are held and not claimed. */
  readonly available: ResourceTotals;
}

export interface OfferPoolOptions extends ReservationOptions {
  readonly holdMs: number;
  readonly onHostEvent?: (event: HostEvent) => void;
}

export class NoOfferError extends Error {
  override readonly name = 'NoOfferError';
  readonly code = 'no-offer';
}

const NO_OFFERS: readonly HeldOffer[] = [];

/**
 * Holds offers by agent id until each is spent, rescinded or expired.
 *
 *     held ──claim──▶ claimed ──spend──▶ gone
 *       ▲────release────┘
 */
export class OfferPool {
  #holdMs: number;
  readonly #reservations: ReservationOptions;
  readonly #onHostEvent: (event: HostEvent) => void;
  /** Held or claimed, in order of arrival, which is also the order of expiry. */
  readonly #offers = new Map<string, HeldOffer>();
  readonly #heldByAgent = new Map<string, readonly HeldOffer[]>();
  readonly #claimByOfferId = new Map<string, Claim>();
  readonly #keptByAgent = new Map<string, ReadonlySet<string>>();
  #expiresAtMs = Infinity;

  constructor({ holdMs, onHostEvent, reservationLabels }: OfferPoolOptions) {
    this.#reservations = { reservationLabels };
    this.#holdMs = holdMs;
    this.#onHostEvent = onHostEvent ?? (() => undefined);
  }

  get holdMs(): number {
    return this.#holdMs;
  }

  /** Also applies to the offers that are already held. */
  set holdMs(holdMs: number) {
    if (holdMs < this.#holdMs) this.#expiresAtMs = -Infinity;
    this.#holdMs = holdMs;
  }

  /** Offers that are held and not claimed. */
  get size(): number {
    return this.#offers.size - this.#claimByOfferId.size;
  }

  /** When `expire` may next have work. */
  get nextDueAtMs(): number {
    return this.size > 0 ? this.#expiresAtMs : Infinity;
  }

  add({ message, bytes }: ReceivedOffer, nowMs: number): HeldOffer {
    const offer = {
      id: message.id.value,
      agentId: message.agent_id.value,
      role: message.allocation_info?.role ?? '*',
      resources: totalResources(message.resources ?? [], this.#reservations),
      storage: storageOf(message.resources ?? []),
      bytes,
      receivedAtMs: nowMs,
    };
    this.#offers.set(offer.id, offer);
    this.#hold(offer);
    this.#announce('offer', offer.agentId);
    return offer;
  }

  offersOn(agentId: string): readonly HeldOffer[] {
    return this.#heldByAgent.get(agentId) ?? NO_OFFERS;
  }

  /** Of one role, or of all. */
  available(agentId: string, role?: string): ResourceTotals {
    let total = NO_RESOURCES;
    for (const offer of this.offersOn(agentId)) {
      if (role === undefined || offer.role === role) total = addTotals(total, offer.resources);
    }
    return total;
  }

  /** These of the agent's offers do not expire until the next call for that agent, which replaces the list. */
  keep(agentId: string, offerIds: readonly string[]): void {
    if (offerIds.length > 0) this.#keptByAgent.set(agentId, new Set(offerIds));
    else this.#keptByAgent.delete(agentId);
    for (const offer of this.offersOn(agentId)) if (!this.#isKept(offer)) this.#watchExpiry(offer);
  }

  /** Sets aside an agent's offers of one role, but for those in `except`. The default is the role of its oldest offer. */
  claim(
    agentId: string,
    role: string | undefined = this.offersOn(agentId)[0]?.role,
    except?: readonly string[],
  ): Claim {
    const offers = this.offersOn(agentId).filter((offer) => offer.role === role && !except?.includes(offer.id));
    if (role === undefined || offers.length === 0) throw new NoOfferError(`No offer is held for agent ${agentId}.`);
    const claim = { agentId, role, offers };
    for (const offer of offers) {
      this.#unhold(offer);
      this.#claimByOfferId.set(offer.id, claim);
    }
    this.#announce('launch', agentId);
    return claim;
  }

  /** Call just before sending the ACCEPT. False if the claim is void, and then nothing may be sent. */
  spend(claim: Claim): boolean {
    const offers = this.#dissolve(claim);
    for (const { id } of offers) this.#offers.delete(id);
    return offers.length > 0;
  }

  /** Holds a claim's offers again, with their old deadlines. Harmless for one that is spent, void or already released. */
  release(claim: Claim): void {
    const offers = this.#dissolve(claim);
    for (const offer of offers) this.#hold(offer);
    if (offers.length > 0) this.#announce('offer', claim.agentId);
  }

  /** If the offer was claimed, returns that claim, which is now void; its other offers are held again. */
  rescind(offerId: string): Claim | undefined {
    const claim = this.#claimByOfferId.get(offerId);
    if (claim) for (const offer of this.#dissolve(claim)) this.#hold(offer);
    const offer = this.#offers.get(offerId);
    if (offer) this.#drop(offer, 'rescind');
    return claim;
  }

  /** Drops the offers that have been held for too long, and returns them to be declined. */
  expire(nowMs: number): HeldOffer[] {
    const expired: HeldOffer[] = [];
    if (nowMs < this.#expiresAtMs) return expired;
    this.#expiresAtMs = Infinity;
    for (const offer of this.#offers.values()) {
      if (this.#claimByOfferId.has(offer.id) || this.#isKept(offer)) continue;
      if (nowMs < offer.receivedAtMs + this.#holdMs) {
        this.#expiresAtMs = offer.receivedAtMs + this.#holdMs;
        break;
      }
      this.#drop(offer, 'expiry');
      expired.push(offer);
    }
    return expired;
  }

  /** Drops an agent's offers of one role before their time, and returns them to be declined. */
  expireOn(agentId: string, role: string): HeldOffer[] {
    const expired = this.offersOn(agentId).filter((offer) => offer.role === role && !this.#isKept(offer));
    for (const offer of expired) this.#drop(offer, 'expiry');
    return expired;
  }

  /** Forgets every offer and voids every claim, as a disconnect does. It emits no host event. */
  clear(): void {
    this.#offers.clear();
    this.#heldByAgent.clear();
    this.#claimByOfferId.clear();
    this.#keptByAgent.clear();
  }

  #isKept({ id, agentId }: HeldOffer): boolean {
    return this.#keptByAgent.size > 0 && this.#keptByAgent.get(agentId)?.has(id) === true;
  }

  #dissolve(claim: Claim): readonly HeldOffer[] {
    const [first] = claim.offers;
    if (!first || this.#claimByOfferId.get(first.id) !== claim) return NO_OFFERS;
    for (const offer of claim.offers) this.#claimByOfferId.delete(offer.id);
    return claim.offers;
  }

  #hold(offer: HeldOffer): void {
    this.#heldByAgent.set(offer.agentId, [...this.offersOn(offer.agentId), offer]);
    this.#watchExpiry(offer);
  }

  #watchExpiry(offer: HeldOffer): void {
    this.#expiresAtMs = Math.min(this.#expiresAtMs, offer.receivedAtMs + this.#holdMs);
  }

  #unhold(offer: HeldOffer): void {
    const others = this.offersOn(offer.agentId).filter((other) => other !== offer);
    if (others.length > 0) this.#heldByAgent.set(offer.agentId, others);
    else this.#heldByAgent.delete(offer.agentId);
  }

  #drop(offer: HeldOffer, cause: 'rescind' | 'expiry'): void {
    this.#offers.delete(offer.id);
    this.#unhold(offer);
    this.#announce(cause, offer.agentId);
  }

  #announce(cause: HostEvent['cause'], agentId: string): void {
    this.#onHostEvent({ cause, agentId, available: this.available(agentId) });
  }
}
