// Turns the options into agents with distinct names and, where tasks really run, disjoint ports.
import { FakeMasterError } from '../errors.js';
import type { AgentSpec, ClusterOptions } from '../options.js';
import { parseAttributes, parseResources } from '../resources/agent-syntax.js';
import { Pool, type Amount } from '../resources/pool.js';
import { countOf, difference, NO_RANGES, overlap, pairsOf, union, type Ranges } from '../resources/ranges.js';
import type { AgentConfig } from './agent.js';

const DEFAULT_RESOURCES = 'cpus:32;mem:131072;disk:327680;ports:[31000-32000]';
const EXECUTING_PORTS: Ranges = [31_000, 65_535];
const PORTS_PER_EXECUTING_AGENT = 250;
const MAX_AGENTS = { simulated: 100_000, executing: 100 };

/** An agent, but for the port of its own API. */
export interface AgentPlan extends Omit<AgentConfig, 'port'> {
  /** How many agents had its hostname before it. No two of them may have the same port. */
  readonly namesakes: number;
}

export class AgentPlanner {
  readonly #defaults: ClusterOptions;
  readonly #executes: boolean;
  readonly #pools = new Map<string, Pool>();
  readonly #countsByHostname = new Map<string, number>();
  #planned = 0;
  #takenPorts = NO_RANGES;

  constructor(defaults: ClusterOptions, executes: boolean) {
    this.#defaults = defaults;
    this.#executes = executes;
  }

  initial(): AgentPlan[] {
    const { agents = 1 } = this.#defaults;
    const count = typeof agents === 'number' ? agents : agents.length;
    const most = this.#executes ? MAX_AGENTS.executing : MAX_AGENTS.simulated;
    if (!Number.isInteger(count) || count < 0 || count > most) {
      throw new FakeMasterError('bad-option', `The number of agents must be a whole number from 0 to ${most}.`);
    }
    const specs = typeof agents === 'number' ? Array.from({ length: count }, (): AgentSpec => ({})) : agents;
    return specs.map((spec, index) => this.#plan(spec, index, count));
  }

  another(spec: AgentSpec): AgentPlan {
    return this.#plan(spec, 0, 0);
  }

  /** `count` is 0 for an agent that joins later. */
  #plan(spec: AgentSpec, index: number, count: number): AgentPlan {
    const defaults = this.#defaults;
    const text = spec.resources ?? defaults.resources ?? '';
    const resources = this.#pool(text, spec.revocable ?? defaults.revocable ?? '');
    const attributes = parseAttributes(spec.attributes ?? defaults.attributes ?? '');
    const number = this.#planned + 1;
    if (this.#executes) {
      const statesPorts = parseResources(text).some(({ name }) => name === 'ports');
      const inherits = spec.resources === undefined;
      if (!statesPorts || (inherits && count === 0)) this.#pickPorts(resources);
      else if (inherits) sharePorts(resources, index, count);
      this.#claimPorts(resources);
    }
    this.#planned = number;

    // Only Linux answers on every 127.x address without being set up for it.
    const hasOwnIp = this.#executes && process.platform === 'linux';
    const ip = hasOwnIp ? `127.0.${number >> 8}.${number & 255}` : '127.0.0.1';
    const named = defaults.hostname && (count === 1 ? defaults.hostname : `${defaults.hostname}-${number}`);
    const unnamed = count === 1 ? 'localhost' : hasOwnIp ? ip : `agent-${number}.localhost`;
    const region = spec.region ?? defaults.region;
    const zone = spec.zone ?? defaults.zone;
    const hostname = spec.hostname ?? named ?? unnamed;
    const namesakes = this.#countsByHostname.get(hostname) ?? 0;
    this.#countsByHostname.set(hostname, namesakes + 1);
    return {
      hostname,
      hostNumber: number,
      namesakes,
      ip,
      resources,
      attributes,
      region: region ?? (zone && 'local'),
      zone,
      hasOperationFeedback: spec.operationFeedback ?? defaults.operationFeedback ?? true,
    };
  }

  #pool(text: string, revocableText: string): Pool {
    const key = `${text}\0${revocableText}`;
    let pool = this.#pools.get(key);
    if (!pool) {
      const stated = parseResources(text);
      const missing = parseResources(DEFAULT_RESOURCES).filter(
        ({ name }) => !stated.some((each) => each.name === name),
      );
      const revocable = parseResources(revocableText).map((resource) => Object.assign(resource, { revocable: {} }));
      pool = Pool.of([...stated, ...missing, ...revocable]);
      this.#pools.set(key, pool);
    }
    return pool.copy();
  }

  #pickPorts(resources: Pool): void {
    let free = difference(EXECUTING_PORTS, this.#takenPorts);
    for (const amount of portsOf(resources)) {
      amount.ranges = slice(free, 0, PORTS_PER_EXECUTING_AGENT);
      free = difference(free, amount.ranges);
    }
  }

  #claimPorts(resources: Pool): void {
    const ports = portsOf(resources).reduce((all, { ranges }) => union(all, ranges), NO_RANGES);
    if (overlap(ports, this.#takenPorts)) {
      throw new FakeMasterError('bad-option', 'Agents that run commands share one machine. Give each its own ports.');
    }
    this.#takenPorts = union(this.#takenPorts, ports);
  }
}

function portsOf(resources: Pool): Amount[] {
  return resources.amounts.filter(({ kind }) => kind.name === 'ports');
}

function sharePorts(resources: Pool, index: number, count: number): void {
  for (const amount of portsOf(resources)) {
    const share = Math.floor(countOf(amount.ranges) / count);
    if (share === 0) {
      throw new FakeMasterError('bad-option', `${count} agents that run commands share the ports. Give a wider range.`);
    }
    amount.ranges = slice(amount.ranges, index * share, share);
  }
}

function slice(ranges: Ranges, skipped: number, count: number): Ranges {
  const part: number[] = [];
  let before = 0;
  for (const [begin, end] of pairsOf(ranges)) {
    const first = Math.max(begin, begin + skipped - before);
    const last = Math.min(end, begin + skipped + count - 1 - before);
    if (first <= last) part.push(first, last);
    before += end - begin + 1;
  }
  return part;
}
