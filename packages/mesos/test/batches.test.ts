// The batched path must give what protobufjs gives for one message at a time.
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { encodeCall, encodeRecord, RecordIoDecoder, UpdateBatch, v1 } from '@paceline/mesos/codec';
import { AckRequests } from '../src/client/ack-requests.js';
import { EventPacer } from '../src/client/event-pacer.js';
import { UpdateReader } from '../src/wire/update-reader.js';

const { Event } = v1.scheduler;
const SEEDED = { seed: 3, numRuns: 150 };
const id = (value) => ({ value });
const listOf = (item) => fc.array(item, { size: 'medium' });
const bytesOf = (length) => fc.uint8Array({ minLength: length, maxLength: length }).map((bytes) => Buffer.from(bytes));
/** The lengths lie around those at which a length takes another byte. */
const longText = fc.oneof(fc.integer({ min: 90, max: 135 }), fc.integer({ min: 16_340, max: 16_390 }));
const text = fc.oneof(
  { weight: 4, arbitrary: fc.string({ unit: 'binary' }) },
  { weight: 1, arbitrary: longText.map((length) => 'x'.repeat(length)) },
);

/** With few values for each field, most updates say almost what an earlier one said, which tests the shared reports. */
const status = fc.record(
  {
    task_id: text.map(id),
    state: fc.constantFrom(v1.TaskState.TASK_RUNNING, v1.TaskState.TASK_STARTING),
    agent_id: text.map(id),
    message: fc.constantFrom('', 'ok', 'no', 'né'),
    timestamp: fc.double({ noNaN: true }),
    healthy: fc.boolean(),
    source: fc.constant(v1.TaskStatus.Source.SOURCE_MASTER),
    reason: fc.constant(v1.TaskStatus.Reason.REASON_COMMAND_EXECUTOR_FAILED),
    uuid: fc.oneof(bytesOf(16), bytesOf(0)),
  },
  { requiredKeys: ['task_id', 'state'], noNullPrototype: true },
);
const update = status.map((status) =>
  Buffer.from(Event.encode({ type: Event.Type.UPDATE, update: { status } }).finish()),
);

function plainUpdateOf(record) {
  const { status } = Event.toObject(Event.decode(record), { enums: String }).update;
  const { task_id, agent_id, state, source, reason, message, healthy, timestamp, uuid = [] } = status;
  const ids = { taskId: task_id.value, agentId: agent_id?.value || undefined };
  const said = { state, source, reason, message, healthy };
  return { ...ids, ...said, timestampSeconds: timestamp, uuid: Buffer.from(uuid).toString('hex') || undefined };
}

function expectBatchOf(batch, updates) {
  const textOf = ({ bytes, start, end }) => Buffer.from(bytes.subarray(start, end)).toString();
  expect([...batch]).toEqual(updates);
  expect(
    batch.reports.map(({ needsAck }, at) => [textOf(batch.taskIdAt(at)), textOf(batch.agentIdAt(at)), needsAck]),
  ).toEqual(updates.map(({ taskId, agentId = '', uuid }) => [taskId, agentId, uuid !== undefined]));
}

