import fc from 'fast-check';
import { expect, it } from 'vitest';
import { v1, type ReceivedOffer } from '@paceline/mesos/codec';
import { decodeOffers, offerParts } from '../src/wire/decode-offers.js';

const id = (value: string) => ({ value });
const word = fc.constantFrom('a', 'b', 'é', 'x'.repeat(200));
const maybe = <Value>(value: fc.Arbitrary<Value>) => fc.option(value, { nil: undefined });
const range = fc.record({ begin: fc.nat(2), end: fc.nat(70_000) });
const resource = fc.oneof(
  fc.record({ name: word, type: fc.constant('SCALAR'), scalar: fc.record({ value: fc.nat(3) }), role: maybe(word) }),
  fc.record({ name: word, type: fc.constant('RANGES'), ranges: fc.record({ range: fc.array(range) }) }),
);
const offer = fc.record({
  id: fc.string().map(id),
  framework_id: word.map(id),
  agent_id: word.map(id),
  hostname: word,
  resources: fc.array(resource, { maxLength: 4 }),
  executor_ids: fc.array(word.map(id), { maxLength: 2 }),
  attributes: fc.array(fc.record({ name: word, type: fc.constant('TEXT'), text: word.map(id) }), { maxLength: 1 }),
  unavailability: maybe(fc.record({ start: fc.record({ nanoseconds: fc.nat(1) }) })),
  allocation_info: maybe(fc.record({ role: word })),
});

const encode = (fields: object) => Buffer.from(v1.Offer.encode(v1.Offer.fromObject(fields)).finish());
const plain = { id: id('o'), framework_id: id('f'), agent_id: id('a'), hostname: 'h' };
const cpus = { name: 'cpus', type: 'SCALAR', scalar: { value: 1 } };

it('gives the parts and the message that decoding each whole offer gives', () => {
  const property = fc.property(fc.array(offer), (offers) => {
    const encoded = [...offers, ...offers].map(encode);
    const received = decodeOffers(encoded);
    expect(received.map(({ message }) => message)).toEqual(encoded.map((bytes) => v1.Offer.decode(bytes)));
    for (const one of received) {
      const { id: offerId, agent, resources } = offerParts(one);
      const { executor_ids } = one.message;
      expect({ ...agent, id: id(offerId), resources, executor_ids }).toEqual({ ...one.message });
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

it('shares equal parts, and still gives each offer a message of its own', () => {
  const [first, second] = decodeOffers(
    ['1', '2'].map((value) => encode({ ...plain, id: id(value), resources: [cpus] })),
  );
  expect(offerParts(first).agent).toBe(offerParts(second).agent);
  first.message.resources[0].scalar.value = 0;
  expect([first.message.resources[0].scalar.value, second.message.resources[0].scalar.value]).toEqual([0, 1]);
  expect(offerParts(second).resources[0].scalar.value).toBe(1);
});

const prototypeOf = (one: object) => Object.getPrototypeOf(one) as object;

it.each<[string, (one: ReceivedOffer) => ReceivedOffer]>([
  ['spreading', (one) => ({ ...one })],
  ['cloning', (one) => structuredClone(one)],
  ['JSON', (one) => JSON.parse(JSON.stringify(one))],
  ['a copy that keeps the class', (one) => Object.assign(Object.create(prototypeOf(one)), one)],
  ['a copy that keeps getters', (one) => Object.create(prototypeOf(one), Object.getOwnPropertyDescriptors(one))],
  ['a proxy', (one) => new Proxy(one, {})],
])('keeps the message and the parts of an offer through %s', (_, copyOf) => {
  const copy = copyOf(decodeOffers([encode(plain)])[0]);
  expect(copy.message.hostname).toBe('h');
  expect(offerParts(copy)).toMatchObject({ id: 'o', agent: { hostname: 'h' }, resources: [] });
});

it('reads more resources than it remembers', () => {
  const names = Array.from({ length: 4000 }, (_, at) => String(at % 3500).padEnd(170, 'x'));
  const received = decodeOffers(names.map((name) => encode({ ...plain, resources: [{ ...cpus, name }] })));
  expect(received.map((one) => offerParts(one).resources[0].name)).toEqual(names);
});

it('leaves out an offer whose message could not be decoded', () => {
  const whole = encode(plain);
  const emptyExecutorId = Buffer.from([0x32, 0]);
  expect(decodeOffers([whole.subarray(5), whole.subarray(0, -3), Buffer.concat([whole, emptyExecutorId])])).toEqual([]);
});
