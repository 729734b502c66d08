import type { Context } from '../records/context.js';
import type { HostRecord } from '../records/stored.js';
import type { Agent } from './agent.js';
import { pulledBack } from './drains.js';

function hasAttributes(host: HostRecord, attributes: Agent['info']['attributes']): boolean {
  for (const [name, text] of attributes) if (host.attributes[name] !== text) return false;
  return true;
}

/** The machines that agents run on. A host outlives its agents, and so does its mode. */
export class Hosts {
  readonly #context: Context;
  readonly #records: Map<string, HostRecord>;
  readonly #draining = new Map<string, HostRecord>();
  /** Those that an operator has drained, by name. */
  readonly draining: ReadonlyMap<string, HostRecord> = this.#draining;
  readonly #agents = new Map<string, Set<Agent>>();
  readonly #absentSinceMs = new Map<string, number>();

  constructor(context: Context, stored: readonly HostRecord[]) {
    this.#context = context;
    this.#records = new Map(stored.map((host) => [host.hostname, host]));
    for (const host of stored) {
      if (host.mode !== 'draining') continue;
      this.#draining.set(host.hostname, host);
      const drain = host.drain && pulledBack(host.drain, context.nowMs);
      if (drain !== host.drain) this.save({ ...host, drain });
    }
  }

  get(hostname: string): HostRecord | undefined {
    return this.#records.get(hostname);
  }

  agentsOn(hostname: string): Agent[] {
    return [...(this.#agents.get(hostname) ?? [])];
  }

  save(record: HostRecord): void {
    this.#records.set(record.hostname, record);
    if (record.mode === 'draining') this.#draining.set(record.hostname, record);
    else this.#draining.delete(record.hostname);
    this.#context.step.writes.push({ type: 'host', record });
  }

  move(agent: Agent, from: string | undefined, to: string | undefined): void {
    agent.onSameHost.delete(agent);
    if (from !== undefined && agent.onSameHost.size === 0) this.#agents.delete(from);
    if (to === undefined) return;
    agent.onSameHost = (this.#agents.get(to) ?? new Set<Agent>()).add(agent);
    this.#agents.set(to, agent.onSameHost);
  }

  /** Stores what the agent tells of its host, if that is news. */
  learnFrom({ info: { id, hostname, port, attributes }, onSameHost }: Agent): void {
    const host = this.#records.get(hostname);
    if (host && host.agentPorts?.[id] === port && hasAttributes(host, attributes)) return;
    const agentPorts = [...onSameHost].flatMap(({ info }) => {
      const known = info.port ?? host?.agentPorts?.[info.id];
      return known === undefined ? [] : [[info.id, known] as const];
    });
    this.save({
      hostname,
      mode: host?.mode ?? 'up',
      drain: host?.drain,
      attributes: Object.fromEntries([...Object.entries(host?.attributes ?? {}), ...attributes]),
      agentPorts: Object.fromEntries(agentPorts),
    });
  }

  /** A draining host is kept, so that an agent which starts there later takes no tasks. */
  forgetAbsent(): void {
    const { nowMs, settings, step } = this.#context;
    for (const { hostname, mode } of this.#records.values()) {
      const sinceMs = this.#absentSinceMs.get(hostname) ?? nowMs;
      this.#absentSinceMs.delete(hostname);
      if (this.#agents.has(hostname) || mode === 'draining') continue;
      if (nowMs < sinceMs + settings.historyMaxAgeMs) {
        this.#absentSinceMs.set(hostname, sinceMs);
      } else {
        this.#records.delete(hostname);
        step.writes.push({ type: 'remove-host', hostname });
      }
    }
  }
}
