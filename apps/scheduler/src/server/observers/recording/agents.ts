import type { AgentView, Notice, Views } from '@paceline/planner';
import type { TraceEvent } from '@paceline/trace';

/** Agents get small numbers in place of their ids, which would be most of a trace's bytes. */
export class AgentRecorder {
  readonly #emit: (event: TraceEvent) => void;
  readonly #present = new Map<string, { readonly agent: number; readonly description: string }>();
  #nextAgent = 0;

  constructor(emit: (event: TraceEvent) => void) {
    this.#emit = emit;
  }

  snapshot(views: Views, ms: number): void {
    for (const view of views.agents({ limit: Infinity }).items) this.#describe(view, ms);
  }

  noteNotices(notices: readonly Notice[], views: Views | undefined, ms: number): void {
    const offers = { agents: [] as number[], cpus: [] as number[], mem: [] as number[] };
    const rescinded: number[] = [];
    const left: number[] = [];
    for (const notice of notices) {
      if (notice.type !== 'host') continue;
      const view = notice.cause === 'changed' ? views?.agent(notice.agentId) : undefined;
      if (view) this.#describe(view, ms);
      const agent = this.#present.get(notice.agentId)?.agent;
      if (agent === undefined) continue;
      if (notice.cause === 'offer') {
        const { scalarsMilli } = notice.available;
        offers.agents.push(agent);
        offers.cpus.push((scalarsMilli.get('cpus') ?? 0) / 1000);
        offers.mem.push((scalarsMilli.get('mem') ?? 0) / 1000);
      } else if (notice.cause === 'rescind') {
        rescinded.push(agent);
      } else if (notice.cause === 'left') {
        this.#present.delete(notice.agentId);
        left.push(agent);
      }
    }
    if (offers.agents.length > 0) this.#emit({ ms, type: 'offers', ...offers });
    if (rescinded.length > 0) this.#emit({ ms, type: 'rescinds', agents: rescinded });
    for (const agent of left) this.#emit({ ms, type: 'agent-left', agent });
  }

  #describe({ agentId, mode, hostname, attributes, capacity }: AgentView, ms: number): void {
    if (mode === 'gone' || mode === 'unknown') return;
    const { scalars, revocableCpus, ports } = capacity;
    const resources = revocableCpus > 0 ? { ...scalars, cpus: (scalars.cpus ?? 0) + revocableCpus } : scalars;
    const fields = { hostname, resources, ports, attributes };
    const description = JSON.stringify(fields);
    const known = this.#present.get(agentId);
    if (known?.description === description) return;
    const agent = known?.agent ?? this.#nextAgent++;
    this.#present.set(agentId, { agent, description });
    this.#emit({ ms, type: 'agent', agent, ...fields });
  }
}
