// The plain way to build a launch: protobufjs objects, a list entry for each port, a copy for each attempt.
// The package's templates, caches and hand-written encoder must give the same messages.
import { v1 } from '@paceline/mesos/codec';
import { callJson, offerJson } from './offers.js';
import { referenceTask } from './reference-task.js';

const milli = (value) => Math.round(value * 1000);
const encodeKind = (kind) => Buffer.from(v1.Resource.encode(v1.Resource.fromObject(kind)).finish());
const depthOf = (kind) => kind.reservations?.length ?? Number((kind.role ?? '*') !== '*');
export const portsIn = (resource) =>
  (resource.ranges?.range ?? []).flatMap(({ begin, end }) =>
    Array.from({ length: end - begin + 1 }, (_, i) => begin + i),
  );

/** The same as `decodeBatch(buildBatch(batch))` for valid specs, but that failures have no message. */
export function referenceBatch(batch) {
  return batch.launches.map((launch) => referenceLaunch(batch, launch));
}

function referenceLaunch(
  { frameworkId, naming, reservationLabels = [], specs },
  { offers: encoded, agentPorts, refuseSeconds, groups },
) {
  const offers = encoded.map(offerJson);
  const agent = { agentId: offers[0].agent_id.value, hostname: offers[0].hostname };
  let pool = { stocks: stocksOf(offers, reservationLabels), usedPorts: [] };
  const task_infos = [];
  const ports = [];
  const failures = [];
  groups.forEach((group, groupIndex) => {
    const { job, spec } = specs[group.spec];
    const wanted = groups.slice(groupIndex).flatMap((later) => specs[later.spec].spec.ports?.map((p) => p.port) ?? []);
    group.instances.forEach((instance, index) => {
      const attempt = structuredClone(pool);
      const taken = take(attempt, spec, agentPorts, wanted);
      if (taken.code) return failures.push({ task: task_infos.length + failures.length, code: taken.code });
      pool = attempt;
      const taskId = `${job}-${instance}-${group.firstRun + index}`;
      const task = referenceTask({ spec, job, instance, taskId, naming, ports: taken.ports, ...agent });
      task_infos.push({ ...task, resources: taken.resources });
      ports.push(...taken.ports);
    });
  });
  const call = v1.scheduler.Call.fromObject({
    framework_id: { value: frameworkId },
    type: 'ACCEPT',
    accept: {
      offer_ids: offers.map(({ id }) => id),
      operations: [{ type: 'LAUNCH', launch: { task_infos } }],
      filters: { refuse_seconds: refuseSeconds },
    },
  });
  const bytes = v1.scheduler.Call.encode(call).finish();
  return { call: task_infos.length > 0 ? callJson(bytes) : undefined, ports, failures };
}

function stocksOf(offers, listed) {
  const stocks = [];
  for (const resource of offers.flatMap((offer) => offer.resources ?? [])) {
    const { scalar, ranges, ...kind } = resource;
    if (kind.disk?.persistence || kind.disk?.source || kind.shared || kind.provider_id) continue;
    if (kind.revocable && kind.name !== 'cpus') continue;
    const labels = (kind.reservations ?? [kind.reservation]).flatMap((level) => level?.labels?.labels ?? []);
    if (labels.length > 0 && !labels.some(({ key }) => listed.includes(key))) continue;
    let stock = stocks.find((other) => encodeKind(other.kind).equals(encodeKind(kind)));
    if (!stock) stocks.push((stock = { kind, milli: 0, ports: [] }));
    if (scalar) stock.milli += milli(scalar.value);
    if (ranges && kind.name === 'ports') stock.ports = [...stock.ports, ...portsIn(resource)].sort((a, b) => a - b);
  }
  return stocks.sort((a, b) => depthOf(b.kind) - depthOf(a.kind) || encodeKind(a.kind).compare(encodeKind(b.kind)));
}

function take({ stocks, usedPorts }, spec, agentPorts, wantedPorts) {
  const resources = [];
  const isRevocable = (name) => Boolean(spec.revocable) && name === 'cpus';
  const needs = Object.entries(spec.resources).sort(([a], [b]) => isRevocable(b) - isRevocable(a));
  for (const [name, value] of needs) {
    let missing = milli(value);
    for (const stock of stocks) {
      const share = Math.min(missing, stock.milli);
      if (share === 0 || stock.kind.name !== name || Boolean(stock.kind.revocable) !== isRevocable(name)) continue;
      resources.push({ ...stock.kind, scalar: { value: share / 1000 } });
      stock.milli -= share;
      missing -= share;
    }
    if (missing > 0) return { code: isRevocable(name) ? 'not-enough-revocable-resources' : 'not-enough-resources' };
  }

  const free = stocks.flatMap((stock) => stock.ports);
  const isOutside = (port) => !agentPorts.some(([begin, end]) => begin <= port && port <= end);
  const isMappedByDocker = spec.container?.type === 'docker' && ['bridge', 'user'].includes(spec.container.network);
  const isAvailable = (port) =>
    free.includes(port) || (!isMappedByDocker && isOutside(port) && !usedPorts.includes(port));
  if (spec.ports?.some(({ port }) => port && !isAvailable(port))) return { code: 'port-not-offered' };
  const spare = free.filter((port) => !wantedPorts.includes(port));
  const ports = (spec.ports ?? []).map(({ port }) => port || spare.shift());
  if (ports.includes(undefined)) return { code: 'not-enough-resources' };
  usedPorts.push(...ports);
  for (const stock of stocks) {
    const claimed = stock.ports.filter((port) => ports.includes(port));
    stock.ports = stock.ports.filter((port) => !ports.includes(port));
    if (claimed.length > 0) resources.push({ ...stock.kind, ranges: { range: asRanges(claimed) } });
  }
  return { resources, ports };
}

function asRanges(sorted) {
  const begins = sorted.filter((port) => !sorted.includes(port - 1));
  const ends = sorted.filter((port) => !sorted.includes(port + 1));
  return begins.map((begin, index) => ({ begin, end: ends[index] }));
}
