import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { NoOfferError, OfferPool } from '@paceline/core';
import { ports, received, recordedEvents, scalar } from './messages.js';

function poolWithEvents(holdMs = 1000) {
  const events = [];
  const onHostEvent = ({ cause, agentId, available }) =>
    events.push(`${cause} ${agentId} ${available.scalarsMilli.get('cpus') ?? 0}`);
  return { pool: new OfferPool({ holdMs, onHostEvent }), events };
}
const idsOf = (offers) => offers.map(({ id }) => id);
const inRole = (role) => ({ allocation_info: { role } });

describe('held offers', () => {
  it('that are kept do not expire until they are let go, and a claim can leave them out', () => {
    const { pool } = poolWithEvents();
    for (const id of ['O1', 'O2', 'O3']) pool.add(received(id, 'S1', [scalar('cpus', 1)]), 0);
    pool.keep('S1', ['O1']);
    expect(idsOf(pool.claim('S1', '*', ['O1', 'O2']).offers)).toEqual(['O3']);
    expect(idsOf(pool.expire(5000))).toEqual(['O2']);
    expect([pool.expireOn('S1', '*'), pool.nextDueAtMs]).toEqual([[], Infinity]);
    pool.keep('S1', []);
    expect(idsOf(pool.expire(5000))).toEqual(['O1']);
  });

  it('add up for each agent, with revocable cpus apart and other revocable resources unused', () => {
    const { pool } = poolWithEvents();
    const revocable = [scalar('cpus', 4, { revocable: {} }), scalar('mem', 99, { revocable: {} })];
    pool.add(received('O1', 'S1', [scalar('cpus', 0.1), scalar('mem', 1), ports(10, 19)]), 0);
    pool.add(received('O2', 'S1', [scalar('cpus', 0.2), ports(20, 29), ...revocable]), 0);
    expect(pool.available('S1')).toEqual({
      scalarsMilli: new Map([
        ['cpus', 300],
        ['mem', 1000],
      ]),
      revocableCpusMilli: 4000,
      ports: [[10, 29]],
    });
  });

  it('are kept apart for two agents with one hostname', () => {
    const { pool } = poolWithEvents();
    pool.add(received('O1', 'S1'), 0);
    pool.add(received('O2', 'S2'), 0);
    expect(idsOf(pool.claim('S1').offers)).toEqual(['O1']);
    expect(idsOf(pool.offersOn('S2'))).toEqual(['O2']);
  });

  it.each([0, 1])(
    "leave out the volume and the labelled reservation in real Mesos' offer of mixed resources, in format %d",
    (index) => {
      const [offer] = recordedEvents('mixed-resources').filter(({ type }) => type === 'offers')[index].offers;
      expect(poolWithEvents().pool.add(offer, 0).resources).toMatchObject({
        scalarsMilli: new Map([
          ['cpus', 5000],
          ['mem', 1_536_000],
          ['disk', 1_536_000],
        ]),
        revocableCpusMilli: 1500,
        ports: [
          [31_000, 31_009],
          [32_000, 32_001],
        ],
      });
    },
  );

  it('announce what is available after each offer, rescind, expiry and launch', () => {
    const { pool, events } = poolWithEvents();
    ['O1', 'O2', 'O3'].forEach((id, index) => pool.add(received(id, 'S1'), index));
    pool.rescind('O2');
    pool.rescind('never offered');
    pool.expire(1000);
    pool.claim('S1');
    expect(events).toEqual([
      'offer S1 1000',
      'offer S1 2000',
      'offer S1 3000',
      'rescind S1 2000',
      'expiry S1 1000',
      'launch S1 0',
    ]);
  });

  it('are all forgotten on a disconnect, claimed ones too, and a second disconnect is harmless', () => {
    const { pool } = poolWithEvents();
    pool.add(received('O1', 'S1'), 0);
    pool.add(received('O2', 'S2'), 0);
    const claim = pool.claim('S1');
    pool.clear();
    pool.clear();
    pool.release(claim);
    expect(pool.spend(claim)).toBe(false);
    expect([pool.size, pool.offersOn('S1'), pool.offersOn('S2'), pool.expire(5000)]).toEqual([0, [], [], []]);
  });
});

