import { mergeRanges, rangesContain, searchRanges, type Range, type ResourcePart } from '@paceline/core';
import { tags } from '@paceline/mesos/wire';
import type { PortRotation } from './batch-types.js';
import { TaskBuildError } from './errors.js';
import type { Need } from './fit.js';
import { isInPart, sameKind, spentBefore, type ResourceKind } from './resource-kind.js';
import type { PortSpec } from './task-spec.js';
import type { Writer } from './wire/writer.js';

const { Resource, TaskInfo, Value } = tags;

interface Stock {
  readonly kind: ResourceKind;
  free: Range[];
}

/** What is left of the offered ports, by reservation. */
export class PortPool {
  /** Set if ports are picked in turn. */
  nextPort: number | undefined = undefined;
  /** In the order of spending. */
  readonly #stocks: Stock[] = [];
  #agentPorts: readonly Range[];
  /** Also holds static ports that were passed through unclaimed. */
  readonly #taken: number[] = [];
  /** Static ports that are never picked, with how many times each was set aside. */
  #setAside: Map<number, number> | undefined;
  #namedPorts: readonly Range[] | undefined;
  #recentPorts: ReadonlySet<number> | undefined;

  constructor(agentPorts: readonly Range[]) {
    this.#agentPorts = agentPorts;
  }

  /** Keeps `ranges`, and changes it. */
  add(kind: ResourceKind, ranges: Range[]): void {
    const stocks = this.#stocks;
    const same = stocks.find((stock) => sameKind(kind, stock.kind));
    const free = mergeRanges(same ? same.free.concat(ranges) : ranges) as Range[];
    if (same) same.free = free;
    else if (stocks.push({ kind, free }) > 1) stocks.sort((a, b) => (spentBefore(a.kind, b.kind) ? -1 : 1));
  }

  /** For ports that are offered but reserved for others, so that none passes through as a static port. */
  withhold(ranges: readonly Range[]): void {
    this.#agentPorts = mergeRanges(this.#agentPorts.concat(ranges));
  }

  /** Keeps ports from being picked, for tasks that are still to be built. A `change` of -1 undoes that. */
  setAside(ports: readonly number[], change: 1 | -1 = 1): void {
    for (const port of ports) {
      this.#setAside ??= new Map();
      this.#setAside.set(port, (this.#setAside.get(port) ?? 0) + change);
    }
  }

  setRules(namedPorts: readonly Range[] | undefined, rotation: PortRotation | undefined): void {
    this.#namedPorts = namedPorts?.length ? namedPorts : undefined;
    this.nextPort = rotation?.nextPort;
    this.#recentPorts = rotation?.recentPorts.length ? new Set(rotation.recentPorts) : undefined;
  }

  /** Finds a host port for each spec, or throws, and takes nothing. `given` has the caller's choices by index. */
  choose(specs: readonly PortSpec[], need: Need, given?: readonly (number | undefined)[]): number[] {
    const ports: number[] = [];
    for (let index = 0; index < specs.length; index++) {
      const staticPort = (specs[index] as PortSpec).port;
      const port = staticPort || given?.[index] || 0;
      const mayPassThrough = port === staticPort && !need.staticPortsMustBeOffered;
      if (port !== 0 && (ports.includes(port) || !this.isFree(port, mayPassThrough, need.part))) {
        throw new TaskBuildError('port-not-offered', `Port ${port} is not in the offers, or is already taken.`);
      }
      ports.push(port);
    }
    if (!this.#pickMissing(ports, this.#stocksIn(need.part))) {
      throw new TaskBuildError('not-enough-resources', 'The offers have too few ports left for the task.');
    }
    return ports;
  }

  /** Takes what `choose` gave, and writes it as a task's resources: one entry for each reservation. */
  take(ports: readonly number[], out: Writer): void {
    for (const port of ports) this.#taken.push(port);
    for (const { kind, free } of this.#stocks) {
      const claimed: Range[] = [];
      for (const port of ports) if (removePort(free, port)) claimed.push([port, port]);
      if (claimed.length > 0) writePorts(out, kind, mergeRanges(claimed));
    }
  }

