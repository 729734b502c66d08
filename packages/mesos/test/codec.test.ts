import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { decodeEvent, encodeCall, encodeRecord, RecordIoDecoder, v1 } from '@paceline/mesos/codec';
import { decode, encode } from '@paceline/mesos-kit/wire';
import { readRecording, recordingNames } from '@paceline/testkit/recordings';
import { decodeResponse } from '../src/wire/decode-response.js';

const { Call, Event } = v1.scheduler;
const SEEDED = { seed: 20261225, numRuns: 500 };
const id = (value) => ({ value });
const hex = (base64) => base64 && Buffer.from(base64, 'base64').toString('hex');
const text = fc.oneof(fc.string(), fc.string({ unit: 'binary' }), fc.string({ minLength: 100, maxLength: 300 }));
const uuid = fc.uint8Array({ minLength: 16, maxLength: 16 }).map((bytes) => Buffer.from(bytes));

/** What an event must decode to, worked out from its JSON form. */
function expected({ type, subscribed, offers, rescind, update, failure, error, message, ...inverse }) {
  switch (type) {
    case 'SUBSCRIBED':
      return { type: 'subscribed', frameworkId: subscribed.framework_id.value, heartbeatMs: 15_000 };
    case 'OFFERS':
      return { type: 'offers', offers: offers.offers };
    case 'RESCIND':
      return { type: 'rescind', offerId: rescind.offer_id.value };
    case 'UPDATE': {
      const { task_id, agent_id, state, source, reason, message, healthy, timestamp, uuid } = update.status;
      const ids = { taskId: task_id.value, agentId: agent_id?.value || undefined, uuid: hex(uuid) };
      return {
        type: 'update',
        update: { ...ids, state, source, reason, message, healthy, timestampSeconds: timestamp },
      };
    }
    case 'FAILURE': {
      const { agent_id, executor_id, status } = failure;
      return executor_id
        ? { type: 'executor-lost', agentId: agent_id.value, executorId: executor_id.value, waitStatus: status }
        : { type: 'agent-lost', agentId: agent_id.value };
    }
    case 'INVERSE_OFFERS':
      return {
        type: 'inverse-offers',
        offers: inverse.inverse_offers.inverse_offers.map(({ id, agent_id, unavailability: { start, duration } }) => ({
          id: id.value,
          agentId: agent_id?.value,
          window: {
            startMs: Math.round(start.nanoseconds / 1e6),
            endMs: duration && Math.round(start.nanoseconds / 1e6) + duration.nanoseconds / 1e6,
          },
        })),
      };
    case 'RESCIND_INVERSE_OFFER':
      return { type: 'rescind-inverse-offer', offerId: inverse.rescind_inverse_offer.inverse_offer_id.value };
    case 'MESSAGE': {
      const data = new Uint8Array(Buffer.from(message.data, 'base64'));
      return { type: 'message', agentId: message.agent_id.value, executorId: message.executor_id.value, data };
    }
    case 'ERROR':
      return { type: 'error', message: error.message };
    default:
      return { type: type === 'HEARTBEAT' ? 'heartbeat' : 'unknown' };
  }
}

function comparable(event) {
  if (event.type !== 'offers') return event;
  const offers = event.offers.map(({ message, bytes }) => {
    const offer = decode('Offer', Buffer.from(bytes));
    expect([message.id.value, message.resources.length]).toEqual([offer.id.value, offer.resources.length]);
    return offer;
  });
  return { type: 'offers', offers };
}

describe.each(recordingNames)('the recording %s', (name) => {
  const lines = readRecording(name);

  it('decodes event for event, with its stream cut at arbitrary bytes', () => {
    const recorded = lines.filter((line) => line.event);
    const stream = Buffer.concat(recorded.map((line) => encodeRecord(Buffer.from(line.bytes, 'base64'))));
    const sizes = fc.sample(fc.integer({ min: 1, max: 700 }), SEEDED);
    const decoder = new RecordIoDecoder();
    const events = [];
    for (let at = 0, cut = 0; at < stream.length; cut++) {
      decoder.push(stream.subarray(at, (at += sizes[cut % sizes.length])), (bytes) => events.push(decodeEvent(bytes)));
    }
    decoder.end();
    expect(events.map(comparable)).toEqual(recorded.map((line) => expected(line.event)));
  });
});

