// Each speed trick gives what the plain way gives.
import { v1 } from '@paceline/mesos/codec';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseTaskId } from '../src/model/instance-book.js';
import { covers, difference, pairsOf, union } from '../src/resources/ranges.js';
import { decodeCall } from '../src/wire/decode-call.js';
import { UpdateEncoder } from '../src/wire/encode-update.js';
import { readAcknowledge } from '../src/wire/read-acknowledge.js';
import { UpdateIds } from '../src/wire/update-ids.js';

const { Call, Event } = v1.scheduler;
const SEEDED = { seed: 1, numRuns: 500 };
const text = fc.oneof(
  fc.string({ maxLength: 140, size: 'max' }),
  fc.string({ unit: 'grapheme' }),
  fc.stringMatching(/^[ab]{0,3}$/),
);
const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });

test('an update written straight into bytes is the one that the generated encoder writes', () => {
  const ids = new UpdateIds(Buffer.alloc(16, 0x44));
  const encoder = new UpdateEncoder(ids, '00000000-1111-4222-8333-444444444444');
  const agentId = '00000000-1111-4222-8333-444444444444-S1';
  const agent = { id: agentId, idBytes: Buffer.from(agentId), ip: '127.0.0.1' };
  const details = fc.record({
    reason: maybe(fc.nat(34)),
    message: maybe(text.filter(Boolean)),
    healthy: maybe(fc.boolean()),
  });
  const updates = fc.record({ serial: fc.nat({ max: 2 ** 31 - 1 }), state: fc.nat(13), wallMs: fc.nat(), details });
  fc.assert(
    fc.property(text.filter(Boolean), fc.nat(), updates, (id, number, update) => {
      const task = { id, number, agent };
      const plain = Event.encode({
        type: Event.Type.UPDATE,
        update: { status: encoder.status(task, update) },
      }).finish();
      expect(Buffer.from(encoder.event(task, update)).toString('hex')).toBe(Buffer.from(plain).toString('hex'));
      expect(ids.read(ids.bytes(update.serial), 0)).toBe(update.serial);
    }),
    SEEDED,
  );
});

test('an acknowledgement that is read in place, even a damaged one, is what the generated decoder reads', () => {
  let readInPlace = 0;
  fc.assert(
    fc.property(text, text, maybe(fc.tuple(fc.nat(), fc.nat(255))), (agentId, taskId, damage) => {
      const acknowledge = { agent_id: { value: agentId }, task_id: { value: taskId }, uuid: Buffer.alloc(16, 0x44) };
      const bytes = Buffer.from(
        Call.encode({ framework_id: { value: 'f' }, type: Call.Type.ACKNOWLEDGE, acknowledge }).finish(),
      );
      if (damage) bytes[damage[0] % bytes.length] = damage[1];
      const fields = readAcknowledge(bytes, Buffer.from('f'));
      if (!fields) return;
      readInPlace++;
      expect(Call.decode(bytes).toJSON()).toEqual({
        framework_id: { value: 'f' },
        type: 'ACKNOWLEDGE',
        acknowledge: {
          agent_id: { value: bytes.toString('utf8', fields.agentIdAt, fields.agentIdAt + fields.agentIdLength) },
          task_id: { value: bytes.toString('utf8', fields.taskIdAt, fields.taskIdAt + fields.taskIdLength) },
          uuid: bytes.toString('base64', fields.uuidAt),
        },
      });
    }),
    SEEDED,
  );
  expect(readInPlace).toBeGreaterThan(100);
});

test('a call decoded with remembered strings is the call', () => {
  fc.assert(
    fc.property(fc.array(text, { maxLength: 40 }), (roles) => {
      const bytes = Buffer.from(Call.encode({ revive: { roles } }).finish());
      expect(decodeCall(bytes)).toEqual(Call.decode(bytes));
      if (roles.length > 0) expect(() => decodeCall(bytes.subarray(0, -1))).toThrow(RangeError);
    }),
    SEEDED,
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
