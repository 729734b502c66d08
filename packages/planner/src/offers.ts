import type { HeldOffer } from '@paceline/core';
import type { ReceivedOffer } from '@paceline/mesos/codec';
import type { State } from './state.js';
import { callOff } from './tasks/launches.js';

const DECLINE_RETRY_MS = 1000;
const BUSY_HOLD_FACTOR = 5;

export function addOffers(state: State, offers: readonly ReceivedOffer[], hasMore: boolean): void {
  state.supply.isFilling = hasMore;
  for (const offer of offers) state.cluster.addOffer(offer, state.nowMs);
  state.demand.noteOffer(state.nowMs);
}

export function rescindOffer(state: State, offerId: string): void {
  const claim = state.cluster.offers.rescind(offerId);
  const launch = claim && state.launches.get(claim);
  if (launch) callOff(state, launch, 'Its offer was rescinded before the launch');
}

/** Backpressure has kept waiting work from some of the held offers. */
function hasUntriedWork({ supply, queue }: State): boolean {
  return queue.queuedCount > 0 && supply.fresh.size + queue.fresh.size > 0;
}

/** Offers that only wait their turn are held for longer, since declining them would just bring them back. */
export function extraHoldMs(state: State): number {
  if (state.supply.isFilling) return Infinity;
  return hasUntriedWork(state) ? (BUSY_HOLD_FACTOR - 1) * state.settings.offerHoldMs : 0;
}

export function declineExpiredOffers(state: State): void {
  const { nowMs } = state;
  const { offers } = state.cluster;
  if (state.supply.isFilling) return;
  const decline = (unused: readonly HeldOffer[], refuseMs: number): void => {
    const offerIds = unused.map(({ id }) => id);
    if (offerIds.length === 0) return;
    declineOffers(state, offerIds, refuseMs / 1000, () => {
      if (refuseMs > 0) state.demand.noteFilter(nowMs);
    });
  };
  const scraps = state.supply.scraps.splice(0).flatMap(({ node, role }) => offers.expireOn(node.agent.id, role));
  decline(scraps, state.settings.refuseMs);
  decline(offers.expire(nowMs - extraHoldMs(state)), hasUntriedWork(state) ? 0 : state.settings.refuseMs);
}

/** Tries until the master answers or the subscription ends, since an unanswered offer is lost to everybody. */
export function declineOffers(state: State, offerIds: string[], refuseSeconds: number, onAnswered: () => void): void {
  const { subscription } = state;
  const send = (): void => {
    if (state.subscription === subscription) state.outbox.calls.push({ message, onEnd });
  };
  const message = { type: 'decline', offerIds, refuseSeconds } as const;
  const onEnd = (wasAnswered: boolean): void => {
    if (wasAnswered) onAnswered();
    else state.timers.add(state.nowMs + DECLINE_RETRY_MS, send);
  };
  send();
}
