import { OfferDemand, type HeldOffer } from '@paceline/core';
import type { ReceivedOffer } from '@paceline/mesos/codec';
import type { Controls } from '../controls/controls.js';
import type { Context } from '../records/context.js';
import type { Decline } from '../records/step.js';
import type { Cluster } from './cluster.js';

const DECLINE_RETRY_MS = 1000;

/** Asks the master for offers, takes them in, and hands back those that we do not use. */
export class Offers {
  readonly demand = new OfferDemand();
  /** More offers of the same allocation are about to arrive, and placing should wait to see them all. */
  areArriving = false;
  readonly #context: Context;
  readonly #controls: Controls;
  readonly #cluster: Cluster;

  constructor({ context, controls, cluster }: { context: Context; controls: Controls; cluster: Cluster }) {
    this.#context = context;
    this.#controls = controls;
    this.#cluster = cluster;
  }

  add(offers: readonly ReceivedOffer[], hasMore: boolean): HeldOffer[] {
    this.areArriving = hasMore;
    this.demand.noteOffer(this.#context.nowMs);
    return offers.map((offer) => this.#cluster.addOffer(offer));
  }

  /** The subscription has ended, and its offers with it. */
  clear(): void {
    this.areArriving = false;
    this.#cluster.pool.clear();
  }

  /** Some work might fit offers that were declined earlier. */
  revive(): void {
    this.demand.noteNewWork(this.#context.nowMs);
  }

  decline(offers: readonly HeldOffer[], refuseMs: number, launchId?: number): void {
    if (offers.length === 0) return;
    this.send({
      offerIds: offers.map(({ id }) => id),
      refuseSeconds: refuseMs / 1000,
      subscriptionId: this.#controls.subscription?.id,
      decidedAtMs: this.#context.nowMs,
      ...(launchId !== undefined && { launchId }),
    });
  }

  send(decline: Decline): void {
    const { offerIds, refuseSeconds, subscriptionId } = decline;
    if (subscriptionId !== this.#controls.subscription?.id) return;
    this.#context.step.calls.push({ message: { type: 'decline', offerIds, refuseSeconds }, decline });
  }

  /** It is tried until the master answers or the subscription ends, since an unanswered offer is lost to everybody. */
  endDecline(decline: Decline, wasAnswered: boolean): void {
    const { timers, nowMs } = this.#context;
    if (!wasAnswered) timers.set({ kind: 'decline', decline }, nowMs + DECLINE_RETRY_MS);
    else if (decline.refuseSeconds > 0) this.demand.noteFilter(decline.decidedAtMs);
  }

  /** SUPPRESS or REVIVE, if one is due. */
  queueDemand(isWanted: boolean): void {
    const { step, nowMs } = this.#context;
    this.demand.setWanted(isWanted, nowMs);
    const message = this.demand.takeCall(nowMs);
    if (message) step.calls.push({ message });
  }
}
