import { countInRanges, rangesContain, searchRanges, toMilli, type Range, type ResourceTotals } from '@paceline/core';
import { mapsPorts } from './network.js';
import type { TaskSpec } from './task-spec.js';

/** A spec's resources in the form that is quickest to match. Scalars are in thousandths, and never 0. */
export interface Need {
  readonly scalarsMilli: readonly { readonly name: string; readonly milli: number }[];
  readonly revocableCpusMilli: number;
  readonly dynamicPorts: number;
  readonly staticPorts: readonly number[];
  /** Mesos lets Docker map only ports that are among the task's resources, so none can be passed through. */
  readonly staticPortsMustBeOffered?: boolean;
}

/** `resource` is a scalar's name, `revocable cpus`, `ports`, or `port N` for a static one. In whole units. */
export interface Shortage {
  readonly resource: string;
  readonly needed: number;
  readonly available: number;
}

export function needOf(spec: TaskSpec): Need {
  const scalars = Object.entries(spec.resources).map(([name, value]) => ({ name, milli: toMilli(value) }));
  const revocable = spec.revocable ? scalars.find(({ name }) => name === 'cpus') : undefined;
  const ports = spec.ports ?? [];
  const staticPorts = ports.flatMap(({ port }) => (port ? [port] : []));
  return {
    scalarsMilli: scalars.filter((scalar) => scalar.milli > 0 && scalar !== revocable),
    revocableCpusMilli: revocable?.milli ?? 0,
    dynamicPorts: ports.length - staticPorts.length,
    staticPorts,
    staticPortsMustBeOffered: (spec.container?.type === 'docker' && mapsPorts(spec.container)) || undefined,
  };
}

/** What is known of an agent beyond its offers. Only ports depend on it. */
export interface PortContext {
  /** Every port of the agent, offered or not. */
  readonly agentPorts: readonly Range[];
  /** Static ports that the framework's tasks already use there. */
  readonly staticPortsInUse: { has(port: number): boolean };
  /** A static port among these counts as on offer, although it is left out of the room's resources. */
  readonly portsSetAside?: readonly Range[];
  /** They serve only as static ports, as in a batch's `namedPorts`. */
  readonly namedPorts?: readonly Range[] | undefined;
}

const NO_CONTEXT: PortContext = { agentPorts: [], staticPortsInUse: new Set() };

function countInBoth(ranges: readonly Range[], others: readonly Range[]): number {
  let count = 0;
  for (const [begin, end] of ranges) {
    for (let at = searchRanges(others, begin), other; (other = others[at]) && other[0] <= end; at++)
      count += Math.min(end, other[1]) - Math.max(begin, other[0]) + 1;
  }
  return count;
}

/** Counts how many tasks fit some resources, without building any. For what a builder has left, use its `room()`. */
export class Room {
  readonly #offered: ResourceTotals;
  readonly #context: PortContext;
  /** Created on the first `take`, since most rooms are only looked at. */
  #scalarsLeftMilli: Map<string, number> | undefined;
  #staticPortsTaken: Set<number> | undefined;
  #revocableCpusMilli: number;
  #portCount: number;

  constructor(offered: ResourceTotals, context: PortContext = NO_CONTEXT) {
    this.#offered = offered;
    this.#context = context;
    this.#revocableCpusMilli = offered.revocableCpusMilli;
    this.#portCount = countInRanges(offered.ports);
    if (context.namedPorts?.length) this.#portCount -= countInBoth(offered.ports, context.namedPorts);
  }

  /** Taking from the copy leaves this room as it is. */
  copy(): Room {
    const copy = new Room(this.#offered, this.#context);
    copy.#scalarsLeftMilli = this.#scalarsLeftMilli && new Map(this.#scalarsLeftMilli);
    copy.#staticPortsTaken = this.#staticPortsTaken && new Set(this.#staticPortsTaken);
    copy.#revocableCpusMilli = this.#revocableCpusMilli;
    copy.#portCount = this.#portCount;
    return copy;
  }

  get revocableCpusMilli(): number {
    return this.#revocableCpusMilli;
  }

  scalarMilli(name: string): number {
    return (this.#scalarsLeftMilli ?? this.#offered.scalarsMilli).get(name) ?? 0;
  }

  countFits(need: Need): number {
    let count = Infinity;
    for (const { name, milli } of need.scalarsMilli) count = Math.min(count, this.scalarMilli(name) / milli);
    if (need.revocableCpusMilli > 0) count = Math.min(count, this.#revocableCpusMilli / need.revocableCpusMilli);
    for (const port of need.staticPorts) count = Math.min(count, this.#isFree(port, need) ? 1 : 0);
    const ports = this.#offeredPortsFor(need);
    if (ports > 0) count = Math.min(count, this.#portCount / ports);
    return Math.floor(count);
  }

  /** `count` must not exceed what `countFits` gave. */
  take(need: Need, count: number): void {
    if (count === 0) return;
    const left = (this.#scalarsLeftMilli ??= new Map(this.#offered.scalarsMilli));
    for (const { name, milli } of need.scalarsMilli) left.set(name, this.scalarMilli(name) - milli * count);
    this.#revocableCpusMilli -= need.revocableCpusMilli * count;
    this.#portCount -= this.#offeredPortsFor(need) * count;
    for (const port of need.staticPorts) (this.#staticPortsTaken ??= new Set()).add(port);
  }

  /** Why one more task does not fit; empty when it does. */
  shortages(need: Need): Shortage[] {
    return [
      ...need.scalarsMilli.map(({ name, milli }) => ({
        resource: name,
        needed: milli / 1000,
        available: this.scalarMilli(name) / 1000,
      })),
      {
        resource: 'revocable cpus',
        needed: need.revocableCpusMilli / 1000,
        available: this.#revocableCpusMilli / 1000,
      },
      ...need.staticPorts.map((port) => ({
        resource: `port ${port}`,
        needed: 1,
        available: Number(this.#isFree(port, need)),
      })),
      { resource: 'ports', needed: this.#offeredPortsFor(need), available: this.#portCount },
    ].filter(({ needed, available }) => available < needed);
  }

  #isFree(staticPort: number, need: Need): boolean {
    if (this.#staticPortsTaken?.has(staticPort)) return false;
    if (rangesContain(this.#offered.ports, staticPort)) return true;
    if (need.staticPortsMustBeOffered && !rangesContain(this.#context.portsSetAside ?? [], staticPort)) return false;
    return !rangesContain(this.#context.agentPorts, staticPort) && !this.#context.staticPortsInUse.has(staticPort);
  }

  #offeredPortsFor(need: Need): number {
    let count = need.dynamicPorts;
    for (const port of need.staticPorts)
      if (rangesContain(this.#offered.ports, port) && !rangesContain(this.#context.namedPorts ?? [], port)) count++;
    return count;
  }
}