describe('a batch of updates', () => {
  it('holds what protobufjs reads, whatever came before it and whatever becomes of the records', () => {
    const property = fc.property(fc.array(listOf(update), { maxLength: 3 }), (groups) => {
      const expected = groups.map((records) => records.map(plainUpdateOf));
      const reader = new UpdateReader();
      const batches = groups.map((records) => {
        for (const record of records) {
          const chunk = Buffer.concat([Buffer.of(0xff), record, Buffer.of(0xff)]);
          expect(reader.add(chunk, 1, record.length)).toBe(false);
          expect(reader.add(chunk, 1, 1 + record.length)).toBe(true);
          chunk.fill(0);
        }
        return reader.take();
      });
      batches.forEach((batch, at) => expectBatchOf(batch, expected[at]));
    });
    fc.assert(property, { ...SEEDED, numRuns: 50 });
  });

  it('grows for thousands of updates, and for ids of any length', () => {
    const records = fc.sample(update, { ...SEEDED, numRuns: 100 });
    const updates = records.map(plainUpdateOf);
    const reader = new UpdateReader();
    for (let round = 0; round < 50; round++) for (const record of records) reader.add(record, 0, record.length);
    expectBatchOf(reader.take(), Array(50).fill(updates).flat());
  });

  it('can be made from single updates', () => {
    const property = fc.property(listOf(update.map(plainUpdateOf)), (updates) => {
      expectBatchOf(UpdateBatch.from(updates), updates);
    });
    fc.assert(property, { ...SEEDED, numRuns: 30 });
  });

  it('has no update beyond its length', () => {
    expect(() => UpdateBatch.from([]).at(0)).toThrow('A batch of 0 updates has none at 0.');
  });

  it('keeps its place among other events, wherever the stream is cut', async () => {
    const encoded = (event) => Buffer.from(Event.encode(Event.fromObject(event)).finish());
    const offer = { id: id('o'), framework_id: id('f'), agent_id: id('a'), hostname: 'h' };
    const others = [
      [encoded({ type: 'HEARTBEAT' }), ['heartbeat']],
      // They come in two parts, behind which the later records wait.
      [encoded({ type: 'OFFERS', offers: { offers: [offer, offer] } }), ['offers', 'offers']],
      [Buffer.from('0804', 'hex'), ['unknown']],
    ];
    const record = fc.oneof(
      { weight: 4, arbitrary: update.map((bytes) => [bytes, [plainUpdateOf(bytes)]]) },
      { weight: 1, arbitrary: fc.constantFrom(...others) },
    );
    const cuts = listOf(fc.record({ length: fc.nat(400), endsTurn: fc.boolean() }));
    const property = fc.asyncProperty(listOf(record), cuts, async (records, cuts) => {
      const heard = [];
      const pacer = new EventPacer(1, (event) => heard.push(...(event.updates ?? [event.type])));
      const decoder = new RecordIoDecoder();
      let rest = Buffer.concat(records.map(([bytes]) => encodeRecord(bytes)));
      for (const { length, endsTurn } of [...cuts, { length: Infinity, endsTurn: false }]) {
        decoder.pushSpans(rest.subarray(0, length), (...span) => pacer.push(...span));
        rest = rest.subarray(length);
        if (endsTurn) await new Promise(setImmediate);
      }
      pacer.flush();
      expect(heard).toEqual(records.flatMap(([, events]) => events));
    });
    await fc.assert(property, { ...SEEDED, numRuns: 60 });
  });
});

describe('the requests of a batch of acks', () => {
  it('are those that protobufjs would encode, for any of its updates', () => {
    const url = new URL('http://127.0.0.1:5050/api/v1/scheduler');
    const head = 'POST /api/v1/scheduler HTTP/1.1\r\nhost: 127.0.0.1:5050\r\nmesos-stream-id: s\r\n';
    const uuid = bytesOf(16).map((bytes) => bytes.toString('hex'));
    const acks = fc.array(fc.record({ agentId: text, taskId: text, uuid, isSent: fc.boolean() }));
    const property = fc.property(text, acks, (frameworkId, acks) => {
      const ids = UpdateBatch.from(acks);
      const sent = acks.flatMap(({ isSent }, index) => (isSent ? [{ ids, index }] : []));
      const plain = sent.flatMap(({ index }) => {
        const body = encodeCall(frameworkId, { type: 'acknowledge', ...acks[index] });
        return [Buffer.from(`${head}content-length: ${body.length}\r\n\r\n`), body];
      });
      const requests = new AckRequests(url, ['mesos-stream-id', 's'], frameworkId).encode(sent);
      expect(requests.toString('latin1')).toBe(Buffer.concat(plain).toString('latin1'));
    });
    fc.assert(property, SEEDED);
  });
});