  totals(part?: ResourcePart): readonly Range[] {
    return mergeRanges(this.#stocksIn(part).flatMap(({ free }) => free));
  }

  /** The ports that are set aside, and so serve only as static ones. */
  unpickable(): readonly Range[] {
    return mergeRanges(
      [...(this.#setAside ?? [])].flatMap(([port, times]): Range[] => (times > 0 ? [[port, port]] : [])),
    );
  }

  isFree(port: number, mayPassThrough: boolean, part?: ResourcePart): boolean {
    const stock = this.#stocks.find(({ free }) => rangesContain(free, port));
    if (stock) return isInPart(stock.kind, part);
    // Mesos does not allocate ports outside the agent's range, so a static one there needs no offer.
    return mayPassThrough && !rangesContain(this.#agentPorts, port) && !this.#taken.includes(port);
  }

  #stocksIn(part: ResourcePart | undefined): readonly Stock[] {
    return part ? this.#stocks.filter(({ kind }) => isInPart(kind, part)) : this.#stocks;
  }

  /** Replaces each 0 with a free port. False if they run out. */
  #pickMissing(ports: number[], stocks: readonly Stock[]): boolean {
    for (let missing = ports.indexOf(0); missing >= 0; missing = ports.indexOf(0, missing)) {
      const port =
        this.nextPort === undefined ? this.#lowest(ports, stocks) : this.#inTurn(this.nextPort, ports, stocks);
      if (port === undefined) return false;
      ports[missing] = port;
    }
    return true;
  }

  #lowest(picked: readonly number[], stocks: readonly Stock[]): number | undefined {
    for (const { free } of stocks) {
      const port = this.#firstIn(free, 0, picked);
      if (port < Infinity) return port;
    }
    return undefined;
  }

  /** It goes by number across reservations, or a small reservation would be used again and again. */
  #inTurn(nextPort: number, picked: readonly number[], stocks: readonly Stock[]): number | undefined {
    let port = Infinity;
    for (const { free } of stocks) port = Math.min(port, this.#firstIn(free, nextPort, picked));
    if (port < Infinity) {
      this.nextPort = port + 1;
      return port;
    }
    if (nextPort > 0) return this.#inTurn(0, picked, stocks);
    const isFree = (one: number): boolean => stocks.some(({ free }) => rangesContain(free, one));
    return [...(this.#recentPorts ?? [])].find((one) => isFree(one) && this.#mayPick(one, picked));
  }

  /** The first from `from` upwards that may be picked and is not recent, or Infinity. */
  #firstIn(free: readonly Range[], from: number, picked: readonly number[]): number {
    for (let at = searchRanges(free, from); at < free.length; at++) {
      const range = free[at] as Range;
      for (let port = Math.max(range[0], from, 1); port <= range[1]; port++) {
        if (this.#mayPick(port, picked) && !this.#recentPorts?.has(port)) return port;
      }
    }
    return Infinity;
  }

  #mayPick(port: number, picked: readonly number[]): boolean {
    if (this.#setAside?.get(port) || picked.includes(port)) return false;
    return !this.#namedPorts || !rangesContain(this.#namedPorts, port);
  }
}

/** False if the port is not among the ranges. */
function removePort(ranges: Range[], port: number): boolean {
  const index = searchRanges(ranges, port);
  const range = ranges[index];
  if (!range || range[0] > port) return false;
  const begin = range[0];
  const end = range[1];
  if (begin === end) ranges.splice(index, 1);
  else if (port === begin) ranges[index] = [port + 1, end];
  else if (port === end) ranges[index] = [begin, port - 1];
  else ranges.splice(index, 1, [begin, port - 1], [port + 1, end]);
  return true;
}

function writePorts(out: Writer, kind: ResourceKind, ranges: readonly Range[]): void {
  const resource = out.open(TaskInfo.resources);
  out.raw(kind.bytes);
  const list = out.open(Resource.ranges);
  for (const range of ranges) {
    const entry = out.open(Value.Ranges.range);
    out.uint32(Value.Range.begin).uint64(range[0]);
    out.uint32(Value.Range.end).uint64(range[1]);
    out.close(entry);
  }
  out.close(list);
  out.close(resource);
}
