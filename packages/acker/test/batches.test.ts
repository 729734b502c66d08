// Batches must be acknowledged as their updates would be one by one.
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Acker } from '@paceline/acker';
import { hashOfUuid } from '../src/packed-acks.js';

const SEEDED = { seed: 5, numRuns: 50 };
const MAX_ATTEMPTS = 8;

function pack(acks) {
  const ids = acks.flatMap(({ agentId, taskId, uuid }) => [
    Buffer.from(agentId),
    Buffer.from(taskId),
    Buffer.from(uuid, 'hex'),
  ]);
  let end = 0;
  return {
    bytes: new Uint8Array(Buffer.concat(ids)),
    bounds: Uint32Array.of(0, ...ids.map(({ length }) => (end += length))),
  };
}

function unpack({ bytes, bounds }) {
  const text = (at, encoding = 'utf8') => Buffer.from(bytes.subarray(bounds[at], bounds[at + 1])).toString(encoding);
  return Array.from({ length: (bounds.length - 1) / 3 }, (_, index) => ({
    agentId: text(3 * index),
    taskId: text(3 * index + 1),
    uuid: text(3 * index + 2, 'hex'),
  }));
}

/** The backlog finds a uuid by its hash, and these share one. */
const COLLIDING = [
  '08bfd22418c26b8daa1ff129fab851ed',
  '08bfd22418c26b8da74115a4d8d22bd3',
  '634dff6f2cdcc2b7aa1ff129fab851ed',
];
const UUIDS = [...COLLIDING, '00', '01', 'ff'.repeat(16), ''];

/** Keeps acks in flight, and timers set, until it is told otherwise. */
function rig(sender, options) {
  const world = { inFlight: [], timers: new Set(), sent: [] };
  const hold = (acks, done) => {
    world.sent.push(...acks);
    world.inFlight.push({ acks, done });
  };
  const senders = {
    sendBatch: (acks, done) => hold(unpack(acks), done),
    send: (ack, done) => hold([ack], (errors) => done(errors.get(0))),
  };
  const setTimer = (_ms, run) => {
    world.timers.add(run);
    return () => world.timers.delete(run);
  };
  return Object.assign(world, { acker: new Acker({ [sender]: senders[sender], setTimer, ...options }) });
}

/** The plain way: one ack at a time, found by its uuid as text. */
class PlainAcker {
  counts = { sent: 0, failed: 0, deduplicated: 0, dropped: 0 };
  backlog = new Map();
  queue = [];
  inFlight = [];
  waiting = new Set();
  sent = [];

  constructor(options) {
    this.options = options;
  }

  acknowledge(ack) {
    if (!ack.agentId || !ack.uuid) return;
    const known = this.backlog.get(ack.uuid);
    if (known && this.waiting.delete(known)) this.queue.push(known);
    else if (known) this.counts.deduplicated++;
    else if (this.backlog.size >= this.options.capacity) this.counts.dropped++;
    else this.queue.push(this.backlog.set(ack.uuid, { ack, attempts: 0 }).get(ack.uuid));
    this.pump();
  }

  answer(failing) {
    for (const entry of this.inFlight.splice(0)) {
      const hasFailed = failing.includes(entry.ack.uuid);
      this.counts[hasFailed ? 'failed' : 'sent']++;
      if (hasFailed && ++entry.attempts < MAX_ATTEMPTS) this.waiting.add(entry);
      else this.backlog.delete(entry.ack.uuid);
    }
    this.pump();
  }

  endWaits() {
    this.queue.push(...this.waiting);
    this.waiting.clear();
    this.pump();
  }

  pump() {
    const started = this.queue.splice(0, this.options.concurrency - this.inFlight.length);
    this.inFlight.push(...started);
    this.sent.push(...started.map(({ ack }) => ack));
  }
}

it('is tested on uuids whose hashes collide', () => {
  const hashes = COLLIDING.map((uuid) => hashOfUuid(pack([{ agentId: 'a', taskId: 't', uuid }]), 0));
  expect([new Set(COLLIDING).size, new Set(hashes).size]).toEqual([3, 1]);
});

it.each([
  ['batches', 'sendBatch'],
  ['batches', 'send'],
  ['single updates', 'sendBatch'],
  ['single updates', 'send'],
])('given %s and %s, sends and counts what the plain way does', (input, sender) => {
  const ack = fc.record(
    {
      agentId: fc.constantFrom('a', 'agent', ''),
      taskId: fc.constantFrom('t', 'tâche'),
      uuid: fc.constantFrom(...UUIDS),
    },
    { noNullPrototype: true },
  );
  const step = fc.record({ acks: fc.array(ack), failing: fc.option(fc.subarray(UUIDS)), endsWaits: fc.boolean() });
  const limits = fc.record({ concurrency: fc.integer({ min: 1, max: 7 }), capacity: fc.integer({ min: 2, max: 7 }) });
  const property = fc.property(limits, fc.array(step, { maxLength: 30, size: 'max' }), (limits, steps) => {
    const { acker, inFlight, timers, sent } = rig(sender, limits);
    const plain = new PlainAcker(limits);
    for (const { acks, failing, endsWaits } of steps) {
      if (input === 'batches') acker.acknowledgeBatch(pack(acks));
      else for (const ack of acks) acker.acknowledge(ack);
      for (const ack of acks) plain.acknowledge(ack);
      if (failing) {
        for (const { acks, done } of inFlight.splice(0)) {
          done(new Map(acks.flatMap(({ uuid }, at) => (failing.includes(uuid) ? [[at, new Error('refused')]] : []))));
        }
        plain.answer(failing);
      }
      if (endsWaits) {
        for (const run of [...timers]) if (timers.delete(run)) run();
        plain.endWaits();
      }
      expect([sent.splice(0), acker.counts, acker.backlog]).toEqual([
        plain.sent.splice(0),
        plain.counts,
        plain.backlog.size,
      ]);
    }
  });
  fc.assert(property, SEEDED);
});

it('hands neighbours on together, as far as the concurrency allows', () => {
  const { acker, inFlight } = rig('sendBatch', { concurrency: 4 });
  acker.acknowledgeBatch(pack(['01', '02', '', '03', '04', '05'].map((uuid) => ({ agentId: 'a', taskId: 't', uuid }))));
  expect(inFlight.map(({ acks }) => acks.map(({ uuid }) => uuid))).toEqual([
    ['01', '02'],
    ['03', '04'],
  ]);
});

it('fails a whole batch when sendBatch throws, and drops every waiting retry at the deadline of a close', async () => {
  const sendBatch = () => {
    throw new Error('broken');
  };
  const acker = new Acker({ sendBatch });
  acker.acknowledgeBatch(pack(COLLIDING.map((uuid) => ({ agentId: 'a', taskId: 't', uuid }))));
  await acker.close(0);
  expect([acker.backlog, acker.counts]).toEqual([0, { sent: 0, failed: 3, deduplicated: 0, dropped: 3 }]);
});
