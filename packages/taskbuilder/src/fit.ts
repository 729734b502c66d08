import {
  countInRanges,
  mergeRanges,
  partOf,
  rangesContain,
  RESOURCE_PARTS,
  searchRanges,
  toMilli,
  type Range,
  type ResourcePart,
  type ResourceTotals,
} from '@paceline/core';
import { mapsPorts } from './network.js';
import { asOneTask } from './pod.js';
import type { TaskSpec } from './task-spec.js';

/** A spec's resources in the form that is quickest to match. Scalars are in thousandths, and never 0. */
export interface Need {
  readonly scalarsMilli: readonly { readonly name: string; readonly milli: number }[];
  readonly revocableCpusMilli: number;
  readonly dynamicPorts: number;
  readonly staticPorts: readonly number[];
  /** Mesos lets Docker map only ports that are among the task's resources, so none can be passed through. */
  readonly staticPortsMustBeOffered?: boolean;
  /** Set if all of it must come from this part of the resources. */
  readonly part?: ResourcePart | undefined;
}

/** `resource` is a scalar's name, `revocable cpus`, `ports`, or `port N` for a static one. In whole units. */
export interface Shortage {
  readonly resource: string;
  readonly needed: number;
  readonly available: number;
  /** Set if the amounts are those of the part that the task keeps to. */
  readonly part?: ResourcePart;
}

/** A pod's need is that of its members and its executor together. */
export function needOf(task: TaskSpec): Need {
  const spec = asOneTask(task);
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
    part: spec.reservations,
  };
}

/** What a task still takes from a `Room` when its own reservation holds these scalars. */
export function needBeyond(need: Need, ownMilli: ReadonlyMap<string, number>): Need {
  const lacks = need.scalarsMilli.map(({ name, milli }) => ({ name, milli: milli - (ownMilli.get(name) ?? 0) }));
  return { ...need, scalarsMilli: lacks.filter(({ milli }) => milli > 0) };
}

/** What is known of an agent beyond its offers. Only ports depend on it. */
export interface PortContext {
  /** Every port of the agent, offered or not. */
  readonly agentPorts: readonly Range[];
  /** Static ports that the framework's tasks already use there. */
  readonly staticPortsInUse: { has(port: number): boolean };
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

/**
 * Counts how many tasks fit some resources, without building any. For what a builder has left, use its `room()`.
 *
 * A task that keeps to a part is taken from that part and from the whole. Any other is taken from the whole alone,
 * since a launch gives it what the first kind leave.
 */
export class Room {
  readonly #offered: ResourceTotals;
  readonly #context: PortContext;
  /** Created on the first `take`, since most rooms are only looked at. */
  #scalarsLeftMilli: Map<string, number> | undefined;
  #staticPortsTaken: Set<number> | undefined;
  #revocableCpusMilli: number;
  #portCount: number;
  /** Each is created when a task that keeps to it first asks. */
  #parts: Map<ResourcePart, Room> | undefined;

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
    copy.#parts = this.#parts && new Map([...this.#parts].map(([part, room]) => [part, room.copy()]));
    return copy;
  }

  get revocableCpusMilli(): number {
    return this.#revocableCpusMilli;
  }

  scalarMilli(name: string, part?: ResourcePart): number {
    const milli = (this.#scalarsLeftMilli ?? this.#offered.scalarsMilli).get(name) ?? 0;
    return part ? Math.min(milli, this.#roomOf(part).scalarMilli(name)) : milli;
  }

  countFits(need: Need): number {
    const count = this.#countFits(need);
    return need.part && count > 0 ? Math.min(count, this.#roomOf(need.part).#countFits(need)) : count;
  }

  /** `count` must not exceed what `countFits` gave. */
  take(need: Need, count: number): void {
    if (count === 0) return;
    this.#take(need, count);
    if (need.part) this.#roomOf(need.part).#take(need, count);
    else if (this.#offered.parts && need.staticPorts.length > 0) {
      // A static port is in one part, whichever the task would have liked.
      const ports = { scalarsMilli: [], revocableCpusMilli: 0, dynamicPorts: 0, staticPorts: need.staticPorts };
      for (const part of RESOURCE_PARTS) this.#roomOf(part).#take(ports, count);
    }
  }

  /** Why one more task does not fit; empty when it does. */
  shortages(need: Need): Shortage[] {
    const inAll = this.#shortages(need);
    const { part } = need;
    if (!part) return inAll;
    const inPart = this.#roomOf(part)
      .#shortages(need)
      .filter(
        (one) => !inAll.some(({ resource, available }) => resource === one.resource && available <= one.available),
      );
    const others = inAll.filter(({ resource }) => !inPart.some((one) => one.resource === resource));
    return [...inPart.map((shortage) => ({ ...shortage, part })), ...others];
  }

  #roomOf(part: ResourcePart): Room {
    let room = this.#parts?.get(part);
    if (room) return room;
    // A static port in the other part is the agent's, so it must not pass through.
    const { ports } = partOf(this.#offered, part === 'reserved' ? 'unreserved' : 'reserved');
    const agentPorts = mergeRanges(this.#context.agentPorts.concat(ports));
    room = new Room(partOf(this.#offered, part), { ...this.#context, agentPorts });
    (this.#parts ??= new Map()).set(part, room);
    return room;
  }

  #countFits(need: Need): number {
    let count = Infinity;
    for (const { name, milli } of need.scalarsMilli) count = Math.min(count, this.scalarMilli(name) / milli);
    if (need.revocableCpusMilli > 0) count = Math.min(count, this.#revocableCpusMilli / need.revocableCpusMilli);
    for (const port of need.staticPorts) count = Math.min(count, this.#isFree(port, need) ? 1 : 0);
    const ports = this.#offeredPortsFor(need);
    if (ports > 0) count = Math.min(count, this.#portCount / ports);
    return Math.floor(count);
  }

  #take(need: Need, count: number): void {
    const left = (this.#scalarsLeftMilli ??= new Map(this.#offered.scalarsMilli));
    for (const { name, milli } of need.scalarsMilli) left.set(name, this.scalarMilli(name) - milli * count);
    this.#revocableCpusMilli -= need.revocableCpusMilli * count;
    this.#portCount -= this.#offeredPortsFor(need) * count;
    for (const port of need.staticPorts) (this.#staticPortsTaken ??= new Set()).add(port);
  }

  #shortages(need: Need): Shortage[] {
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
    if (need.staticPortsMustBeOffered) return false;
    return !rangesContain(this.#context.agentPorts, staticPort) && !this.#context.staticPortsInUse.has(staticPort);
  }

  #offeredPortsFor(need: Need): number {
    let count = need.dynamicPorts;
    for (const port of need.staticPorts)
      if (rangesContain(this.#offered.ports, port) && !rangesContain(this.#context.namedPorts ?? [], port)) count++;
    return count;
  }
}