describe('the hold time', () => {
  it('hands each offer back to be declined when it is up, and says when that is', () => {
    const { pool } = poolWithEvents();
    pool.add(received('O1', 'S1'), 0);
    pool.add(received('O2', 'S1'), 400);
    expect([pool.nextDueAtMs, pool.expire(999)]).toEqual([1000, []]);
    expect(idsOf(pool.expire(1000))).toEqual(['O1']);
    expect(pool.nextDueAtMs).toBe(1400);
    expect(idsOf(pool.expire(1400))).toEqual(['O2']);
    expect(pool.nextDueAtMs).toBe(Infinity);
  });

  it('spares a claimed offer, and does not start again when the claim is released behind newer offers', () => {
    const { pool } = poolWithEvents();
    pool.add(received('old', 'S1'), 0);
    const claim = pool.claim('S1');
    pool.add(received('new', 'S2'), 900);
    expect(pool.expire(1100)).toEqual([]);
    pool.release(claim);
    expect(idsOf(pool.expire(1100))).toEqual(['old']);
  });

  it('can be shortened for offers that are already held', () => {
    const { pool } = poolWithEvents(60_000);
    pool.add(received('O1', 'S1'), 0);
    pool.holdMs = 100;
    expect(idsOf(pool.expire(100))).toEqual(['O1']);
  });
});

describe('a claim', () => {
  it("takes all of an agent's offers of one role, and is spent once", () => {
    const { pool } = poolWithEvents();
    ['a', 'b', 'a'].forEach((role, index) => pool.add(received(`O${index}`, 'S1', undefined, inRole(role)), 0));
    expect(pool.available('S1', 'a').scalarsMilli.get('cpus')).toBe(2000);
    const claim = pool.claim('S1');
    expect([claim.role, idsOf(claim.offers)]).toEqual(['a', ['O0', 'O2']]);
    expect([pool.spend(claim), pool.spend(claim)]).toEqual([true, false]);
    pool.release(claim);
    expect(idsOf(pool.offersOn('S1'))).toEqual(['O1']);
  });

  it('fails with a typed error where nothing is held', () => {
    const { pool } = poolWithEvents();
    pool.add(received('O1', 'S1'), 0);
    expect(() => pool.claim('S2')).toThrow(NoOfferError);
    expect(() => pool.claim('S1', 'other')).toThrow(expect.objectContaining({ code: 'no-offer' }));
  });

  it('is voided by a rescind that comes while its tasks are being built, and its other offers are held again', () => {
    const { pool } = poolWithEvents();
    pool.add(received('O1', 'S1'), 0);
    pool.add(received('O2', 'S1'), 0);
    const claim = pool.claim('S1');
    expect(pool.rescind('O1')).toBe(claim);
    const next = pool.claim('S1');
    expect(idsOf(next.offers)).toEqual(['O2']);
    expect([pool.spend(claim), pool.spend(next)]).toEqual([false, true]);
  });
});

describe('every offer', () => {
  it('ends exactly once, and in time, in any order of events', () => {
    const step = fc.tuple(fc.constantFrom('add', 'add', 'claim', 'spend', 'release', 'rescind', 'wait'), fc.nat(20));
    const property = fc.property(fc.array(step, { minLength: 20, maxLength: 120 }), (steps) => {
      const { pool } = poolWithEvents(20);
      const open = new Set();
      const claims = [];
      const end = (offers) => idsOf(offers).forEach((id) => expect(open.delete(id)).toBe(true));
      let nowMs = 0;
      let offerCount = 0;
      for (const [action, pick] of steps) {
        const agentId = `S${pick % 3}`;
        const claim = claims[pick % claims.length];
        if (action === 'add') open.add(pool.add(received(`O${offerCount++}`, agentId), nowMs).id);
        if (action === 'claim' && pool.offersOn(agentId).length > 0) claims.push(pool.claim(agentId));
        if (action === 'spend' && claim && pool.spend(claim)) end(claim.offers);
        if (action === 'release' && claim) pool.release(claim);
        if (action === 'rescind' && open.delete(`O${pick}`)) pool.rescind(`O${pick}`);
        if (action === 'wait') nowMs += pick;
        if (pool.nextDueAtMs <= nowMs) end(pool.expire(nowMs));
        const held = ['S0', 'S1', 'S2'].flatMap((id) => pool.offersOn(id));
        expect(pool.size).toBe(held.length);
        expect(held.filter(({ receivedAtMs }) => receivedAtMs + 20 <= nowMs)).toEqual([]);
      }
      for (const claim of claims) pool.release(claim);
      end(pool.expire(nowMs + 20));
      expect(open.size).toBe(0);
    });
    fc.assert(property, { seed: 20261225, numRuns: 200 });
  });
});
