// Random offers of one agent, and random valid specs that often, but not always, fit them.
import fc from 'fast-check';
import { batchOf, DYNAMIC, LABELLED, offer, ports, REFINED, REVOCABLE, scalar, STATIC } from './offers.js';

export const SEED = 20261225;
export const ROLE = 'prod/web';
/** The ports cross 127 and 16,383, where a varint grows, and 99 and 9,999, where their text does. */
const PORT_RANGES = [
  [98, 101],
  [126, 129],
  [9998, 10_001],
  [16_382, 16_385],
  [31_000, 31_002],
  [31_003, 31_003],
];
export const AGENT_PORTS = [...PORT_RANGES.slice(0, 4), [31_000, 31_003]];

const ALLOCATED = { allocation_info: { role: ROLE } };
const sparse = (required, optional) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required), noNullPrototype: true });
const few = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 3 });
const thousandths = (min, max) => fc.integer({ min, max }).map((milli) => milli / 1000);

const word = fc.stringMatching(/^[a-z][a-z0-9]{0,8}$/);
/** Lengths lie on both sides of 127 and 16,383 bytes, where a length prefix grows. */
const text = fc.oneof(
  { weight: 10, arbitrary: fc.string() },
  { weight: 4, arbitrary: fc.string({ unit: 'grapheme' }) },
  { weight: 4, arbitrary: fc.integer({ min: 40, max: 140 }).map((length) => 'x'.repeat(length)) },
  { weight: 1, arbitrary: fc.integer({ min: 7800, max: 8300 }).map((length) => 'é'.repeat(length)) },
);
const someText = text.map((value) => value || 'x');
const textMap = fc.dictionary(word, text, { maxKeys: 3, noNullPrototype: true });
const ms = fc.constantFrom(0, 1, 250, 1500.5, 30_000, 86_400_000, 4e12);
const portNumber = fc.integer({ min: 1, max: 65_535 });

const reservation = fc.constantFrom({}, {}, STATIC, DYNAMIC, REFINED);
const offeredScalar = (name, amount) => fc.tuple(amount, reservation).map(([n, kind]) => scalar(name, n, kind));
const offeredResource = fc.oneof(
  { weight: 4, arbitrary: offeredScalar('cpus', thousandths(1, 4000)) },
  { weight: 4, arbitrary: offeredScalar('mem', thousandths(1, 512_000)) },
  thousandths(1, 4000).map((value) => scalar('cpus', value, LABELLED)),
  offeredScalar('disk', thousandths(1, 512_000)),
  offeredScalar('gpus', fc.integer({ min: 1, max: 4 })),
  offeredScalar('licences', thousandths(1, 4000)),
  { weight: 2, arbitrary: thousandths(1, 4000).map((value) => scalar('cpus', value, REVOCABLE)) },
  fc.constantFrom(
    scalar('mem', 4096, REVOCABLE),
    scalar('disk', 4096, { disk: { source: { type: 'MOUNT', mount: { root: '/mnt' } } } }),
    scalar('disk', 4096, { ...DYNAMIC, disk: { persistence: { id: 'data' } } }),
    { name: 'colours', type: 'SET', set: { item: ['red'] } },
  ),
);

const offers = fc
  .record({
    count: fc.integer({ min: 1, max: 3 }),
    hostname: fc.constantFrom('a', 'host-1', `${'long.'.repeat(30)}example`),
    agentId: fc.constantFrom('S1', 'S10', 'ebd5ff9f-eb0f-4d12-b2ea-4f8ab75c0bda-S100'),
    resources: fc.array(offeredResource, { minLength: 6, maxLength: 20 }),
    ranges: fc.shuffledSubarray(PORT_RANGES),
    kinds: fc.array(reservation, { minLength: PORT_RANGES.length, maxLength: PORT_RANGES.length }),
  })
  .map(({ count, resources, ranges, kinds, ...agent }) => {
    const all = [...resources, ...ranges.map((range, index) => ports([range], kinds[index]))];
    return Array.from({ length: count }, (_, index) => {
      const share = all.filter((_, at) => at % count === index).map((resource) => ({ ...resource, ...ALLOCATED }));
      return offer(share, { id: `O${index}`, ...agent, ...ALLOCATED });
    });
  });

const rarely = (arbitrary) => fc.oneof({ weight: 3, arbitrary: fc.constant(0) }, arbitrary);
const resources = sparse(
  { cpus: thousandths(1, 1200) },
  {
    mem: thousandths(0, 128_000),
    disk: rarely(thousandths(0, 128_000)),
    gpus: rarely(fc.constant(1)),
    licences: rarely(thousandths(0, 1000)),
  },
);

