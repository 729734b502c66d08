import { describe, expect, it } from 'vitest';
import { OfferDemand } from '@paceline/core';
import { runUntil } from './messages.js';

/** The calls in that time, each answered at once. */
function callsOf(demand, fromMs, untilMs) {
  const take = (nowMs) => {
    const call = demand.takeCall(nowMs);
    demand.callEnded();
    return call ? [call] : [];
  };
  return runUntil(demand, take, fromMs, untilMs).map(({ type, atMs }) => `${type} ${atMs}`);
}

function suppressed() {
  const demand = new OfferDemand();
  demand.subscribed(0);
  expect(callsOf(demand, 0, 10_000)).toEqual(['suppress 500']);
  return demand;
}

describe('the demand for offers', () => {
  it('suppresses when idle and revives as soon as there is work', () => {
    const demand = suppressed();
    demand.setWanted(true, 10_000);
    expect(callsOf(demand, 10_000, 11_000)).toEqual(['revive 10000']);
  });

  it('repeats a revive with back-off while work waits, as Mesos may drop one', () => {
    const demand = suppressed();
    demand.setWanted(true, 10_000);
    expect(callsOf(demand, 10_000, 40_000)).toEqual(['revive 10000', 'revive 13000', 'revive 19000', 'revive 31000']);
  });

  it('spends few calls on a burst of short jobs', () => {
    const demand = suppressed();
    const calls = [];
    for (let nowMs = 10_000; nowMs < 11_000; nowMs += 10) {
      demand.setWanted(nowMs % 20 === 0, nowMs);
      calls.push(...callsOf(demand, nowMs, nowMs + 9));
    }
    expect(calls).toEqual(['revive 10000']);
  });

  it('holds a revive back until the suppress before it has been answered', () => {
    const demand = new OfferDemand();
    demand.subscribed(0);
    expect(demand.takeCall(500)).toEqual({ type: 'suppress' });
    demand.setWanted(true, 501);
    expect(demand.takeCall(900)).toBeUndefined();
    demand.callEnded();
    expect(demand.takeCall(900)).toEqual({ type: 'revive' });
  });

  it('revives for new work once offers have been declined with a filter, even if that answer comes late', () => {
    const demand = suppressed();
    demand.setWanted(true, 10_000);
    callsOf(demand, 10_000, 10_000);
    demand.noteNewWork(10_500);
    expect(callsOf(demand, 10_500, 10_600)).toEqual([]);
    demand.noteFilter(10_400);
    expect(callsOf(demand, 10_600, 11_000)).toEqual(['revive 10600']);
  });

  it('suppresses again when offers keep coming, but not for one that crossed the call', () => {
    const demand = suppressed();
    demand.noteOffer(510);
    expect(callsOf(demand, 510, 5000)).toEqual([]);
    demand.noteOffer(5000);
    expect(callsOf(demand, 5000, 9000)).toEqual(['suppress 5500']);
  });

  it('starts afresh on a new subscription', () => {
    const idle = suppressed();
    idle.subscribed(20_000);
    expect(callsOf(idle, 20_000, 30_000)).toEqual(['suppress 20500']);

    const busy = suppressed();
    busy.setWanted(true, 10_000);
    expect(busy.takeCall(10_000)).toEqual({ type: 'revive' });
    busy.subscribed(11_000);
    expect(callsOf(busy, 11_000, 12_000)).toEqual(['revive 11000']);
  });
});
