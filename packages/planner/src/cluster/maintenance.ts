import { maintenanceWindow, type InverseOffer, type v1 } from '@paceline/mesos/codec';
import type { Context } from '../records/context.js';
import type { Agent } from './agent.js';
import type { Cluster } from './cluster.js';

/** An ACL can hide a machine from the schedule. Its window then stands until the master has been silent for this long. */
const UNLISTED_PATIENCE_MS = 10_000;
const INVERSE_OFFER_REFUSE_SECONDS = 3600;

const machineKey = (hostname: string | null | undefined, ip: string | null | undefined): string =>
  `${hostname?.toLowerCase() ?? ''} ${ip ?? ''}`;

/** Which agents are draining. For a Mesos window the master's schedule decides; offers only bring the news sooner. */
export class Maintenance {
  readonly #context: Context;
  readonly #cluster: Cluster;
  readonly #agentByInverseOfferId = new Map<string, Agent>();

  constructor(context: Context, cluster: Cluster) {
    this.#context = context;
    this.#cluster = cluster;
  }

  addInverseOffer({ id, agentId, window }: InverseOffer): void {
    const agent = agentId === undefined ? undefined : this.#cluster.agents.get(agentId);
    if (!agent) return;
    agent.windowHeardAtMs = this.#context.nowMs;
    this.#setInverseOffer(agent, id);
    this.#cluster.directory.noteMaintenance(agent.info.id, window);
    this.#cluster.markChanged(agent);
  }

  /** It says nothing of the window: Mesos rescinds at its offer timeout and at every post of the schedule, too. */
  rescindInverseOffer(offerId: string): void {
    const agent = this.#agentByInverseOfferId.get(offerId);
    if (!agent) return;
    this.#setInverseOffer(agent, undefined);
    if (!agent.isInSchedule) agent.windowHeardAtMs = this.#context.nowMs;
  }

  /** Call once a draining agent has none of our tasks. */
  acceptInverseOffer(agent: Agent): void {
    if (agent.inverseOfferId === undefined) return;
    const offerIds = [agent.inverseOfferId];
    const message = { type: 'accept-inverse-offers', offerIds, refuseSeconds: INVERSE_OFFER_REFUSE_SECONDS } as const;
    this.#context.step.calls.push({ message });
    this.#setInverseOffer(agent, undefined);
  }

  clearInverseOffers(): void {
    for (const agent of this.#agentByInverseOfferId.values()) this.#setInverseOffer(agent, undefined);
  }

  /** As in Mesos, an agent is on a machine only if both the hostname and the address match. */
  applySchedule(schedule: v1.maintenance.Schedule.$Properties, askedAtMs: number): void {
    const { agents, pool, directory } = this.#cluster;
    const windows = new Map(
      (schedule.windows ?? []).flatMap(({ machine_ids, unavailability }) =>
        (machine_ids ?? []).map(
          ({ hostname, ip }) => [machineKey(hostname, ip), maintenanceWindow(unavailability)] as const,
        ),
      ),
    );
    for (const agent of agents.values()) {
      const { id, hostname, ip, maintenance } = agent.info;
      const window = windows.size > 0 ? windows.get(machineKey(hostname, ip)) : undefined;
      if (!window && !maintenance) continue;
      // A change of the schedule rescinds these, so while we hold one, what it said is true.
      if (!window && (agent.inverseOfferId !== undefined || pool.offersOn(id).length > 0)) continue;
      const patienceMs = window || agent.isInSchedule ? 0 : UNLISTED_PATIENCE_MS;
      if (askedAtMs < agent.windowHeardAtMs + patienceMs) continue;
      agent.isInSchedule = window !== undefined;
      directory.noteMaintenance(id, window);
    }
  }

  /** Returns whether the agent has begun or ceased to drain. */
  updateDraining(agent: Agent): boolean {
    const wasDraining = agent.isDraining;
    agent.isInWindow = this.#watchWindow(agent);
    agent.isDraining = agent.isInWindow || agent.host?.mode === 'draining';
    agent.drainingSinceMs = agent.isDraining ? (agent.drainingSinceMs ?? this.#context.nowMs) : undefined;
    return agent.isDraining !== wasDraining;
  }

  /** Returns whether the window is near or open, and sets a timer for when that changes. */
  #watchWindow({ info: { id, maintenance } }: Agent): boolean {
    const { nowMs, settings, timers } = this.#context;
    const fromMs = (maintenance?.startMs ?? Infinity) - settings.maintenanceLeadMs;
    const untilMs = maintenance?.endMs ?? Infinity;
    const changesAtMs = nowMs < fromMs ? fromMs : untilMs;
    timers.set({ kind: 'maintenance-window', agentId: id }, nowMs < changesAtMs ? changesAtMs : Infinity);
    return fromMs <= nowMs && nowMs < untilMs;
  }

  #setInverseOffer(agent: Agent, offerId: string | undefined): void {
    if (agent.inverseOfferId !== undefined) this.#agentByInverseOfferId.delete(agent.inverseOfferId);
    agent.inverseOfferId = offerId;
    if (offerId !== undefined) this.#agentByInverseOfferId.set(offerId, agent);
  }
}