describe('decoding events', () => {
  const decodeJson = (event) => decodeEvent(encode('scheduler.Event', event));

  it('reads any update as the generated decoder does', () => {
    const oneOf = (values) => fc.constantFrom(...Object.values(values).filter((value) => typeof value === 'number'));
    const statuses = fc.record(
      {
        task_id: text.map(id),
        state: oneOf(v1.TaskState),
        agent_id: text.map(id),
        executor_id: text.map(id),
        message: text,
        data: fc.uint8Array(),
        timestamp: fc.double({ noNaN: true }),
        healthy: fc.boolean(),
        source: oneOf(v1.TaskStatus.Source),
        reason: oneOf(v1.TaskStatus.Reason),
        uuid,
        labels: text.map((key) => ({ labels: [{ key }] })),
        unreachable_time: fc.maxSafeInteger().map((nanoseconds) => ({ nanoseconds })),
      },
      { requiredKeys: ['task_id', 'state'], noNullPrototype: true },
    );
    const property = fc.property(statuses, (status) => {
      const bytes = new Uint8Array(Event.encode({ type: Event.Type.UPDATE, update: { status } }).finish());
      const plain = Event.toObject(Event.decode(bytes), { enums: String, bytes: String });
      expect(decodeEvent(bytes)).toEqual(expected(plain));
    });
    fc.assert(property, SEEDED);
  });

  it('keeps the uuid of an update whose state, reason and other fields are unknown', () => {
    const known = v1.TaskStatus.encode({ task_id: id('t'), state: 99, reason: -7, uuid: Buffer.of(1, 2) }).finish();
    const unknownFields = Buffer.from('f80701' + 'f9070102030405060708' + 'fa0702ffff' + 'fd0701020304', 'hex');
    const wrap = (tag, bytes) => Buffer.concat([Buffer.of(tag, bytes.length), bytes]);
    const update = wrap(0x2a, wrap(0x0a, Buffer.concat([unknownFields, known])));
    // The type comes last, as protobuf allows.
    expect(decodeEvent(Buffer.concat([update, unknownFields, Buffer.of(8, 4)]))).toEqual({
      type: 'update',
      update: { taskId: 't', uuid: '0102' },
    });
  });

  it('keeps an offer that has a resource or attribute of an unknown type, without them', () => {
    const cpus = { name: 'cpus', type: v1.Value.Type.SCALAR, scalar: { value: 1 } };
    const novel = { name: 'novel', type: 42 };
    const offer = { id: id('o'), framework_id: id('f'), agent_id: id('a'), hostname: 'h' };
    const offers = [{ ...offer, resources: [novel, cpus], attributes: [novel] }];
    const event = decodeEvent(Event.encode({ type: Event.Type.OFFERS, offers: { offers } }).finish());
    expect(comparable(event).offers).toEqual([{ ...offer, resources: [{ ...cpus, type: 'SCALAR' }] }]);
  });

  it.each([
    { type: 'MESSAGE', message: { agent_id: id('a'), executor_id: id('e'), data: 'AAH/' } },
    { type: 'FAILURE', failure: { agent_id: id('a'), executor_id: id('e') } },
    { type: 'FAILURE', failure: { agent_id: id('a'), executor_id: id('e'), status: 0 } },
    { type: 'ERROR', error: { message: 'Framework has been removed' } },
    { type: 'RESCIND_INVERSE_OFFER', rescind_inverse_offer: { inverse_offer_id: id('o') } },
  ])('reads %j', (event) => {
    expect(decodeJson(event)).toEqual(expected(event));
  });

  it.each(['', '0863', '0804', '0801', 'ff', '08042a7f'])('takes the bytes "%s" for an unknown event', (bytes) => {
    expect(decodeEvent(Buffer.from(bytes, 'hex'))).toEqual({ type: 'unknown' });
  });

  it('makes no update out of one that is cut short', () => {
    const status = { task_id: id('task'), state: 'TASK_RUNNING', uuid: 'AAECAw==' };
    const bytes = encode('scheduler.Event', { type: 'UPDATE', update: { status } });
    for (let end = 0; end < bytes.length; end++) expect(decodeEvent(bytes.subarray(0, end)).type).toBe('unknown');
  });
});

