import type { AgentSpec, FakeMaster } from '@paceline/fake-master';
import { messageOf } from '@paceline/mesos/errors';
import type { AgentEvent, TraceEvent } from '@paceline/trace';
import { BenchError } from '../errors.js';
import { shareOfCount, sharesOf } from './scaling.js';

/** The agents of a trace, on the fake master. */
export class Cluster {
  readonly #master: FakeMaster;
  readonly #described: ReadonlyMap<number, AgentEvent>;
  readonly #shares: readonly number[];
  readonly #copyIds = new Map<number, string[]>();

  constructor(master: FakeMaster, described: ReadonlyMap<number, AgentEvent>, scale: number) {
    this.#master = master;
    this.#described = described;
    this.#shares = sharesOf(scale);
  }

  /** Events that change no agent and no offer are passed over. */
  async apply(event: TraceEvent): Promise<void> {
    if (event.type === 'agent') await this.#add(event);
    else if (event.type === 'agent-left') {
      for (const id of this.#copyIds.get(event.agent) ?? []) this.#master.removeAgent(id);
      this.#copyIds.delete(event.agent);
    } else if (event.type === 'rescinds') {
      const ids = event.agents.flatMap((agent) => this.#copyIds.get(agent) ?? []);
      for (const id of ids) this.#master.faults.rescindOffers({ agent: id, count: 1 });
    }
  }

  async #add(event: AgentEvent): Promise<void> {
    if (this.#copyIds.has(event.agent)) return;
    const agent = this.#described.get(event.agent) ?? event;
    const ids: string[] = [];
    this.#copyIds.set(agent.agent, ids);
    try {
      for (const [copy, share] of this.#shares.entries()) {
        if (shareOfCount(1, share, agent.agent) > 0) ids.push((await this.#master.addAgent(specOf(agent, copy))).id);
      }
    } catch (error) {
      throw new BenchError(`Cannot replay the agent ${JSON.stringify(agent.hostname)}. ${messageOf(error)}`);
    }
  }
}

function specOf({ hostname, resources, ports, attributes }: AgentEvent, copy: number): AgentSpec {
  const { '@region': region, '@zone': zone, ...plain } = attributes;
  // What is left out would get the master's default.
  const scalars = Object.entries({ cpus: 0, mem: 0, disk: 0, ...resources });
  return {
    hostname: copy === 0 ? hostname : `${hostname}-copy${copy + 1}`,
    resources: JSON.stringify([
      ...scalars.map(([name, value]) => ({ name, type: 'SCALAR', scalar: { value } })),
      { name: 'ports', type: 'RANGES', ranges: { range: ports.map(([begin, end]) => ({ begin, end })) } },
    ]),
    attributes: Object.entries(plain)
      .filter(([, text]) => text.trim() !== '')
      .map(([name, text]) => `${name}:${text}`.replace(/[;\n]/g, '_'))
      .join(';'),
    region,
    zone,
  };
}