const portSpecs = fc.uniqueArray(
  sparse(
    { name: word },
    {
      port: rarely(fc.constantFrom(80, 8080, 98, 128, 31_000, 31_003)),
      env: few(word),
      containerPort: fc.oneof(fc.constant(0), portNumber),
      protocol: fc.constantFrom('tcp', 'udp', 'udp,tcp'),
      labels: textMap,
    },
  ),
  { maxLength: 3, comparator: (a, b) => a.name === b.name || (a.port > 0 && a.port === b.port) },
);

const containerOptions = {
  forcePull: fc.boolean(),
  volumes: few(sparse({ containerPath: someText, hostPath: someText, mode: fc.constantFrom('ro', 'rw') }, {})),
};
const container = fc.oneof(
  sparse(
    { type: fc.constant('docker'), image: word, networkName: word },
    {
      ...containerOptions,
      network: fc.constantFrom('host', 'bridge', 'none', 'user'),
      privileged: fc.boolean(),
      useImageUser: fc.boolean(),
      parameters: few(sparse({ key: fc.constantFrom('label', 'ulimit'), value: text }, {})),
    },
  ),
  sparse(
    { type: fc.constant('mesos'), networkName: word },
    { ...containerOptions, image: word, network: fc.constantFrom('host', 'bridge', 'user') },
  ),
);

const waitMs = fc.oneof(ms, fc.constant('none'));
const timings = {
  delayMs: waitMs,
  intervalMs: ms,
  timeoutMs: ms,
  gracePeriodMs: waitMs,
  maxFailures: fc.constantFrom(0, 3, 2 ** 32 - 1),
};
const healthCheck = fc.oneof(
  sparse({ type: fc.constant('command'), command: someText }, { ...timings, shareEnv: fc.boolean() }),
  sparse({ type: fc.constant('tcp'), port: portNumber }, timings),
  sparse(
    { type: fc.constant('http'), port: portNumber },
    { ...timings, path: fc.constantFrom('', '/', '/health'), scheme: fc.constantFrom('', 'http', 'https') },
  ),
);

const uri = sparse(
  { uri: someText },
  { executable: fc.boolean(), extract: fc.boolean(), cache: fc.boolean(), outputFile: text },
);

export const spec = sparse(
  { resources, command: fc.oneof(someText, few(someText, 1)), usesEntryPoint: fc.boolean() },
  {
    revocable: rarely(fc.constant(1)).map(Boolean),
    user: word,
    uris: few(uri),
    env: textMap,
    launchEnv: fc.dictionary(word, fc.constantFrom('hostname', 'agentId', 'taskId', 'instance', 'ports'), {
      maxKeys: 4,
      noNullPrototype: true,
    }),
    labels: textMap,
    ports: portSpecs,
    container,
    executor: sparse(
      { type: fc.constant('custom') },
      { name: text, dataBase64: fc.uint8Array().map((bytes) => Buffer.from(bytes).toString('base64')) },
    ),
    healthCheck,
    killGracePeriodMs: waitMs,
    timeLimitMs: ms,
  },
).map(({ usesEntryPoint, ...spec }) => {
  if (usesEntryPoint && spec.container?.image) {
    spec.args = Array.isArray(spec.command) ? spec.command : [];
    delete spec.command;
  }
  const named = spec.ports?.[spec.healthCheck?.port % 4];
  if (named) spec.healthCheck = { ...spec.healthCheck, port: named.name };
  return spec;
});

/** Often just below a power of ten, so that counting on makes the number longer. */
const count = fc.oneof(
  fc.nat(),
  fc.integer({ min: 0, max: 15 }).map((digits) => Math.max(0, 10 ** digits - 2)),
  fc.constant(Number.MAX_SAFE_INTEGER - 10),
);
const instances = fc.oneof(
  fc.tuple(count, fc.nat(5)).map(([first, length]) => Array.from({ length }, (_, index) => first + index)),
  few(count),
);
const groups = fc.uniqueArray(
  fc.record({ spec, instances, firstRun: count, job: fc.constantFrom('web', 'a-1', 'größe', 'j'.repeat(120)) }),
  { minLength: 1, maxLength: 3, selector: ({ job }) => job },
);
const naming = sparse(
  {},
  { labelPrefix: fc.constantFrom('pl', 'my.org-1'), executorIdPrefix: word, executorName: word },
);

/** One launch: its offers as JSON, its groups, and the two as a batch. */
export const scenario = fc.record({ offers, groups, naming }).map(({ offers, groups, naming }) => ({
  offers,
  groups,
  batch: batchOf(offers, groups, { agentPorts: AGENT_PORTS, naming }),
}));