describe('encoding calls', () => {
  it.each([
    [
      { type: 'decline', offerIds: ['a', 'b'], refuseSeconds: 0 },
      { type: 'DECLINE', decline: { offer_ids: [id('a'), id('b')], filters: { refuse_seconds: 0 } } },
    ],
    [
      { type: 'accept-inverse-offers', offerIds: ['a'], refuseSeconds: 2.5 },
      {
        type: 'ACCEPT_INVERSE_OFFERS',
        accept_inverse_offers: { inverse_offer_ids: [id('a')], filters: { refuse_seconds: 2.5 } },
      },
    ],
    [
      { type: 'kill', taskId: 't', agentId: 'a' },
      { type: 'KILL', kill: { task_id: id('t'), agent_id: id('a') } },
    ],
    [
      { type: 'reconcile', tasks: [{ taskId: 't', agentId: undefined }] },
      { type: 'RECONCILE', reconcile: { tasks: [{ task_id: id('t') }] } },
    ],
    [
      { type: 'reconcile', tasks: [] },
      { type: 'RECONCILE', reconcile: {} },
    ],
    [
      { type: 'acknowledge', agentId: 'a', taskId: 'tâche', uuid: '00ff80' },
      { type: 'ACKNOWLEDGE', acknowledge: { agent_id: id('a'), task_id: id('tâche'), uuid: 'AP+A' } },
    ],
    [{ type: 'revive' }, { type: 'REVIVE' }],
    [{ type: 'suppress' }, { type: 'SUPPRESS' }],
    [{ type: 'teardown' }, { type: 'TEARDOWN' }],
  ])('writes %j as an independent codec reads it', (call, message) => {
    expect(decode('scheduler.Call', Buffer.from(encodeCall('f', call)))).toEqual({ framework_id: id('f'), ...message });
  });

  it('writes any ack as the generated encoder does', () => {
    const property = fc.property(text, text, text, uuid, (frameworkId, agentId, taskId, uuid) => {
      const acknowledge = { agent_id: id(agentId), task_id: id(taskId), uuid };
      const plain = Call.encode({ framework_id: id(frameworkId), type: Call.Type.ACKNOWLEDGE, acknowledge }).finish();
      expect(encodeCall(frameworkId, { type: 'acknowledge', agentId, taskId, uuid: uuid.toString('hex') })).toEqual(
        plain,
      );
    });
    fc.assert(property, SEEDED);
  });

  it.each(['abc', 'zz', '00-1'])('refuses the uuid "%s", which is not hex', (uuid) => {
    expect(() => encodeCall('f', { type: 'acknowledge', agentId: 'a', taskId: 't', uuid })).toThrow(/hex/);
  });
});

describe('RecordIO', () => {
  it.each([
    ['<html>', 'bad-record-header'],
    ['\n', 'bad-record-header'],
    ['0'.repeat(21), 'bad-record-header'],
    ['101', 'record-too-large'],
    ['12', 'record-cut-off'],
    ['5\nab', 'record-cut-off'],
  ])('refuses %j', (stream, code) => {
    const decoder = new RecordIoDecoder({ maxRecordBytes: 100 });
    expect(() => {
      decoder.push(Buffer.from(stream), () => expect.unreachable());
      decoder.end();
    }).toThrow(expect.objectContaining({ code }));
  });
});

describe('a long list of agents', () => {
  it('is decoded over several turns, to what one call gives', async () => {
    const info = (at) => ({ hostname: `host-${at}` });
    const agents = Array.from({ length: 450 }, (_, at) => ({ agent_info: info(at), active: true, version: '1' }));
    const { Response } = v1.master;
    const get_agents = { agents, recovered_agents: [info(450)] };
    const bytes = Buffer.from(Response.encode({ type: Response.Type.GET_AGENTS, get_agents }).finish());
    let hasTurned = false;
    setImmediate(() => (hasTurned = true));
    expect(await decodeResponse(bytes)).toEqual(Response.decode(bytes));
    expect(hasTurned).toBe(true);
    await expect(decodeResponse(bytes.subarray(0, -1))).rejects.toThrow('a field is cut off');
  });
});
