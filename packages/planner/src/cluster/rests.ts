import type { FailedStart } from '@paceline/fleet';
import type { Context } from '../records/context.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';
import type { Offers } from './offers.js';

const FIRST_REST_MS = 30_000;
const LONGEST_REST_MS = 10 * 60_000;
/** An agent that fails no launch for this long after its last failure or rest starts afresh. */
const MEMORY_MS = 30 * 60_000;

/** How much a job's failed launch says against the agent, rather than against the job. */
const WEIGHTS = { 'started-elsewhere': 2, 'tried-nowhere-else': 1 };
const WEIGHT_TO_REST = 4;
const WEIGHT_TO_REST_AGAIN = 2;

export type Evidence = keyof typeof WEIGHTS;

/** An agent that has failed launches, and has started no task since. */
export interface Suspect {
  readonly agent: Agent;
  readonly weightsByJob: Map<string, number>;
  readonly pastRests: number;
  lastFailure: FailedStart;
}

interface Needs {
  readonly context: Context;
  readonly cluster: Cluster;
  readonly offers: Offers;
}

/** An agent that fails the launches of several jobs takes no tasks for a while, and for twice as long each time. */
export class Rests {
  readonly #needs: Needs;
  readonly #suspects = new Map<Agent, Suspect>();
  readonly #resting = new Set<Agent>();

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  get resting(): ReadonlySet<Agent> {
    return this.#resting;
  }

  /** One failure cannot tell a broken agent from a broken job. Hand the result to `accuse` once more is known. */
  noteFailedLaunch(agent: Agent, lastFailure: FailedStart): Suspect {
    const suspect = this.#suspects.get(agent) ?? { agent, weightsByJob: new Map(), pastRests: 0, lastFailure };
    suspect.lastFailure = lastFailure;
    this.#suspects.set(agent, suspect);
    return suspect;
  }

  noteStart(agent: Agent): void {
    if (this.#suspects.size === 0) return;
    this.#wake(agent);
    this.#suspects.delete(agent);
  }

  accuse(suspect: Suspect, job: string, evidence: Evidence): void {
    const { agent, weightsByJob, pastRests } = suspect;
    if (this.#suspects.get(agent) !== suspect || !agent.takesTasks) return;
    if (!this.#mayAnotherRest(evidence)) return;
    weightsByJob.set(job, Math.max(WEIGHTS[evidence], weightsByJob.get(job) ?? 0));
    const weight = [...weightsByJob.values()].reduce((sum, one) => sum + one);
    if (weight >= (pastRests === 0 ? WEIGHT_TO_REST : WEIGHT_TO_REST_AGAIN)) this.#rest(suspect);
  }

  review(): void {
    const { nowMs } = this.#needs.context;
    for (const [agent, { lastFailure }] of this.#suspects) {
      const isGone = agent.mode === 'gone';
      if (isGone || nowMs >= (agent.rest?.untilMs ?? 0)) this.#wake(agent);
      if (isGone || nowMs >= lastFailure.atMs + LONGEST_REST_MS + MEMORY_MS) this.#suspects.delete(agent);
    }
  }

  /** A mistake must not idle the cluster: half of it may rest, and only one agent for jobs that may be broken. */
  #mayAnotherRest(evidence: Evidence): boolean {
    const { agentCount } = this.#needs.cluster;
    const most = evidence === 'started-elsewhere' ? Math.ceil(agentCount / 2) : 1;
    return this.#resting.size < Math.min(most, agentCount - 1);
  }

  #rest({ agent, weightsByJob, pastRests, lastFailure }: Suspect): void {
    const { context, cluster } = this.#needs;
    const forMs = Math.min(LONGEST_REST_MS, FIRST_REST_MS * 2 ** pastRests);
    const jobs = [...weightsByJob.keys()];
    agent.rest = { untilMs: context.nowMs + forMs, jobs, lastFailure };
    this.#resting.add(agent);
    cluster.markChanged(agent);
    const { hostname } = agent.info;
    const cause = `${hostname} failed to launch tasks of ${jobs.join(', ')}, so it takes none for ${forMs / 1000} s.`;
    context.step.warn('agent-resting', `${cause} See \`paceline agents ${hostname}\`, and mend or drain the host.`);
  }

  /** What it failed before or during its rest does not count again. */
  #wake(agent: Agent): void {
    const suspect = this.#suspects.get(agent);
    if (!suspect || !this.#resting.delete(agent)) return;
    this.#suspects.set(agent, { ...suspect, weightsByJob: new Map(), pastRests: suspect.pastRests + 1 });
    agent.rest = undefined;
    this.#needs.cluster.markChanged(agent);
    this.#needs.offers.revive();
  }
}
