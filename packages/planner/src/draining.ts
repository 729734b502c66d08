// Hosts are drained at an operator's request, and ahead of Mesos' maintenance windows.
import type { Force } from './commands.js';
import { reviewInstance } from './jobs/instances.js';
import type { Node } from './model/node.js';
import { giveUpByForce } from './recovery/giving-up.js';
import { hostView } from './reports/agents.js';
import type { State } from './state.js';
import type { HostView } from './views.js';

const INVERSE_OFFER_REFUSE_SECONDS = 3600;

export function setHostMode(state: State, hostname: string, mode: HostView['mode'], { force }: Force = {}): HostView {
  const { cluster } = state;
  const host = cluster.hosts.get(hostname);
  if (host && host.mode !== mode) cluster.saveHost({ ...host, mode });
  for (const node of cluster.nodesOnHost(hostname)) cluster.changed.add(node);
  if (host && force)
    giveUpByForce(
      state,
      [...state.tasksInDoubt].filter((task) => task.node.agent.hostname === hostname),
    );
  return hostView(state, hostname);
}

export function reviewChangedNodes(state: State): void {
  const { cluster } = state;
  for (const node of cluster.changed) {
    cluster.changed.delete(node);
    cluster.changedForPlacement.add(node);
    cluster.revision++;
    state.supply.invalidate(node);
    reviewDraining(state, node);
  }
}

function reviewDraining(state: State, node: Node): void {
  const { cluster } = state;
  node.host = cluster.hosts.get(node.agent.hostname);
  node.isRemote = cluster.region !== undefined && (node.fieldValue('@region') ?? cluster.region) !== cluster.region;
  const isDraining = isInMaintenance(state, node) || node.host?.mode === 'draining';
  if (isDraining !== node.isDraining) {
    node.isDraining = isDraining;
    // Its offers were declined while it took no tasks.
    if (!isDraining) state.demand.noteNewWork(state.nowMs);
    for (const { seat } of [...node.serviceTasks]) if (seat) reviewInstance(state, seat.instance);
  }
  if (isDraining && node.taskCount === 0 && node.inverseOfferId !== undefined) {
    const offerIds = [node.inverseOfferId];
    const message = { type: 'accept-inverse-offers', offerIds, refuseSeconds: INVERSE_OFFER_REFUSE_SECONDS } as const;
    state.outbox.calls.push({ message });
    cluster.setInverseOffer(node, undefined);
  }
}

/** Also arranges to look again when the answer will change. */
function isInMaintenance(state: State, node: Node): boolean {
  const { maintenance } = node.agent;
  if (!maintenance) return false;
  const fromMs = maintenance.startMs - state.settings.maintenanceLeadMs;
  const untilMs = maintenance.endMs ?? Infinity;
  const changesAtMs = state.nowMs < fromMs ? fromMs : untilMs;
  if (changesAtMs > state.nowMs && changesAtMs !== Infinity && changesAtMs !== node.reviewAtMs) {
    node.reviewAtMs = changesAtMs;
    state.timers.add(changesAtMs, () => state.cluster.changed.add(node));
  }
  return fromMs <= state.nowMs && state.nowMs < untilMs;
}
