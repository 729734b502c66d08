import { Piscina } from 'piscina';
import { afterAll, describe, expect, it } from 'vitest';
import { OfferPool } from '@paceline/core';
import { validateAccept } from '@paceline/fake-master';
import { decodeEvent } from '@paceline/mesos/codec';
import { needOf, Room } from '@paceline/taskbuilder';
import { decode } from '@paceline/mesos-kit/wire';
import { recordedEventBytes } from '@paceline/testkit/recordings';
import { overdrawn } from './ledger.js';
import { decodeBatch, offerJson, tasksOf } from './offers.js';
import { referenceBatch } from './reference-builder.js';

// Without `execArgv`, workers would inherit the condition that resolves packages to TypeScript source.
const filename = new URL('worker.js', import.meta.url).href;
const workers = new Piscina({ filename, minThreads: 2, maxThreads: 2, execArgv: [] });
afterAll(() => workers.destroy());

const specs = Object.entries({
  thrifty: { resources: { cpus: 0.7, mem: 32 }, revocable: true, command: ['sleep', '1'] },
  custom: {
    resources: { cpus: 0.1, mem: 16 },
    command: './executor',
    executor: { type: 'custom', dataBase64: 'e30=' },
  },
  web: {
    resources: { cpus: 1.3, mem: 300, disk: 400 },
    container: { type: 'docker', image: 'nginx', network: 'bridge' },
    ports: ['http', 'admin', 'metrics'].map((name) => ({ name, containerPort: 0 })),
    healthCheck: { type: 'http', port: 'http', path: '/health' },
  },
}).map(([job, spec]) => ({ hash: job, job, spec }));

const reservationLabels = ['for'];

/**
 * Plays a recording's offers and rescinds. Each agent's offers are claimed as they come, built on a worker, and
 * spent `lag` events later, so that rescinds overtake some of the builds.
 */
async function play(name, { lag, maxPerJob }) {
  const pool = new OfferPool({ holdMs: Infinity, reservationLabels });
  const rescinded = new Set();
  const underWay = [];
  const sent = [];
  let voided = 0;
  let runs = 0;

  function startBuild(agentId, frameworkId, dueAt) {
    const room = new Room(pool.available(agentId));
    const groups = specs.map(({ spec }, index) => {
      const count = Math.min(room.countFits(needOf(spec)), maxPerJob);
      room.take(needOf(spec), count);
      return { spec: index, instances: [...Array(count).keys()], firstRun: (runs += maxPerJob) };
    });
    if (groups.every(({ instances }) => instances.length === 0)) return;
    const claim = pool.claim(agentId);
    const launch = { offers: claim.offers.map(({ bytes }) => bytes), agentPorts: [], refuseSeconds: 0, groups };
    const batch = { frameworkId, naming: {}, reservationLabels, specs, launches: [launch] };
    underWay.push({ claim, batch, dueAt, built: workers.run(batch) });
  }

  async function finishBuilds(now) {
    while (underWay[0]?.dueAt <= now) {
      const { claim, batch, built } = underWay.shift();
      const result = await built;
      if (pool.spend(claim))
        sent.push({ batch, built: result, stale: claim.offers.filter(({ id }) => rescinded.has(id)) });
      else voided++;
    }
  }

  for (const [now, event] of recordedEventBytes(name)
    .map((bytes) => decodeEvent(bytes))
    .entries()) {
    if (event.type === 'rescind') pool.rescind(event.offerId);
    if (event.type === 'rescind') rescinded.add(event.offerId);
    for (const offer of event.type === 'offers' ? event.offers : []) {
      startBuild(pool.add(offer, 0).agentId, offer.message.framework_id.value, now + lag);
    }
    await finishBuilds(now);
  }
  await finishBuilds(Infinity);
  return { sent, voided };
}

/** Judges a launch by the fake master's rules, by plain accounting and by the reference. Returns its tasks. */
function expectValid({ batch, built, stale }) {
  const offers = batch.launches[0].offers.map(offerJson);
  const launches = decodeBatch(built);
  const [{ call, failures }] = launches;
  expect({ stale, failures, overdrawn: overdrawn(offers, tasksOf(call)) }).toEqual({
    stale: [],
    failures: [],
    overdrawn: [],
  });
  expect(validateAccept(built.bytes, batch.launches[0].offers)).toEqual([]);
  expect(launches).toEqual(referenceBatch(batch));
  // The kit's codec shares nothing with ours, and refuses a message that lacks a required field.
  expect(decode('scheduler.Call', Buffer.from(built.bytes))).toEqual(call);
  return tasksOf(call);
}

describe('offers recorded from real Mesos, built on worker threads', () => {
  it('yield valid launches from mixed resources, in the old and the new format of reservations', async () => {
    const { sent } = await play('mixed-resources', { lag: 0, maxPerJob: 4 });
    expect(sent).toHaveLength(3);
    for (const launch of sent) {
      const tasks = expectValid(launch);
      const resources = JSON.stringify(tasks.map((task) => task.resources));
      expect(tasks).toHaveLength(10);
      expect(resources).toMatch(/"principal":"ops"/);
      expect(resources).toMatch(/"revocable"/);
      expect(resources).not.toMatch(/"persistence"/);
    }
  });

  it('yield valid launches in a storm, and none on an offer that was rescinded', async () => {
    const { sent, voided } = await play('offer-storm', { lag: 12, maxPerJob: 1 });
    sent.forEach(expectValid);
    const offerIds = sent.flatMap(({ built }) => decodeBatch(built)[0].call.accept.offer_ids.map(({ value }) => value));
    expect(new Set(offerIds).size).toBe(offerIds.length);
    expect(sent.length).toBeGreaterThan(500);
    expect(voided).toBeGreaterThan(20);
  });
});
