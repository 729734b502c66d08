// Each speed trick gives what the plain way gives.
import { v1 } from '@paceline/mesos/codec';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTaskId } from '../src/model/instance-book.js';
import { kindOf, makeKind } from '../src/resources/kind.js';
import { Pool } from '../src/resources/pool.js';
import { covers, difference, pairsOf, union } from '../src/resources/ranges.js';
import { demandOf } from '../src/validation/demand.js';
import { resourcesProblem } from '../src/validation/resource.js';
import { decodeCall, sharedResources } from '../src/wire/decode-call.js';
import { encodeId } from '../src/wire/encode-id.js';
import { UpdateEncoder } from '../src/wire/encode-update.js';
import { isAcknowledge } from '../src/wire/read-acknowledge.js';
import { copyTo, holdsAt, spanOf, viewOf } from '../src/wire/spans.js';
import { UpdateIds } from '../src/wire/update-ids.js';

const { Call, Event } = v1.scheduler;
const SEEDED = { seed: 1, numRuns: 500 };
const text = fc.oneof(
  fc.string({ maxLength: 140, size: 'max' }),
  fc.string({ unit: 'grapheme' }),
  fc.stringMatching(/^[ab]{0,3}$/),
);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const few = (arbitrary) => fc.array(arbitrary, { maxLength: 4 });
const some = (fields, requiredKeys = []) => fc.record(fields, { requiredKeys });
const damages = maybe(fc.tuple(fc.nat(), fc.nat(255)));
const resources = some(
  {
    name: fc.constantFrom('cpus', 'mem'),
    type: fc.constant(v1.Value.Type.SCALAR),
    scalar: fc.record({ value: fc.constantFrom(0, 0.5, 1, 1, 2, 2, 64, 128, -1) }),
    role: fc.constantFrom('*', 'prod'),
  },
  ['name', 'type', 'scalar'],
);

function encodeCall(call, damage) {
  const bytes = Buffer.from(Call.encode(call).finish());
  if (damage) bytes[damage[0] % bytes.length] = damage[1];
  return bytes;
}

test('an update written straight into bytes is the one that the generated encoder writes', () => {
  const ids = new UpdateIds(Buffer.alloc(16, 0x44));
  const encoder = new UpdateEncoder(ids, '00000000-1111-4222-8333-444444444444');
  const agentId = '00000000-1111-4222-8333-444444444444-S1';
  const agent = { id: agentId, encodedId: encodeId(agentId), ip: '127.0.0.1' };
  const details = fc.record({
    reason: maybe(fc.nat(34)),
    message: maybe(text.filter(Boolean)),
    healthy: maybe(fc.boolean()),
  });
  const common = { state: fc.nat(13), wallMs: fc.nat() };
  const updates = fc.oneof(
    fc.record({ ...common, serial: fc.maxSafeNat().map((serial) => serial % 2 ** 48), details }),
    fc.record({
      ...common,
      details: details.map((rest) => ({ ...rest, message: 'Reconciliation: Latest task state' })),
    }),
  );
  fc.assert(
    fc.property(text.filter(Boolean), fc.nat(), updates, (id, number, update) => {
      const task = { id, encodedId: encodeId(id), number, agent };
      const plain = Event.encode({
        type: Event.Type.UPDATE,
        update: { status: encoder.status(task, update) },
      }).finish();
      expect(Buffer.from(encoder.event(task, update)).toString('hex')).toBe(Buffer.from(plain).toString('hex'));
      if ('serial' in update) expect(ids.read(viewOf(ids.bytes(update.serial)), 0)).toBe(update.serial);
    }),
    SEEDED,
  );
});

test('an acknowledgement is recognised in place unless a byte before its uuid is wrong', () => {
  fc.assert(
    fc.property(text, text, damages, (agentId, taskId, damage) => {
      const acknowledge = { agent_id: { value: agentId }, task_id: { value: taskId }, uuid: Buffer.alloc(16, 0x44) };
      const call = { framework_id: { value: 'f' }, type: Call.Type.ACKNOWLEDGE, acknowledge };
      const bytes = encodeCall(call, damage);
      const ids = ['f', agentId, taskId].map(encodeId);
      const isWhole = bytes.subarray(0, -16).equals(encodeCall(call).subarray(0, -16));
      expect(isAcknowledge(spanOf(bytes), ...ids)).toBe(isWhole);
      expect(isAcknowledge(spanOf(bytes.subarray(0, -1)), ...ids)).toBe(false);
    }),
    SEEDED,
  );
});

