// Mesos' maintenance windows. The master's schedule decides; offers and inverse offers only bring the news sooner.
import { maintenanceWindow, type InverseOffer, type v1 } from '@paceline/mesos/codec';
import type { State } from './state.js';

/** An ACL can hide a machine from the schedule. Its window then stands until the master has been silent for this long. */
const UNLISTED_PATIENCE_MS = 10_000;

export function addInverseOffer({ cluster, nowMs }: State, { id, agentId, window }: InverseOffer): void {
  const node = agentId === undefined ? undefined : cluster.nodes.get(agentId);
  if (!node) return;
  node.windowHeardAtMs = nowMs;
  cluster.setInverseOffer(node, id);
  cluster.agents.noteMaintenance(node.agent.id, window);
  cluster.changed.add(node);
}

/** It says nothing of the window: Mesos rescinds at its offer timeout and at every post of the schedule, too. */
export function rescindInverseOffer({ cluster, nowMs }: State, offerId: string): void {
  const node = cluster.nodeByInverseOfferId.get(offerId);
  if (!node) return;
  cluster.setInverseOffer(node, undefined);
  if (!node.isInSchedule) node.windowHeardAtMs = nowMs;
}

const machineKey = (hostname: string | null | undefined, ip: string | null | undefined): string =>
  `${hostname?.toLowerCase() ?? ''} ${ip ?? ''}`;

/** As in Mesos, an agent is on a machine only if both the hostname and the address match. */
export function applySchedule(
  { cluster }: State,
  schedule: v1.maintenance.Schedule.$Properties,
  askedAtMs: number,
): void {
  const windows = new Map(
    (schedule.windows ?? []).flatMap(({ machine_ids, unavailability }) =>
      (machine_ids ?? []).map(
        ({ hostname, ip }) => [machineKey(hostname, ip), maintenanceWindow(unavailability)] as const,
      ),
    ),
  );
  for (const node of cluster.nodes.values()) {
    const { id, hostname, ip, maintenance } = node.agent;
    const window = windows.size > 0 ? windows.get(machineKey(hostname, ip)) : undefined;
    if (!window && !maintenance) continue;
    // A change of the schedule rescinds these, so while we hold one, what it said is true.
    if (!window && (node.inverseOfferId !== undefined || cluster.offers.offersOn(id).length > 0)) continue;
    const patienceMs = window || node.isInSchedule ? 0 : UNLISTED_PATIENCE_MS;
    if (askedAtMs < node.windowHeardAtMs + patienceMs) continue;
    node.isInSchedule = window !== undefined;
    cluster.agents.noteMaintenance(id, window);
  }
}