test('a call whose parts are remembered, even a damaged one, is what the generated decoder reads', () => {
  const id = fc.record({ value: text });
  const variables = few(some({ name: text, value: text, type: fc.nat(3) }, ['name']));
  const command = some({
    value: text,
    user: text,
    shell: fc.boolean(),
    arguments: few(text),
    uris: few(id),
    environment: some({ variables }),
  });
  const task = some(
    {
      ...{ name: text, task_id: id, agent_id: id, resources: few(resources), command, data: fc.uint8Array() },
      executor: some({ executor_id: id, data: fc.uint8Array() }, ['executor_id']),
      labels: some({ labels: few(some({ key: text, value: text }, ['key'])) }),
      health_check: some({ tcp: fc.record({ port: fc.nat(3) }) }),
      check: some({ delay_seconds: fc.nat(3) }),
      container: fc.record({ type: fc.constantFrom(1, 2), hostname: text }),
      discovery: fc.record({ visibility: fc.nat(2) }),
      kill_policy: some({ grace_period: fc.record({ nanoseconds: fc.nat(3) }) }),
      max_completion_time: fc.record({ nanoseconds: fc.nat(3) }),
      limits: fc.constantFrom({}, {}, { cpus: { value: 1 } }),
    },
    ['name', 'task_id', 'agent_id'],
  );
  const operation = some({ type: fc.nat(20), launch: fc.record({ task_infos: few(task) }) }, ['launch']);
  const accept = fc.record({
    offer_ids: few(id),
    operations: few(operation),
    filters: some({ refuse_seconds: fc.nat(3) }),
  });
  const outcome = (decode) => {
    try {
      return decode();
    } catch {
      return 'refused';
    }
  };
  fc.assert(
    fc.property(fc.record({ framework_id: id, type: fc.nat(30), accept }), damages, (call, damage) => {
      const plain = outcome(() => Call.decode(encodeCall(call, damage)));
      // A part is seen twice, then kept, and then found, though the bytes that it came in are gone.
      for (let round = 0; round < 4; round++) {
        const bytes = encodeCall(call, damage);
        expect(outcome(() => decodeCall(bytes))).toEqual(plain);
        bytes.fill(0);
      }
    }),
    { ...SEEDED, numRuns: 300 },
  );
});

test('a demand made of shared amounts is the sum of its resources', () => {
  const decoded = fc
    .sample(resources, { seed: 1, numRuns: 20 })
    .map((each) => v1.Resource.decode(v1.Resource.encode(each).finish()));
  for (const each of decoded.slice(5)) sharedResources.add(each);
  fc.assert(
    fc.property(few(fc.constantFrom(...decoded)), (list) => {
      expect(demandOf(list)).toEqual(resourcesProblem(list) ?? Pool.of(list));
    }),
    SEEDED,
  );
});

test('a kind that was made before is the one that would be made again', () => {
  const role = fc.constantFrom('*', 'a', 'a/b');
  const labels = fc.constantFrom(undefined, undefined, { labels: [{ key: 'k' }] });
  const reservation = some({ type: fc.constantFrom(1, 2), role, principal: fc.constantFrom('', 'p'), labels });
  const details = {
    role,
    reservation,
    reservations: fc.array(reservation, { maxLength: 2 }),
    revocable: maybe(fc.constant({})),
  };
  fc.assert(
    fc.property(
      some({ name: fc.constantFrom('cpus', 'mem'), type: fc.nat(1), ...details }, ['name', 'type']),
      (given) => {
        const resource = v1.Resource.decode(v1.Resource.encode(given).finish());
        expect(kindOf(resource).key).toBe(makeKind(resource).key);
      },
    ),
    SEEDED,
  );
});

test('spans are compared and copied as their bytes are, also those that spell zeros or NaN', () => {
  const byte = fc.constantFrom(0, 0, 0, 0x80, 0xff);
  const fillings = fc.tuple(byte, fc.nat(40)).map(([value, length]) => Buffer.alloc(length, value));
  fc.assert(
    fc.property(fc.oneof(fillings, fc.uint8Array()), fc.nat(9), fc.nat(40), byte, (part, at, changedAt, value) => {
      const whole = Buffer.alloc(50, 1);
      expect(copyTo(viewOf(whole), at, spanOf(part))).toBe(at + part.length);
      expect(whole).toEqual(Buffer.concat([Buffer.alloc(at, 1), part, Buffer.alloc(50 - at - part.length, 1)]));
      whole[changedAt] = value;
      expect(holdsAt(viewOf(whole), at, spanOf(part))).toBe(whole.subarray(at, at + part.length).equals(part));
    }),
    { ...SEEDED, numRuns: 2000 },
  );
});

test('ranges behave like sets of numbers', () => {
  const sets = fc.uniqueArray(fc.nat(20));
  const toRanges = (numbers) => numbers.reduce((ranges, number) => union(ranges, [number, number]), []);
  const sorted = (numbers) => [...new Set(numbers)].sort((a, b) => a - b);
  const toNumbers = (ranges) =>
    pairsOf(ranges).flatMap(([begin, end]) => Array.from({ length: end - begin + 1 }, (_, at) => begin + at));
  fc.assert(
    fc.property(sets, sets, (left, right) => {
      expect(toNumbers(union(toRanges(left), toRanges(right)))).toEqual(sorted([...left, ...right]));
      expect(toNumbers(difference(toRanges(left), toRanges(right)))).toEqual(
        sorted(left.filter((n) => !right.includes(n))),
      );
      expect(covers(toRanges(left), toRanges(right))).toBe(right.every((n) => left.includes(n)));
    }),
    SEEDED,
  );
});

test('task ids are split as by a pattern', () => {
  fc.assert(
    fc.property(fc.stringMatching(/^[a1-]{0,3}(-[1a]?[0-9]?){0,3}$/), (id) => {
      const [, job, instance] = /^(.+)-(\d+)-\d+$/.exec(id) ?? [];
      expect(parseTaskId(id)).toEqual(job && { job, instance: Number(instance) });
    }),
    SEEDED,
  );
});
